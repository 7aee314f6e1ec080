"""Which rows become entries, and why the others do not."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cache

from sst.assist.glossary import limits
from sst.assist.glossary.model import Entry, Glossary, Skipped, within_limits
from sst.errors import InputError
from sst.languages import english_name

_name = cache(english_name)


class Collector:
    """Keeps what a session in `languages` can use: a source term with an equivalent."""

    def __init__(self, languages: Sequence[str]) -> None:
        self.languages = languages
        self.sheet = ""  # named in each reason, if the file has several
        self._entries: dict[frozenset[tuple[str, tuple[str, ...]]], Entry] = {}
        self._skipped: list[Skipped] = []
        self._seen: dict[str, None] = {}
        self._terms = limits.Budget(limits.MAX_TERMS, "terms")

    def add(
        self, row: int, terms: Mapping[str, Sequence[str]], banned: Collection[str] = ()
    ) -> None:
        """`banned` are the languages in which the row has only forbidden terms."""
        self._terms.spend(sum(map(len, terms.values())))
        self._seen.update(dict.fromkeys([*terms, *banned]))
        long = [code for code in terms if any(map(limits.is_too_long, terms[code]))]
        entry = {
            code: tuple(dict.fromkeys(synonyms))
            for code, synonyms in terms.items()
            if synonyms and code not in long
        }
        key = frozenset(entry.items())
        if set(long) & set(self.languages):
            self.skip(row, limits.TOO_LONG)
        elif missing := lacking(self.languages, entry):
            kind = "allowed " if set(missing) & set(banned) else ""
            self.skip(row, f"no {kind}{named(missing, 'or')} term")
        elif not entry:
            self.skip(row, "no term")
        elif key in self._entries:
            self.skip(row, "repeats an earlier entry")
        else:
            self._entries[key] = entry

    def skip(self, row: int, reason: str) -> None:
        self._skipped.append(Skipped(row, f"{reason} ({self.sheet})" if self.sheet else reason))

    def glossary(self) -> Glossary:
        if self._entries:
            return Glossary(within_limits(self._entries.values()), tuple(self._skipped))
        if self._seen and (missing := lacking(self.languages, self._seen)):
            raise InputError(f"it has {named(self._seen, 'and')}, but no {named(missing, 'or')}")
        if self._skipped:
            row, reason = self._skipped[-1]
            raise InputError(f"no row can be used; row {row}: {reason}")
        raise InputError("it has no terms")


def lacking(languages: Sequence[str], present: Collection[str]) -> list[str]:
    """Those of `languages` that are absent, unless the source and one target are present."""
    source, targets = languages[:1], languages[1:]
    missing = [code for code in source if code not in present]
    return missing if any(code in present for code in targets) else [*missing, *targets]


def named(codes: Iterable[str], conjunction: str) -> str:
    *others, last = map(_name, codes)
    return f"{', '.join(others)} {conjunction} {last}" if others else last
