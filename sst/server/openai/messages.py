"""What a realtime client may send. Fields that are not listed change nothing."""

import base64
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, TypeAdapter
from pydantic_core import from_json

from sst.errors import ConfigError, InputError
from sst.server.routes.schemas import Language

MAX_VALUES = 10_000

Name = Annotated[str, Field(max_length=512)]


class Transcription(BaseModel):
    model: Name = "sst"


class Input(BaseModel):
    transcription: Transcription | None = None
    language: Language | None = None  # an extension: OpenAI's models need none


class Output(BaseModel):
    language: Language | None = None


class Audio(BaseModel):
    input: Input | None = None
    output: Output | None = None


class Session(BaseModel):
    audio: Audio | None = None


class Update(BaseModel):
    type: Literal["session.update"]
    session: Session


class Append(BaseModel):
    type: Literal["session.input_audio_buffer.append"]
    audio: str

    def pcm(self) -> bytes:
        try:
            return base64.b64decode(self.audio, validate=True)
        except ValueError:
            raise InputError("`audio` must be base64, of 16-bit mono samples at 24 kHz") from None


class Close(BaseModel):
    type: Literal["session.close"]


Message = Update | Append | Close
MESSAGE: TypeAdapter[Message] = TypeAdapter(Annotated[Message, Field(discriminator="type")])


def as_object(frame: str | bytes) -> dict[str, Any]:
    data = frame.encode() if isinstance(frame, str) else frame
    if sum(map(data.count, b"[{,")) > MAX_VALUES:  # each would take far more memory than its bytes
        raise ConfigError(f"an event is over the limit of {MAX_VALUES:,} JSON values")
    try:
        event = from_json(data)
    except ValueError as error:
        raise ConfigError(f"send each event as JSON, with its audio in base64: {error}") from None
    if not isinstance(event, dict):
        raise ConfigError("an event is a JSON object with a `type`")
    return event
