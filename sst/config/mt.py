"""Settings of the translator."""

from typing import Annotated, Literal

from pydantic import Field, field_validator

from sst.config.decoding import DecodingSettings
from sst.config.section import ANY_CASE
from sst.languages import parse_pair

Backend = Annotated[Literal["auto", "onnx", "ctranslate2", "causal"], ANY_CASE]
Prompt = Annotated[Literal["auto", "chat", "hy-mt2"], ANY_CASE]

MOST_CONTEXT = 20


class MtSettings(DecodingSettings):
    step: int = Field(1, ge=1, le=100, description="new units of the source between two steps")
    models: dict[str, str] = Field({}, description="`model` for single pairs, such as `en-zh`")
    backend: Backend = Field("auto", description="what runs the model; `auto` goes by its type")
    prompt: Prompt = Field("auto", description="how a causal model is asked; `auto` goes by type")
    context: int = Field(2, ge=0, le=MOST_CONTEXT, description="earlier lines that it is shown")

    def __hash__(self) -> int:
        """Pydantic's own would fail on `models`."""
        return hash(tuple(value for key, value in self if key != "models"))

    def model_named_for(self, source: str, target: str) -> str:
        return self.models.get(f"{source}-{target}", self.model)

    @field_validator("models")
    @classmethod
    def _normalise_pairs(cls, models: dict[str, str]) -> dict[str, str]:
        return {"-".join(parse_pair(pair)): model for pair, model in models.items()}
