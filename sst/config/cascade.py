"""Settings of the recogniser, the endpointer and the translator, and the latency presets."""

from typing import Annotated, Any, Literal

from pydantic import Field

from sst.config.section import ANY_CASE, Section

Latency = Annotated[Literal["low", "balanced", "high", "offline"], ANY_CASE]
PolicyName = Annotated[Literal["tau", "wait-k", "suffix", "agreement", "offline"], ANY_CASE]


class DecodingSettings(Section):
    """What the recogniser and the translator share: a model and a rule for committing."""

    model: str = Field("auto", description="a hub name or a folder; `auto` asks the catalogue")
    adapter: str = Field("auto", description="`auto` (the shipped one), `none`, or a folder")
    policy: PolicyName = "tau"
    tau: float = Field(0.0, ge=-1, le=1, description="commit while delta is at least this")
    k: int = Field(3, ge=0, le=100, description="wait-k: units to stay behind the source")
    rollback: int = Field(0, ge=0, le=50, description="last tokens withheld at each step")


class AsrSettings(DecodingSettings):
    step_ms: int = Field(320, ge=80, le=4000, description="audio between two decoding steps")


class MtSettings(DecodingSettings):
    pass


class EndpointSettings(Section):
    threshold: float = Field(0.5, gt=0, lt=1, description="VAD probability that starts speech")
    pause_s: float = Field(1.0, ge=0.1, le=5, description="silence that ends any line")
    max_line_s: float = Field(20, ge=2, le=60, description="the last resort for ending a line")


PRESETS: dict[Latency, dict[str, dict[str, Any]]] = {
    "low": {"asr": {"step_ms": 240, "tau": 0.95}, "mt": {"tau": 0.9}},
    "balanced": {"asr": {"step_ms": 320, "tau": 0.984}, "mt": {"tau": 0.972}},
    "high": {"asr": {"step_ms": 640, "tau": 0.995}, "mt": {"tau": 0.997}},
    "offline": {"asr": {"policy": "offline"}, "mt": {"policy": "offline"}},
}
