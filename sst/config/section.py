"""The base of every group of settings."""

from pydantic import BaseModel, BeforeValidator, ConfigDict

ANY_CASE = BeforeValidator(lambda value: value.lower() if isinstance(value, str) else value)


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)
