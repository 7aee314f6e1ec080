"""What a cell would say of its column, if it were a heading."""

import re
from collections.abc import Sequence
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

from sst.assist.glossary.wording import plain, tidy
from sst.errors import ConfigError
from sst.languages import normalise

_LONGEST = 60


class Role(Enum):
    """Of two in one heading, the earlier counts: "term ID" is a note."""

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


def language_of(text: str) -> str | None:
    try:
        return normalise(_COUNTRIES.get(text.lower(), text)) if len(text) <= _LONGEST else None
    except ConfigError:
        return None


def heading_of(cell: str, languages: Sequence[str]) -> Heading | None:
    """`languages` are the session's: "ID" heads Indonesian terms only if that is one of them."""
    return _heading(tidy(cell), tuple(languages)) if len(cell) <= _LONGEST else None


@lru_cache(maxsize=1024)
def _heading(text: str, languages: tuple[str, ...]) -> Heading | None:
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
    """Labels and at most one language, in any order: "Term (EN)", "German definition"."""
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
    """Also as a German adjective: "englischer Begriff"."""
    return language_of(word) or language_of(re.sub("(?<=sch)e[rs]?$", "", word))
