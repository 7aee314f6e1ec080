"""TermBase eXchange, in its 2008 form (`martif`) and in version 3 (`tbx`)."""

from dataclasses import dataclass, field
from xml.parsers.expat import ExpatError

from sst.assist.glossary import limits
from sst.assist.glossary.limits import XmlWalker
from sst.assist.glossary.model import GlossaryBuilder
from sst.assist.glossary.sheet import language_of
from sst.assist.glossary.wording import tidy
from sst.errors import InputError

_ROOTS = {"martif", "tbx", "TBX"}
_ENTRIES = {"termEntry", "conceptEntry"}
_LANGUAGES = {"langSet", "langSec"}
_TERM_GROUPS = {"tig", "ntig", "termSec"}
# A note's `type`, or in the DCT style its element.
_STATUSES = {"administrativestatus", "normativeauthorization", "usagestatus", "status"}
_BANNED = ("deprecated", "superseded", "forbidden", "notrecommended", "obsolete")
_ALLOWED_RANKS = {"preferred": 0, "admitted": 2}


@dataclass
class _TbxTerm:
    text: list[str] = field(default_factory=list)
    status: list[str] = field(default_factory=list)

    @property
    def rank(self) -> tuple[bool, int]:
        """Whether it is banned, then its place among the others."""
        status = "".join("".join(self.status).split()).lower()
        ranks = (rank for word, rank in _ALLOWED_RANKS.items() if word in status)
        return any(word in status for word in _BANNED), next(ranks, 1)


def read_tbx(text: str, builder: GlossaryBuilder) -> None:
    try:
        _TbxReader(builder).walk(text.lstrip().encode(errors="replace"), "utf-8")
    except ExpatError as error:
        raise InputError(f"the XML is damaged: {error}") from None


class _TbxReader(XmlWalker):
    def __init__(self, builder: GlossaryBuilder) -> None:
        super().__init__()
        self.text = self._keep
        self._builder = builder
        self._entries = limits.Tally(limits.MAX_ROWS, "entries")
        self._all_terms = limits.Tally(limits.MAX_TERMS, "terms")
        self._entry_line = 0
        self._terms: dict[str, list[_TbxTerm]] = {}
        self._language: str | None = None
        self._term: _TbxTerm | None = None
        self._open: list[str] | None = None  # where text goes, until `_open_depth` is left
        self._open_depth = 0

    def enter(self, tag: str, attributes: dict[str, str]) -> None:
        if len(self.path) == 1 and tag not in _ROOTS:
            raise InputError(f"this is <{tag[:40]}> markup, not TBX; save it as TBX, XLSX or CSV")
        if tag in _ENTRIES:
            self._entries.spend()
            self._entry_line, self._terms = self.line, {}
        elif tag in _LANGUAGES:
            self._language = language_of(attributes.get("xml:lang", attributes.get("lang", "")))
        elif tag in _TERM_GROUPS and self._language:
            self._all_terms.spend()
            self._term = _TbxTerm()
            self._terms.setdefault(self._language, []).append(self._term)
        elif self._term and self._open is None:
            self._open_depth = len(self.path)
            if tag == "term":
                self._open = self._term.text
            elif attributes.get("type", tag).lower() in _STATUSES:
                self._open = self._term.status

    def leave(self, tag: str) -> None:
        if len(self.path) < self._open_depth:
            self._open = None
        if tag in _TERM_GROUPS:
            self._term = None
        elif tag in _ENTRIES:
            self._add_entry()

    def _keep(self, text: str) -> None:
        if self._open is not None:
            self._open.append(text)

    def _add_entry(self) -> None:
        """A speaker may still say a banned term, so it is kept as the last synonym."""
        entry, banned = {}, []
        for language, terms in self._terms.items():
            ranked = [(term.rank, text) for term in terms if (text := tidy("".join(term.text)))]
            ranked.sort(key=lambda each: each[0])
            if all(is_banned for (is_banned, _), _ in ranked):
                banned += [language] if ranked else []
            else:
                entry[language] = [text for _, text in ranked]
        self._terms = {}
        self._builder.add(self._entry_line, entry, banned=banned)
