"""What was heard in a file, in each of OpenAI's response formats."""

import zlib
from collections.abc import Iterator, Sequence
from typing import Any

import regex
from starlette.responses import JSONResponse, PlainTextResponse, Response

from sst.captions.lines import Line, OpenLines, Spoken, lines_of
from sst.captions.subtitles import as_srt, as_vtt
from sst.events import Event, Source, Target
from sst.languages import english_name
from sst.server.openai.deltas import Deltas, separator
from sst.server.openai.form import Fields
from sst.server.openai.interpreter import Interpreter

Json = dict[str, Any]

# A word comes without the punctuation around it, but "5%" and "$3" stay whole.
_AROUND_A_WORD = regex.compile(r"(?V1)^[\p{P}--[#@\-]]+|[\p{P}--[%#]]+$")


def whole(events: Sequence[Event], heard: Interpreter, fields: Fields) -> Response:
    form, lang = fields.response_format, heard.language
    if form == "srt":
        return PlainTextResponse("".join(as_srt(events, lang)))
    if form == "vtt":
        return Response("".join(as_vtt(events, lang)), media_type="text/vtt")
    lines = [line for line in lines_of(events) if line.text(lang)]
    texts = [(separator(lang) if n else "") + line.text(lang) for n, line in enumerate(lines)]
    text, duration = "".join(texts), round(heard.heard_s, 3)
    if form == "text":
        return PlainTextResponse(text + "\n")
    body: Json = {"text": text, "usage": {"type": "duration", "seconds": duration}}
    if form == "json":
        return JSONResponse(body | _spoken(heard))
    body |= {"task": "transcribe", "duration": duration}
    clock = _Clock()
    if form == "diarized_json":
        segments = [
            _turn(*each, clock.span(each[0], duration)) for each in zip(lines, texts, strict=True)
        ]
        return JSONResponse(body | {"segments": segments})
    body["language"] = english_name(lang).lower()
    body["segments"] = [
        _segment(number, texts[number], clock.span(line, duration))
        for number, line in enumerate(lines)
    ]
    if heard.order.target:
        body["task"] = "translate"
    elif "word" in fields.timestamp_granularities:
        body["words"] = list(_words(lines, duration))
    return JSONResponse(body)


class Streamed:
    """The same text as events, each as soon as it is committed."""

    def __init__(self, heard: Interpreter) -> None:
        self._heard = heard
        self._deltas, self._lines, self._clock = Deltas(), OpenLines(), _Clock()
        self._texts: dict[int, str] = {}

    def of(self, event: Event) -> Iterator[Json]:
        is_diarized = self._heard.order.speakers
        if delta := self._deltas.of(event, self._heard.language):
            assert isinstance(event, Source | Target)
            self._texts[event.line] = self._texts.get(event.line, "") + delta
            place = {"segment_id": _segment_id(event.line)} if is_diarized else {}
            yield {"type": "transcript.text.delta", "delta": delta, **place}
        for line in self._lines.add(event):
            if is_diarized and (text := self._texts.get(line.number)):
                yield _turn(line, text, self._clock.span(line, self._heard.heard_s))

    def done(self) -> Json:
        text = "".join(self._texts.values())
        return {"type": "transcript.text.done", "text": text, **_spoken(self._heard)}


class _Clock:
    """Times are estimates. Clients expect them in order, and inside the recording."""

    def __init__(self) -> None:
        self._now_s = 0.0

    def span(self, said: Line | Spoken, duration_s: float) -> Json:
        start_s = min(max(said.start_s or 0.0, self._now_s), duration_s)
        self._now_s = min(max(said.end_s or 0.0, start_s), duration_s)
        return {"start": round(start_s, 3), "end": round(self._now_s, 3)}


def _spoken(heard: Interpreter) -> Json:
    return {"languages": [{"code": heard.source}]}


def _segment_id(line: int) -> str:
    return f"seg_{line - 1}"


def _turn(line: Line, text: str, span: Json) -> Json:
    about = {"id": _segment_id(line.number), "speaker": line.speaker or "unknown"}
    return {"type": "transcript.text.segment", **about, **span, "text": text}


def _segment(number: int, text: str, span: Json) -> Json:
    data = text.encode()
    # Typed clients require these, and events have none: the values pass any filter.
    unmeasured = {"seek": 0, "tokens": [], "avg_logprob": 0.0, "no_speech_prob": 0.0}
    decoding = {"temperature": 0.0, "compression_ratio": len(data) / len(zlib.compress(data))}
    return {"id": number, **span, "text": text, **decoding, **unmeasured}


def _words(lines: Sequence[Line], duration_s: float) -> Iterator[Json]:
    clock = _Clock()
    for line in lines:
        for said in line.spoken:
            if word := _AROUND_A_WORD.sub("", line.source[said.first : said.stop]):
                yield {"word": word, **clock.span(said, duration_s)}
