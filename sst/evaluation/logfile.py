"""Reading events into a `Log`: from memory, JSON Lines, or a saved SSE stream."""

import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field, TypeAdapter

from sst.errors import InputError
from sst.evaluation.log import Log, Moment, Track
from sst.evaluation.validation import MAX_TIME, Language, Text, Time, parse_json, validated
from sst.events import FORMAT, Event
from sst.textfile import read_lines

_SSE_FRAMING = re.compile(r"(id|event|retry|):")


class _Event(BaseModel):
    """Types that the scorer has no use for, or does not know, need no more than this."""

    type: str
    id: int | None = None
    audio_s: Time | None = None
    wall_s: Time | None = None
    read: int | None = Field(None, ge=0, le=MAX_TIME)


class _Start(_Event):
    format: int = FORMAT
    source: Language | None = None
    targets: list[Language] = []
    models: dict[Text, Any] | list[Any] = {}


class _OfLine(_Event):
    line: int = Field(ge=1)
    start_s: Time | None = None
    end_s: Time | None = None


class _Piece(_OfLine):
    lang: Language
    text: Text
    replace: bool = False  # only systems that revise set it: `text` is the whole line anew


class _Speaker(_OfLine):
    speaker: Text


_ANY_EVENT = TypeAdapter(_Event)
_SCHEMAS: dict[str, TypeAdapter[Any]] = {
    "session.start": TypeAdapter(_Start),
    "source": TypeAdapter(_Piece),
    "target": TypeAdapter(_Piece),
    "speaker": TypeAdapter(_Speaker),
    "line.end": TypeAdapter(_OfLine),
}


def read_log(path: str | Path) -> Log:
    return _replay(_parsed(path), str(path))


def log_of(events: Iterable[Event | Mapping[str, Any]]) -> Log:
    forms = (event.to_dict() if isinstance(event, Event) else event for event in events)
    return _replay(enumerate(forms, start=1), "the log")


def _parsed(path: str | Path) -> Iterator[tuple[int, Any]]:
    for number, line in enumerate(read_lines(path), start=1):
        if (text := line.strip()) and not _SSE_FRAMING.match(text):
            yield number, parse_json(text.removeprefix("data:"), str(path), number)


def _replay(forms: Iterable[tuple[int, Any]], name: str) -> Log:
    log = Log(name)
    last_id = None
    for number, form in forms:
        event = _checked(form, name, number)
        if event.type == "tentative":
            continue
        if problem := _out_of_place(event, log, last_id):
            raise InputError(f"{name}, line {number}: {problem}")
        last_id = event.id
        _apply(event, log)
    if not log.moments:
        raise InputError(f"{name} holds no events: write them with --format jsonl")
    return log


def _checked(form: Any, name: str, number: int) -> _Event:
    kind = str(form.get("type")).strip().lower() if isinstance(form, Mapping) else ""
    event: _Event = validated(_SCHEMAS.get(kind, _ANY_EVENT), form, name, lambda _: number)
    if "text" in form and kind not in ("source", "target", "tentative"):
        raise InputError(f"{name}, line {number}: text in an event of type {event.type!r}")
    event.type = kind
    return event


def _out_of_place(event: _Event, log: Log, last_id: int | None) -> str | None:
    if isinstance(event, _Start) and event.format != FORMAT:
        return f"the log is in format {event.format}, and this version reads format {FORMAT}"
    if log.is_complete or (isinstance(event, _Start) and log.moments):
        return "a second session begins; a log holds one"
    if event.id is not None and last_id is not None and event.id <= last_id:
        return f"event {event.id} follows event {last_id}; it is repeated or out of order"
    return None


def _apply(event: _Event, log: Log) -> None:
    spoken_s = event.end_s if isinstance(event, _Piece) else None
    moment = Moment(len(log.moments), event.audio_s, event.wall_s, event.read, spoken_s)
    log.moments.append(moment)
    if isinstance(event, _Start):
        log.source, log.targets = event.source, event.targets
        models = event.models.items() if isinstance(event.models, dict) else enumerate(event.models)
        log.models = {str(role): str(model) for role, model in models}
    elif isinstance(event, _Piece):
        target = event.lang if event.type == "target" else None
        if target and target not in log.targets:
            log.targets.append(target)
        track = log.lines[event.line].tracks.setdefault(target, Track(event.lang))
        (track.replace if event.replace else track.append)(event.text, moment)
    elif isinstance(event, _Speaker):
        log.lines[event.line].speaker = event.speaker
        log.lines[event.line].labelled_s = moment.audio_s
    elif isinstance(event, _OfLine):
        line = log.lines[event.line]
        line.start_s, line.end_s = event.start_s, event.end_s
    elif event.type == "session.end":
        log.is_complete = True
