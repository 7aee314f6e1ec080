"""XML from strangers: no entities, no outside files, and bounded depth."""

from collections.abc import Callable
from html import unescape
from typing import NoReturn
from xml.parsers import expat

from sst.assist.glossary import limits
from sst.errors import InputError

_CHUNK = 2**16


class Walker:
    """Calls `enter`, `leave` and `text`. `path` holds the open elements, without prefixes."""

    text: Callable[[str], object] | None = None

    def __init__(self) -> None:
        self.path: list[str] = []
        self._elements = 0

    def enter(self, tag: str, attributes: dict[str, str]) -> None: ...

    def leave(self, tag: str) -> None: ...

    @property
    def line(self) -> int:
        return self._parser.CurrentLineNumber

    def walk(self, data: bytes, encoding: str | None = None) -> None:
        """Raises `ExpatError` if it is not XML."""
        self.path.clear()
        self._parser = parser = expat.ParserCreate(encoding)
        parser.buffer_text = True
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.EntityDeclHandler = parser.AttlistDeclHandler = _refuse_declaration
        if text := self.text:
            parser.CharacterDataHandler = text
            parser.SkippedEntityHandler = lambda name, _: text(unescape(f"&{name};"))
        for start in range(0, len(data), _CHUNK):
            parser.Parse(data[start : start + _CHUNK], False)
            limits.check(start - parser.CurrentByteIndex, limits.MAX_TAG_BYTES, "bytes in a tag")
            limits.check(self._elements, limits.MAX_MARKUP, "XML elements")
        parser.Parse(b"", True)

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        tag = name.rpartition(":")[2]
        self._elements += 1
        self.path.append(tag)
        limits.check(len(self.path), limits.MAX_XML_DEPTH, "levels of XML")
        self.enter(tag, attributes)

    def _end(self, _: str) -> None:
        self.leave(self.path.pop())


def _refuse_declaration(*_: object) -> NoReturn:
    raise InputError("XML that declares its own entities or attributes is not read")
