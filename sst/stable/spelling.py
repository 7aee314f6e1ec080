"""The bytes that each token of a tokenizer stands for, and text that must not become a token."""

import re
import unicodedata
from collections.abc import Sequence

from tokenizers import Tokenizer

# Byte-level BPE writes printable bytes as themselves, and the rest from U+0100 on.
_PRINTABLE = {*range(33, 127), *range(161, 173), *range(174, 256)}
_TO_BYTE = dict(enumerate(sorted(set(range(256)) - _PRINTABLE), 256))
_LONE_BYTE = re.compile(r"<0x([0-9A-F]{2})>")


def spellings(tokenizer: Tokenizer, size: int) -> list[bytes]:
    """Of ids below `size`, for byte-level BPE or SentencePiece. Added tokens spell nothing."""
    spell = _spell_byte_level if "ByteLevel" in repr(tokenizer.decoder) else spell_piece
    added = tokenizer.get_added_tokens_decoder()
    tokens = (None if index in added else tokenizer.id_to_token(index) for index in range(size))
    return [b"" if token is None else spell(token) for token in tokens]


def spell_piece(piece: str) -> bytes:
    """A token of SentencePiece."""
    if lone := _LONE_BYTE.fullmatch(piece):
        return bytes.fromhex(lone[1])
    return piece.replace("▁", " ").encode()


def stops(
    spelt: Sequence[bytes], mark: re.Pattern[bytes]
) -> tuple[list[int], dict[int, list[int]]]:
    """The tokens with a `mark` that ends the text: those with no text before it, and the others.

    Each of the others, such as ".\\n", comes with the tokens of that text alone.
    """
    ids = {spelling: token for token, spelling in enumerate(spelt) if spelling}
    ends, closers = [], {}
    for token, spelling in enumerate(spelt):
        if not (found := mark.search(spelling)):
            continue
        text, parts = spelling[: found.start()].rstrip(), []
        while length := next((n for n in range(len(text), 0, -1) if text[:n] in ids), 0):
            parts.append(ids[text[:length]])
            text = text[length:]
        if parts:
            closers[token] = parts
        else:
            ends.append(token)
    return ends, closers


class Defuser:
    """Puts a space inside whatever spells an added token, so that it is read as text."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        added = (token.content for token in tokenizer.get_added_tokens_decoder().values())
        marks = [re.escape(text) for text in added if len(text.strip()) > 1 and not text.isalnum()]
        self._start = re.compile(f"(?={'|'.join(marks) or '(?!)'}).", re.DOTALL)

    def __call__(self, text: str) -> str:
        return self._start.sub(r"\g<0> ", unicodedata.normalize("NFC", text))


def _spell_byte_level(token: str) -> bytes:
    return token.translate(_TO_BYTE).encode("latin-1")
