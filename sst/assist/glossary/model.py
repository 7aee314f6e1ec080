"""A glossary in any number of languages, and its JSON form."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from sst.assist.glossary import limits
from sst.assist.glossary.wording import split_synonyms, spoken_forms, tidy
from sst.errors import ConfigError, InputError
from sst.languages import normalise

FORMAT = 1

# One concept: for each language its synonyms as written, the preferred one first.
Entry = Mapping[str, tuple[str, ...]]


class Skipped(NamedTuple):
    """`row` counts from 1; in TBX it is the line where the entry starts."""

    row: int
    reason: str


@dataclass(frozen=True)
class Glossary:
    entries: tuple[Entry, ...] = ()
    skipped: tuple[Skipped, ...] = ()

    @property
    def languages(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(language for entry in self.entries for language in entry))

    def pairs(self, source: str, target: str) -> list[tuple[str, str]]:
        """Each thing that may be said in `source`, with the preferred term in `target`.

        "Full name (ABBR)" is said in two ways, but stays whole as a target. Of entries that share
        a source term, the first counts.
        """
        found: dict[str, str] = {}
        for entry in self.entries:
            if entry.get(target):
                for term in entry.get(source, ()):
                    for form in spoken_forms(term):
                        found.setdefault(form, entry[target][0])
        return list(found.items())

    def to_dict(self) -> dict[str, Any]:
        return {
            "format": FORMAT,
            "entries": [{code: list(entry[code]) for code in entry} for entry in self.entries],
            "skipped": [skipped._asdict() for skipped in self.skipped],
        }

    @classmethod
    def from_dict(cls, data: object) -> Self:
        """Checks everything. A string in place of a list of synonyms is read like a cell."""
        if not isinstance(data, dict) or not isinstance(data.get("entries"), list):
            raise InputError("a glossary in JSON is an object with a list of `entries`")
        if data.get("format", FORMAT) != FORMAT:
            raise InputError(f"this version of sst reads only glossaries of format {FORMAT}")
        limits.check(len(data["entries"]), limits.MAX_ROWS, "entries")
        entries = (_entry(entry, number) for number, entry in enumerate(data["entries"], start=1))
        return cls(within_limits(filter(None, entries)), _skipped(data.get("skipped", [])))


def within_limits(entries: Iterable[Entry]) -> tuple[Entry, ...]:
    kept, terms, characters = [], 0, 0
    for entry in entries:
        kept.append(entry)
        for synonyms in entry.values():
            terms += len(synonyms)
            characters += sum(map(len, synonyms))
        limits.check(terms, limits.MAX_TERMS, "terms")
        limits.check(characters, limits.MAX_CHARACTERS, "characters")
    return tuple(kept)


def _entry(data: object, number: int) -> Entry:
    if not isinstance(data, dict):
        raise InputError(f"glossary entry {number} must map languages to terms")
    entry: dict[str, tuple[str, ...]] = {}
    for language, written in data.items():
        if isinstance(written, str):
            limits.check(len(written), limits.MAX_CELL_CHARACTERS, "characters in a cell")
            terms = split_synonyms(written)
        elif isinstance(written, list) and all(isinstance(term, str) for term in written):
            terms = list(filter(None, map(tidy, written)))
        else:
            raise InputError(f"glossary entry {number}: terms must be text, or lists of text")
        if any(map(limits.is_too_long, terms)):
            raise InputError(f"glossary entry {number}: {limits.TOO_LONG}")
        try:
            code = normalise(tidy(str(language))[:80])
        except ConfigError as error:
            raise InputError(f"glossary entry {number}: {error}") from None
        if terms:
            entry[code] = tuple(dict.fromkeys([*entry.get(code, ()), *terms]))
    return entry


def _skipped(data: object) -> tuple[Skipped, ...]:
    if not isinstance(data, list) or not all(map(_is_skipped_row, data)):
        raise InputError("a glossary's `skipped` is a list of objects with a `row` and a `reason`")
    limits.check(len(data), limits.MAX_ROWS, "skipped rows")
    return tuple(Skipped(each["row"], tidy(each["reason"])) for each in data)


def _is_skipped_row(data: object) -> bool:
    match data:
        case {"row": int(), "reason": str()}:
            return True
    return False
