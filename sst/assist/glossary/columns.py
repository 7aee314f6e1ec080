"""Which columns of a sheet hold which language."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

from sst.assist.glossary.model import lacking, named
from sst.assist.glossary.sheet import (
    Cells,
    Heading,
    Role,
    Sheet,
    SheetRow,
    headings_of,
    term_headings,
)
from sst.assist.glossary.wording import split_synonyms, tidy
from sst.errors import InputError

ADD_HEADER = "add a header row that names each column's language"

_SAMPLE_ROWS, _MOST_COLUMNS = 500, 30
_SERIAL = re.compile(r"[\W\d_]+|[A-Za-z]{1,4}[-_.]?\d{2,}|[A-Za-z]+[-_]\d+|[a-z]\d+")
_NOT_LATIN = re.compile("[\u0400-\u1dff\u1f00-\u1fff\u3040-\ud7ff\u0386-\u03ce]")
_WORD = re.compile(r"\b[^\W\d_]{3,40}\b")
_FEWEST_WORDS, _MOST_WORDS = 3, 200
_CLEAR_LEAD = 0.25  # in the share of a column's words that a language's dictionary knows


@dataclass
class Columns:
    """The language of each column of terms, and of each column of abbreviations or synonyms."""

    width: int  # a cell beyond it is one too many
    terms: dict[int, str] = field(default_factory=dict)
    aliases: list[tuple[int, str]] = field(default_factory=list)

    def read(self, cells: Cells) -> dict[str, list[str]]:
        """A row's terms by language. An abbreviation never stands in for a missing term."""
        entry: dict[str, list[str]] = {}
        for column, language in self.terms.items():
            entry.setdefault(language, []).extend(split_synonyms(cells.get(column, "")))
        for column, language in self.aliases:
            if entry.get(language) and column in cells:
                entry[language] += split_synonyms(cells[column])
        return entry


def by_header(header: SheetRow, languages: Sequence[str]) -> list[Columns]:
    """The columns of each block. A sheet may hold several lists side by side."""
    width = max(header.cells) + 1
    blocks = [_block(each, width, languages) for each in _split(headings_of(header, languages))]
    if missing := min((lacking(languages, block.terms.values()) for block in blocks), key=len):
        cells = ", ".join(repr(tidy(cell)[:40]) for cell in list(header.cells.values())[:12])
        raise InputError(
            f"the header in row {header.number} has no column for {named(missing, 'or')}: {cells}"
        )
    return blocks


def _split(headings: dict[int, Heading]) -> list[dict[int, Heading]]:
    """A block begins where a language comes again. Right beside itself, it heads synonyms."""
    terms = {at: each for at, each in headings.items() if each.role not in {Role.NOTE, Role.ALIAS}}
    if len({code for _, code in terms.values()} - {None}) > 1:
        terms = {at: Heading(Role.TERM, code) for at, (_, code) in terms.items() if code}
    starts, seen = [0], [set[Heading]()]
    for at, heading in terms.items():
        if heading in seen[-1] and heading != terms.get(at - 1):
            starts.append(at)
            seen.append(set())
        seen[-1].add(heading)
    if min(map(len, seen)) < 2:
        return [headings]
    spans = pairwise([*starts, max(headings) + 1])
    return [{at: headings[at] for at in headings if first <= at < stop} for first, stop in spans]


def _block(headings: dict[int, Heading], width: int, languages: Sequence[str]) -> Columns:
    aliases = {at: code for at, (role, code) in headings.items() if role is Role.ALIAS}
    terms = {
        at: code
        for at, (role, code) in headings.items()
        if code and role not in {Role.NOTE, Role.ALIAS}
    }
    labels = {role: at for at, (role, code) in headings.items() if not code}
    terms = dict(sorted((terms | _by_label(labels, set(terms.values()), languages)).items()))
    columns = Columns(width, terms)
    for column, language in aliases.items():
        owners = [language] if language else _owners(column, terms, len(aliases))
        columns.aliases += [(column, owner) for owner in owners]
    return columns


