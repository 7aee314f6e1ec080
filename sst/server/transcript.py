"""What a session has committed so far, as a download."""

from collections.abc import Iterable, Iterator, Sequence

from sst.captions.lines import lines_of
from sst.captions.plain import one_row
from sst.events import Event, Source, Target


def as_jsonl(events: Iterable[Event], lang: str | None) -> Iterator[str]:
    for event in events:
        if lang is None or not isinstance(event, Source | Target) or event.lang == lang:
            yield event.to_json() + "\n"


def as_text(events: Iterable[Event], languages: Sequence[str]) -> Iterator[str]:
    """A row for each line in each language; with several, a blank row parts the lines."""
    lines = (line for line in lines_of(events) if any(map(line.text, languages)))
    for index, line in enumerate(lines):
        if index and len(languages) > 1:
            yield "\n"
        spoken_first = sorted(filter(line.text, languages), key=lambda lang: lang != line.lang)
        yield from (one_row(line.credited(lang)) + "\n" for lang in spoken_first)
