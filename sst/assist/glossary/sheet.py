"""The cells of a sheet or a text file, and which of its rows is the header."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from sst.assist.glossary.model import lacking
from sst.assist.glossary.wording import plain, tidy
from sst.errors import ConfigError
from sst.languages import normalise

# A row's filled cells, by column from 0.
Cells = dict[int, str]


class SheetRow(NamedTuple):
    number: int
    cells: Cells
    fault: str = ""  # why it is not to be read
    loose_separator: str = ""  # if one of them may belong to a term


@dataclass
class Sheet:
    rows: list[SheetRow]
    name: str = ""  # empty for a text file
    hidden: bool = False
    hidden_columns: set[int] = field(default_factory=set)


_ROWS_SEARCHED = 40
_CELLS_SEARCHED = 200
_LONGEST = 60  # characters in a heading


class Role(Enum):
    """What a column holds. Of two in one heading, the earlier counts: "term ID" is a note."""

    NOTE = auto()
    ALIAS = auto()
    TARGET = auto()
    SOURCE = auto()
    TERM = auto()


class Heading(NamedTuple):
    role: Role
    language: str | None = None


_LABELS = {
    Role.NOTE: """id no nr number nummer key note comment remark definition description context
        example info notepad category domain subject topic field status pos gender reference date
        author explanation notiz anmerkung bemerkung kommentar beschreibung kontext beispiel
        erklärung fachgebiet kategorie thema datum remarque commentaire définition contexte nota
        definición 备注 備註 注释 说明 說明 定义 释义 例句 序号 序號 编号 类别 领域 備考""",
    Role.ALIAS: """abb abbr abbrev abbreviation acronym short synonym alias variant abk abkürzung
        akronym kürzel abréviation sigle sigla 缩写 縮寫 简称 簡稱 同义词 别名 略語""",
    Role.TARGET: """target tgt trg translation translated equivalent ziel zielsprache zieltext
        zielbegriff übersetzung entsprechung cible traduction destino traducción traduzione
        tradução meaning bedeutung перевод 译文 譯文 翻译 翻譯 译名 译语 目标语 目标语言 訳語""",
    Role.SOURCE: """source src original quelle quellsprache quelltext quellbegriff ausgangssprache
        ausgangstext ausgangsbegriff origen оригинал 原文 源语 源语言 原语 原語""",
    Role.TERM: """term word phrase text name entry expression language lang full preferred begriff
        fachbegriff benennung terminus wort ausdruck sprache terme langue término termine termo
        keyword stichwort термин 术语 術語 词汇 词条 名称 名稱 全称 用語""",
}
_ROLES = {label: role for role, labels in _LABELS.items() for label in labels.split()}
_HAN_LABELS = "|".join(sorted((each for each in _ROLES if each > "\u3000"), key=len, reverse=True))
# A tag keeps its region (en-US, zh_Hans). Chinese has no space before a label (英文术语).
_WORD = re.compile(
    rf"{_HAN_LABELS}|\b[a-z]{{2}}[-_](?:[a-z]{{2}}|han[st])\b|(?:(?!{_HAN_LABELS})[^\W\d_])+"
)
# People often head a column with a country's code.
_COUNTRIES = {"cn": "zh", "chn": "zh", "cz": "cs", "dk": "da", "gr": "el", "jp": "ja", "ua": "uk"}
_IN_BRACKETS = re.compile(r"[(（\[]([^()（）\[\]]+)[)）\]]$")


def find_header(rows: Sequence[SheetRow], languages: Sequence[str]) -> SheetRow | None:
    """The first row that names the session's languages.

    Failing that, a row of other headings counts if only a title stands above it.
    """
    rows = rows[:_ROWS_SEARCHED]
    for row in rows:
        named = {language for _, language in term_headings(row, languages) if language}
        if len(named) > 1 and not lacking(languages, named):
            return row
    for index, row in enumerate(rows):
        if _has_headings(row, languages) and _is_title(rows[:index], row):
            return row
    return None


def headings_of(row: SheetRow, languages: Sequence[str]) -> dict[int, Heading]:
    """What each cell would say of its column, if the row were the header."""
    cells = ((at, cell) for at, cell in row.cells.items() if len(cell) <= _LONGEST)
    found = {
        at: _heading(tidy(cell), tuple(languages)) for at, cell in islice(cells, _CELLS_SEARCHED)
    }
    return {at: heading for at, heading in found.items() if heading}


def term_headings(row: SheetRow, languages: Sequence[str]) -> set[Heading]:
    """The distinct headings of columns of terms. "German, Deutsch" has only one."""
    headings = headings_of(row, languages).values()
    return {heading for heading in headings if heading.role not in {Role.NOTE, Role.ALIAS}}


def _has_headings(row: SheetRow, languages: Sequence[str]) -> bool:
    terms = term_headings(row, languages)
    if len(terms) > 1:
        return any(language or role is Role.TARGET for role, language in terms)
    if len(row.cells) == 1:
        return len(languages) == 1 and bool(terms)
    is_all_headings = len(set(headings_of(row, languages).values())) == len(row.cells)
    return is_all_headings and any(language in languages for _, language in terms)


def _is_title(above: Sequence[SheetRow], row: SheetRow) -> bool:
    """A title is narrower than `row`, has the form "Label:, value", or ends in a blank row."""
    if above and above[-1].number + 1 < row.number:
        return True
    firsts = ((len(each.cells), next(iter(each.cells.values()), "")) for each in above)
    return all(
        width < max(2, len(row.cells)) or ":" in first or "：" in first for width, first in firsts
    )


def language_of(text: str) -> str | None:
    try:
        return normalise(_COUNTRIES.get(text.lower(), text)) if len(text) <= _LONGEST else None
    except ConfigError:
        return None


@lru_cache(maxsize=1024)
def _heading(text: str, languages: tuple[str, ...]) -> Heading | None:
    """`languages` are the session's: "ID" heads Indonesian terms only if that is one of them."""
    language = language_of(text)
    if language in languages or (language and not _role(text.lower())):
        return Heading(Role.TERM, language)
    if text in {"#", "№"}:
        return Heading(Role.NOTE)
    brackets = _IN_BRACKETS.search(text)
    bracketed = language_of(brackets[1]) if brackets else None
    if heading := _from_words(text) or _from_words(plain(text)):
        return heading
    return Heading(Role.TERM, bracketed) if bracketed in languages else None


def _from_words(text: str) -> Heading | None:
    """Reads labels and at most one language, in any order: "Term (EN)", "German definition"."""
    words = _WORD.findall(text.lower())
    roles = [role for word in words if (role := _role(word))]
    rest = [word for word in words if not _role(word)]
    languages = {language_of(" ".join(rest))} if rest else set()
    if None in languages:
        languages = set(map(_inflected_language, rest))
    if not words or None in languages or len(languages) > 1:
        return None
    role = min(roles, key=lambda each: each.value, default=Role.TERM)
    return Heading(role, next(iter(languages), None))


def _role(word: str) -> Role | None:
    singulars = (word.removesuffix(ending) for ending in ("", "s", "es", "e", "en"))
    return next((_ROLES[singular] for singular in singulars if singular in _ROLES), None)


def _inflected_language(word: str) -> str | None:
    """Also reads a language as a German adjective: "englischer Begriff"."""
    return language_of(word) or language_of(re.sub("(?<=sch)e[rs]?$", "", word))