def check_single_header(header: SheetRow, below: SheetRow, languages: Sequence[str]) -> None:
    """Refuses a header that goes on in the next row, whose columns would be misread."""
    above, beneath = headings_of(header, languages), headings_of(below, languages)
    has_more_labels = len(beneath) == len(below.cells) > len(header.cells)
    named_above, named_beneath = ({code for _, code in row.values()} for row in (above, beneath))
    names_more = None in named_above & named_beneath and len(term_headings(below, languages)) > 1
    repeats_codes = below.cells != header.cells and all(
        below.cells.get(at) == header.cells[at] for at in above
    )
    if has_more_labels or (names_more and named_beneath - named_above) or repeats_codes:
        raise InputError(
            f"rows {header.number} and {below.number} both look like a header; "
            "keep one header row that names each column's language"
        )


def by_position(sheet: Sheet, languages: Sequence[str]) -> list[Columns]:
    """With no header, blocks are pairs of columns with an empty one between them."""
    rows = sheet.rows[:_SAMPLE_ROWS]
    filled = sorted({at for row in rows for at in row.cells} - sheet.hidden_columns)[:_MOST_COLUMNS]
    worded = {at for row in rows for at in row.cells if not _SERIAL.fullmatch(row.cells[at])}
    firsts = [at for at in filled if at - 1 not in filled]
    if (
        len(firsts) > 1
        and filled == [at + n for at in firsts for n in (0, 1)]
        and worded >= set(filled)
    ):
        return [
            replace(_first_columns(_pair_at(at, rows), languages), width=filled[-1] + 1)
            for at in firsts
        ]
    if len(filled) == 1 and languages and _are_names(rows, filled[0], languages[0]):
        return [Columns(filled[0] + 1, {filled[0]: languages[0]})]
    return [_first_columns(sheet, languages)]


def _pair_at(column: int, rows: Sequence[SheetRow]) -> Sheet:
    cells = ({at: row.cells[at] for at in (column, column + 1) if at in row.cells} for row in rows)
    return Sheet([row._replace(cells=each) for row, each in zip(rows, cells, strict=True) if each])


def _are_names(rows: Sequence[SheetRow], column: int, language: str) -> bool:
    from sst.assist.names import is_lone_name  # it loads dictionaries

    return 2 * sum(is_lone_name(tidy(row.cells.get(column, "")), language) for row in rows) > len(
        rows
    )


def _first_columns(sheet: Sheet, languages: Sequence[str]) -> Columns:
    """The first columns of words take the session's languages, source first."""
    needed = min(2, len(languages))
    rows = [row for row in sheet.rows if len(row.cells) >= needed and not row.fault][:_SAMPLE_ROWS]
    worded = _worded_columns(rows, sheet.hidden_columns)
    if not languages:
        raise InputError(f"its languages are not known; {ADD_HEADER}")
    if len(worded) < needed:
        how = "" if sheet.name else ", split by a comma, semicolon, tab or |"
        raise InputError(f"it needs a column of terms for each language{how}")
    _refuse_half_a_header(rows[0], languages)
    cells = {at: [row.cells[at] for row in rows if at in row.cells] for at in worded}
    terms: dict[int, str] = {}
    for language in languages[: len(worded)]:
        free = (at for at in worded[: max(2, len(languages))] if at not in terms)
        column = next((at for at in free if _is_in_script(cells[at], language)), None)
        if column is not None:
            terms[column] = language
        elif len(terms) < 2:
            raise InputError(f"no column looks like {named([language], 'or')}; {ADD_HEADER}")
    width = Counter(max(row.cells) + 1 for row in rows).most_common(1)[0][0]
    return Columns(width, _checked_order(terms, cells) if len(terms) > 1 else terms)


