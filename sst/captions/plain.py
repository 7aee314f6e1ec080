"""Removes control characters and markup, so that a name or a transcript stays plain text."""

import re

# Besides white space: control characters, and the others that XML and UTF-8 cannot hold.
_BLANKS = re.compile(r"[\s\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]+")
_FULL_WIDTH = str.maketrans("<>{}\\", "＜＞｛｝＼")


def single_spaced(text: str) -> str:
    return _BLANKS.sub(" ", text)


def one_row(text: str) -> str:
    return single_spaced(text).strip()


def without_markup(text: str) -> str:
    """Replaces the characters of tags by their full-width forms, for formats with no escapes."""
    return text.translate(_FULL_WIDTH)
