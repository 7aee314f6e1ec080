"""RealSI as distributed: one file a talk, times in milliseconds, and no audio."""

import re
from typing import Self

from pydantic import BaseModel, Field, model_validator

from sst.errors import InputError
from sst.evaluation.log import joined
from sst.evaluation.reference import Reference, Segment, Span
from sst.evaluation.validation import JsonFile, Text, Time

_DIRECTION = re.compile(r"(en|zh)2(en|zh)", re.IGNORECASE)


class _Term(BaseModel):
    trg: Text


class _Utterance(BaseModel):
    sub_start_time: Time
    sub_end_time: Time
    sub_src_text: Text
    sub_trg_text: Text
    term: list[_Term] | None = None


class _Segment(BaseModel):
    start_time: Time
    end_time: Time
    src_text: Text | None = None  # the example in RealSI's README has only the utterances' texts
    trg_text: Text | None = None
    utterance: list[_Utterance] = []

    @model_validator(mode="after")
    def _is_usable(self) -> Self:
        if self.end_time < self.start_time:
            raise ValueError("it ends before it starts")
        if not self.utterance and (self.src_text is None or self.trg_text is None):
            raise ValueError("it needs src_text and trg_text, or utterances")
        return self


class _Talk(BaseModel):
    """`duration` is not read: it is the annotated span, and not the clip's length."""

    vid: Text = ""
    segment: list[_Segment] = Field(min_length=1)


def read(file: JsonFile) -> Reference:
    talk, path = file.read_as(_Talk), file.path
    direction = _DIRECTION.search(f"{talk.vid} {path.stem}")
    if direction is None:
        raise InputError(f"{path}, line 1: neither vid nor the file's name holds en2zh or zh2en")
    source, target = direction[1].lower(), direction[2].lower()
    # RealSI's download script writes to audio/, beside json/.
    folder = path.parent.with_name("audio") if path.parent.name == "json" else path.parent
    return Reference(
        name=path.stem,
        language=source,
        segments=tuple(_segment(segment, source, target) for segment in talk.segment),
        audio=folder / f"{talk.vid or path.stem}.mp3",
        audio_is_withheld=True,
    )


def _segment(segment: _Segment, source: str, target: str) -> Segment:
    parts = segment.utterance
    translation = segment.trg_text or joined([part.sub_trg_text for part in parts], target)
    return Segment(
        start=segment.start_time / 1000,
        end=segment.end_time / 1000,
        text=segment.src_text or joined([part.sub_src_text for part in parts], source),
        translations={target: translation},
        clauses=tuple(
            Span(part.sub_src_text, part.sub_start_time / 1000, part.sub_end_time / 1000)
            for part in parts
        ),
        terms=tuple(term.trg for part in parts for term in part.term or []),
    )