def _by_label(labels: dict[Role, int], taken: set[str], languages: Sequence[str]) -> dict[int, str]:
    """Columns such as "Term" and "Translation" take the session's languages that none names.

    Beside two named languages they take none: "Source" is then where a term was found.
    """
    first = labels.get(Role.TERM, labels.get(Role.SOURCE))
    columns = [column for column in (first, labels.get(Role.TARGET)) if column is not None]
    free = [code for code in languages if code not in taken]
    if len(taken) > 1 or (taken - set(languages) and len(columns) < len(free)):
        return {}
    return dict(zip(columns[-1:] if taken else columns, free, strict=False))


def _owners(column: int, terms: dict[int, str], alias_columns: int) -> list[str]:
    """An alias column belongs to the language on its left. A lone one at the edge is for all."""
    left = [language for at, language in terms.items() if at < column]
    is_shared = alias_columns == 1 and len(left) in {0, len(terms)}
    return list(terms.values()) if is_shared else left[-1:]


def _worded_columns(rows: Sequence[SheetRow], hidden: set[int]) -> list[int]:
    """The columns that mostly hold words, and not serial numbers, dates or occasional notes."""
    words = Counter(
        column
        for row in rows
        for column, cell in row.cells.items()
        if column not in hidden and not _SERIAL.fullmatch(cell.strip())
    )
    usual = [column for column in words if 2 * words[column] >= len(rows)]
    return sorted(usual if len(usual) > 1 else dict(words.most_common(2)))[:_MOST_COLUMNS]


def _refuse_half_a_header(row: SheetRow, languages: Sequence[str]) -> None:
    headings = headings_of(row, languages)
    unknown = [tidy(cell)[:40] for column, cell in row.cells.items() if column not in headings]
    if unknown and len(headings) == 1 and next(iter(headings.values())).language in languages:
        raise InputError(
            f"row {row.number} looks like a header, but {unknown[0]!r} is no language; "
            f"correct it, or {ADD_HEADER}"
        )


def _is_in_script(cells: Sequence[str], language: str) -> bool:
    """Whether the cells are in Latin letters just if the language is."""
    from langcodes import Language

    is_latin = 3 * sum(bool(_NOT_LATIN.search(cell)) for cell in cells) <= len(cells)
    return is_latin == (Language.make(language).maximize().script == "Latn")


def _checked_order(terms: dict[int, str], cells: dict[int, list[str]]) -> dict[int, str]:
    """One list serves both directions, so two columns that are clearly reversed change places.

    If a further column is clearly more like a target language than its own, the list is refused.
    """
    (first, source), *targets = terms.items()
    words = {at: found for at in cells if len(found := _words(cells[at])) >= _FEWEST_WORDS}

    def share(at: int, language: str, unless_in: str = "") -> float:
        return len(_known(words[at], language) - _known(words[at], unless_in)) / len(words[at])

    for column, language in (target for target in targets if target[0] in words):
        if first in words and (
            share(column, source) - share(first, source) >= _CLEAR_LEAD
            and share(first, language) - share(column, language) >= _CLEAR_LEAD
        ):
            if len(terms) > 2:
                raise InputError(f"its first column is not {named([source], 'or')}; {ADD_HEADER}")
            return {column: source, first: language}
        for other in sorted(words.keys() - {first, column}):
            is_notes = sum(len(cell.split()) for cell in cells[other]) > 3 * len(cells[other])
            lead = share(other, language, source) - share(column, language, source)
            if lead >= 2 * _CLEAR_LEAD and not is_notes:
                raise InputError(
                    f"column {other + 1} looks more like {named([language], 'or')} "
                    f"than column {column + 1}; {ADD_HEADER}"
                )
    return terms


def _words(cells: Sequence[str]) -> list[str]:
    words = (word for cell in cells for word in _WORD.findall(cell) if not word.isupper())
    return list(dict.fromkeys(words))[:_MOST_WORDS]


def _known(words: Sequence[str], language: str) -> set[str]:
    from simplemma import is_known

    try:
        return {word for word in words if is_known(word, language, low_memory=True)}
    except ValueError:  # no dictionary
        return set()
