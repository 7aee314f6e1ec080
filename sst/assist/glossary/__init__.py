"""Glossaries, read from the files that interpreters keep."""

from sst.assist.glossary.limits import MAX_BYTES
from sst.assist.glossary.model import Entry, Glossary, Skipped
from sst.assist.glossary.reading import parse_glossary, read_glossary
from sst.assist.glossary.wording import plain, spoken_forms

__all__ = [
    "MAX_BYTES",
    "Entry",
    "Glossary",
    "Skipped",
    "parse_glossary",
    "plain",
    "read_glossary",
    "spoken_forms",
]
