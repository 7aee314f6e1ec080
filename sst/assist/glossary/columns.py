"""Which columns hold which language: by the header, or else by their order, script and words."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from sst.assist.glossary.collecting import named
from sst.assist.glossary.header import Header, headings_of
from sst.assist.glossary.headings import Role
from sst.assist.glossary.order import ADD_HEADER, corrected
from sst.assist.glossary.table import Cells, Row, Table
from sst.assist.glossary.wording import split_synonyms, tidy
from sst.errors import InputError

_SAMPLE_ROWS = 500
_COLUMNS_COMPARED = 30
_SERIAL = re.compile(r"[\W\d_]+|[A-Za-z]{1,4}[-_.]?\d{2,}|[A-Za-z]+[-_]\d+|[a-z]\d+")
_NOT_LATIN = re.compile("[\u0400-\u1dff\u1f00-\u1fff\u3040-\ud7ff\u0386-\u03ce]")


@dataclass
class Columns:
    width: int
    terms: dict[int, str] = field(default_factory=dict)
    aliases: list[tuple[int, str]] = field(default_factory=list)

    def read(self, cells: Cells) -> dict[str, list[str]]:
        """An abbreviation goes with a term, and never stands in for a missing one."""
        entry: dict[str, list[str]] = {}
        for column, language in self.terms.items():
            entry.setdefault(language, []).extend(split_synonyms(cells.get(column, "")))
        for column, language in self.aliases:
            if entry.get(language) and column in cells:
                entry[language] += split_synonyms(cells[column])
        return entry


def by_header(header: Header, languages: Sequence[str]) -> Columns:
    headings = sorted(header.headings.items())
    terms = {
        column: language
        for column, (role, language) in headings
        if language and role not in {Role.NOTE, Role.ALIAS}
    }
    terms |= _by_label(header, set(terms.values()), languages)
    columns = Columns(max(max(row.cells) for row in header.rows) + 1, dict(sorted(terms.items())))
    aliases = {column: language for column, (role, language) in headings if role is Role.ALIAS}
    for column, language in aliases.items():
        owners = [language] if language else _owners(column, columns.terms, len(aliases))
        columns.aliases += [(column, owner) for owner in owners]
    return columns


def by_content(table: Table, languages: Sequence[str]) -> Columns:
    """The first columns that mostly hold words take the session's languages, source first."""
    rows = [row for row in table.rows if len(row.cells) >= min(2, len(languages)) and not row.fault]
    rows = rows[:_SAMPLE_ROWS]
    worded = _worded_columns(rows, table.hidden_columns)
    if not languages:
        raise InputError(f"its languages are not known; {ADD_HEADER}")
    if len(worded) < min(2, len(languages)):
        how = "" if table.sheet else ", split by a comma, semicolon, tab or |"
        raise InputError(f"it needs a column of terms for each language{how}")
    _refuse_half_a_header(rows[0], languages)
    columns = Columns(Counter(max(row.cells) + 1 for row in rows).most_common(1)[0][0])
    unused = {column: _is_latin_column(column, rows) for column in worded[: max(2, len(languages))]}
    for language in languages[: len(worded)]:
        latin = _is_latin_language(language)
        column = next((column for column in unused if unused[column] == latin), None)
        if column is not None:
            columns.terms[column] = language
            del unused[column]
        elif len(columns.terms) < 2:
            raise InputError(f"no column looks like {named([language], 'or')}; {ADD_HEADER}")
    if len(columns.terms) > 1:
        cells = {
            at: [row.cells[at] for row in rows if at in row.cells]
            for at in {*columns.terms, *worded[:_COLUMNS_COMPARED]}
        }
        columns.terms = corrected(columns.terms, cells)
    return columns


def _by_label(header: Header, taken: set[str], languages: Sequence[str]) -> dict[int, str]:
    """Columns such as "Term" and "Translation" take the session's languages that none names.

    Beside two named languages they take none: "Source" is then where a term was found.
    """
    labelled = {role: column for column, (role, code) in header.headings.items() if not code}
    first = labelled.get(Role.TERM, labelled.get(Role.SOURCE))
    columns = [column for column in (first, labelled.get(Role.TARGET)) if column is not None]
    free = [code for code in languages if code not in taken]
    if len(taken) > 1 or (taken - set(languages) and len(columns) < len(free)):
        return {}
    return dict(zip(columns[-1:] if taken else columns, free, strict=False))


def _owners(column: int, terms: dict[int, str], alias_columns: int) -> list[str]:
    """The language on its left; all of them, for a lone alias column outside the terms."""
    left = [language for at, language in terms.items() if at < column]
    is_shared = alias_columns == 1 and len(left) in {0, len(terms)}
    return list(terms.values()) if is_shared else left[-1:]


def _worded_columns(rows: Sequence[Row], hidden: set[int]) -> list[int]:
    """Leaves out serial numbers, dates and occasional notes."""
    words = Counter(
        column
        for row in rows
        for column, cell in row.cells.items()
        if column not in hidden and not _SERIAL.fullmatch(cell.strip())
    )
    usual = [column for column in words if 2 * words[column] >= len(rows)]
    return sorted(usual if len(usual) > 1 else dict(words.most_common(2)))


def _refuse_half_a_header(row: Row, languages: Sequence[str]) -> None:
    headings = headings_of(row, languages)
    unknown = [tidy(cell)[:40] for column, cell in row.cells.items() if column not in headings]
    if unknown and len(headings) == 1 and next(iter(headings.values())).language in languages:
        raise InputError(
            f"row {row.number} looks like a header, but {unknown[0]!r} is no language; "
            f"correct it, or {ADD_HEADER}"
        )


def _is_latin_column(column: int, rows: Sequence[Row]) -> bool:
    cells = [row.cells[column] for row in rows if column in row.cells]
    return 3 * sum(bool(_NOT_LATIN.search(cell)) for cell in cells) <= len(cells)


def _is_latin_language(code: str) -> bool:
    from langcodes import Language

    return Language.make(code).maximize().script == "Latn"
