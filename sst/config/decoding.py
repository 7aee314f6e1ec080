"""What the recogniser and the translator share: a model, and a rule for committing."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import Field

from sst.config.remote import RemoteSettings
from sst.config.section import ANY_CASE, Section

PolicyName = Annotated[Literal["tau", "wait-k", "suffix", "agreement", "offline"], ANY_CASE]


class DecodingSettings(Section):
    model: str = Field("auto", description="a hub name or a folder; `auto` asks the catalogue")
    adapter: str = Field("auto", description="`auto` (the shipped one), `none`, or a folder")
    policy: PolicyName = "tau"
    tau: float = Field(0.0, ge=-1, le=1, description="commit while delta is at least this")
    k: int = Field(3, ge=0, le=100, description="wait-k: units to stay behind the source")
    rollback: int = Field(0, ge=0, le=50, description="last tokens withheld at each step")
    remote: RemoteSettings = RemoteSettings()

    def with_defaults(self, defaults: Mapping[str, Any]) -> Self:
        """A model's own values replace the preset's, but never the user's."""
        unset = {key: x for key, x in defaults.items() if key not in self.model_fields_set}
        return self.model_copy(update=unset)
