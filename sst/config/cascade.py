"""Settings of the endpointer, and the latency presets."""

from typing import Annotated, Any, Literal

from pydantic import Field

from sst.config.asr import AsrSettings as AsrSettings
from sst.config.decoding import DecodingSettings as DecodingSettings
from sst.config.decoding import PolicyName as PolicyName
from sst.config.mt import MtSettings as MtSettings
from sst.config.section import ANY_CASE, Section

Latency = Annotated[Literal["low", "balanced", "high", "offline"], ANY_CASE]


class EndpointSettings(Section):
    threshold: float = Field(0.5, gt=0, lt=1, description="VAD probability that starts speech")
    pause_s: float = Field(1.0, ge=0.1, le=5, description="silence that ends any line")
    max_line_s: float = Field(20, ge=2, le=60, description="the last resort for ending a line")


PRESETS: dict[Latency, dict[str, dict[str, Any]]] = {
    "low": {"asr": {"step_ms": 240, "tau": 0.94}, "mt": {"tau": 0.9}},
    "balanced": {"asr": {"step_ms": 480, "tau": 0.968}, "mt": {"tau": 0.972}},
    "high": {"asr": {"step_ms": 800, "tau": 0.995, "revisit_s": 10}, "mt": {"tau": 0.997}},
    "offline": {"asr": {"policy": "offline"}, "mt": {"policy": "offline"}},
}
