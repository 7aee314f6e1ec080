"""Settings of the recogniser."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from sst.config.decoding import DecodingSettings


def _joined(value: Any) -> Any:
    is_list = isinstance(value, list | tuple) and all(isinstance(item, str) for item in value)
    return ", ".join(value) if is_list else value


class AsrSettings(DecodingSettings):
    step_ms: int = Field(320, ge=80, le=4000, description="audio between two decoding steps")
    trust_punctuation: bool = Field(False, description="no rollback after punctuation")
    revisit_s: float = Field(
        0.64, ge=0.64, le=30, description="Whisper encodes this much anew at each step"
    )
    check_language: bool = Field(True, description="warn of speech in another language")
    whole_tail: bool = Field(False, description="Whisper decodes past the first doubtful token")
    # These three are for R2T2 and Qwen3-ASR.
    lookahead_ms: int = Field(0, ge=0, le=4000, description="more audio before the first step")
    hotwords: Annotated[str, BeforeValidator(_joined)] = Field(
        "", max_length=4000, description="names and terms to expect: free text, or a list"
    )
    detect_language: bool = Field(False, description="the model names each stretch's language")
