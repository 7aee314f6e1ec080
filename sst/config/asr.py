"""Settings of the recogniser."""

from pydantic import Field

from sst.config.decoding import DecodingSettings


class AsrSettings(DecodingSettings):
    step_ms: int = Field(320, ge=80, le=4000, description="audio between two decoding steps")
