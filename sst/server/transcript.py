"""What a session has committed so far, as a download."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from sst.events import Event, Source, Target


def as_jsonl(events: Iterable[Event], lang: str | None) -> Iterator[str]:
    for event in events:
        if lang is None or not isinstance(event, Source | Target) or event.lang == lang:
            yield event.to_json() + "\n"


def as_text(events: Iterable[Event], languages: list[str]) -> Iterator[str]:
    """A row for each line in each language; with several, a blank row parts the lines."""
    lines: defaultdict[int, defaultdict[str, str]] = defaultdict(lambda: defaultdict(str))
    for event in events:
        if isinstance(event, Source | Target) and event.lang in languages:
            lines[event.line][event.lang] += event.text
    for index, (_, texts) in enumerate(sorted(lines.items())):
        if index and len(languages) > 1:
            yield "\n"
        yield from (texts[lang].strip() + "\n" for lang in languages if lang in texts)
