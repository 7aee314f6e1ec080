"""Settings of speaker labels and names."""

from typing import Annotated, Literal

from pydantic import Field

from sst.config.section import ANY_CASE, Section


class SpeakerSettings(Section):
    enabled: bool = Field(False, description="label each line with its speaker")
    tracker: Annotated[Literal["builtin", "diart"], ANY_CASE] = "builtin"
    models: str = Field("auto", description="a folder with the two networks; `auto` downloads them")
    voices: str = Field("", description="a folder with one recording of each person to name")
    registry: str = Field("", description="a folder of stored voiceprints")
