"""Finding a table's header, without taking a row of terms for one."""

from collections.abc import Sequence
from typing import NamedTuple

from sst.assist.glossary.headings import Heading, Role, heading_of
from sst.assist.glossary.table import Row

_ROWS_SEARCHED = 40
_CELLS_SEARCHED = 200
_TERM_ROLES = {Role.TERM, Role.SOURCE, Role.TARGET}

Headings = dict[int, Heading]


class Header(NamedTuple):
    rows: list[Row]
    headings: Headings


def find_header(rows: Sequence[Row], languages: Sequence[str]) -> Header | None:
    """One that names the session's languages may stand under any title.

    A vaguer one must not follow rows that look like terms, since it could be one of them.
    """
    rows = rows[:_ROWS_SEARCHED]
    vague, (preamble, declared) = None, _declared(rows, languages)
    for index, row in enumerate(rows):
        if row.number in preamble:
            continue
        headings = {
            column: Heading(role, language or declared.get(role))
            for column, (role, language) in headings_of(row, languages).items()
        }
        named = _named_languages(headings)
        below = rows[index + 1 : index + 2]
        if _is_repeated_below(row, headings, below):
            continue
        if len(named) > 1 and named & set(languages) and _is_sure(row, headings, languages):
            return _with_second_tier(Header([row], headings), below, languages)
        if not vague and _is_vague(row, headings, languages) and _is_title(rows[:index], row):
            vague = Header([row], headings)
    return vague


def headings_of(row: Row, languages: Sequence[str]) -> Headings:
    cells = list(row.cells.items())[:_CELLS_SEARCHED]
    return {column: heading for column, cell in cells if (heading := heading_of(cell, languages))}


def _declared(rows: Sequence[Row], languages: Sequence[str]) -> tuple[set[int], dict[Role, str]]:
    """The rows "Source language, German" and "Target language, English", and what they say."""
    numbers, declared = set(), dict[Role, str]()
    for row in (row for row in rows if len(row.cells) == 2):
        match list(headings_of(row, languages).values()):
            case [(Role.SOURCE | Role.TARGET as role, None), (Role.TERM, str(language))]:
                numbers.add(row.number)
                declared[role] = language
    return (numbers, declared) if len(declared) == 2 else (set(), {})


def _named_languages(headings: Headings) -> set[str]:
    return {language for role, language in headings.values() if language and role in _TERM_ROLES}


def _is_sure(row: Row, headings: Headings, languages: Sequence[str]) -> bool:
    ours = _named_languages(headings) & set(languages)
    return len(ours) > 1 or len(ours) == len(languages) or len(headings) == len(row.cells)


def _is_vague(row: Row, headings: Headings, languages: Sequence[str]) -> bool:
    """Cells that say the same thing are a pair of terms: "source, Quelle", "German, Deutsch"."""
    terms = {heading for heading in headings.values() if heading.role in _TERM_ROLES}
    if len(terms) > 1:
        return any(language or role is Role.TARGET for role, language in terms)
    if len(row.cells) == 1:
        return len(languages) == 1 and bool(terms)
    ours = _named_languages(headings) & set(languages)
    return bool(ours) and len(set(headings.values())) == len(row.cells)


def _is_title(above: Sequence[Row], row: Row) -> bool:
    """Lone cells, "Label:" and its value, narrower rows, or anything that a blank row sets off."""
    if above and above[-1].number + 1 < row.number:
        return True
    firsts = ((len(each.cells), next(iter(each.cells.values()), "")) for each in above)
    return all(
        width < max(2, len(row.cells)) or ":" in first or "：" in first for width, first in firsts
    )


def _is_repeated_below(row: Row, headings: Headings, below: Sequence[Row]) -> bool:
    """Some exports put the languages' codes beside each pair of terms."""
    return len(headings) < len(row.cells) and any(
        each.cells != row.cells
        and all(each.cells.get(column) == row.cells[column] for column in headings)
        for each in below
    )


def _with_second_tier(header: Header, below: Sequence[Row], languages: Sequence[str]) -> Header:
    """A language may span several columns, each with a label of its own beneath it."""
    for row in below:
        labels = headings_of(row, languages)
        if len(labels) == len(row.cells) > len(header.rows[0].cells):
            headings, language = dict(header.headings), None
            for column in sorted({*labels, *headings}):
                language = headings[column].language if column in headings else language
                if column in labels:
                    headings[column] = Heading(labels[column].role, language)
            return Header([*header.rows, row], headings)
    return header
