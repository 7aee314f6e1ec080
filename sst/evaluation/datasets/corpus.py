"""The corpus's JSON form: one file a recording, with times in seconds."""

from typing import Self

from pydantic import BaseModel, Field, model_validator

from sst.evaluation.reference import Reference, Segment, Span
from sst.evaluation.validation import JsonFile, Language, Text, Time


class _Segment(BaseModel, coerce_numbers_to_str=True):
    start: Time
    end: Time
    speaker: Text | None = None
    text: Text | None = None
    translations: dict[Language, Text | None] | None = None
    words: list[tuple[Text, Time, Time]] | None = None

    @model_validator(mode="after")
    def _runs_forward(self) -> Self:
        if self.end < self.start:
            raise ValueError("it ends before it starts")
        return self


class _Recording(BaseModel):
    audio: Text | None = None
    language: Language
    duration: Time | None = None
    synthetic: bool = False
    segments: list[_Segment] = Field(min_length=1)


def read(file: JsonFile) -> Reference:
    recording = file.read_as(_Recording)
    segments = (
        Segment(
            start=segment.start,
            end=segment.end,
            speaker=segment.speaker,
            text=segment.text,
            translations={k: text for k, text in (segment.translations or {}).items() if text},
            words=tuple(map(Span._make, segment.words or [])),
        )
        for segment in sorted(recording.segments, key=lambda segment: segment.start)
    )
    return Reference(
        name=file.path.stem,
        language=recording.language,
        segments=tuple(segments),
        audio=file.path.parent / (recording.audio or f"{file.path.stem}.wav"),
        duration=recording.duration,
        synthetic=recording.synthetic,
    )
