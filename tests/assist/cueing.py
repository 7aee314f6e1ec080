"""Cues of a line that is given in pieces."""

from itertools import accumulate

from sst.assist.cues import LineCues
from sst.assist.terms import Terms
from sst.languages import is_spaced
from sst.stable.vocabulary import split_units


def cues_by_piece(pieces, source, target="it", glossary=None):
    """The cues that each piece brings, and then those that the line's end does."""
    line = LineCues(1, source, target, Terms(glossary))
    given = [line.advance(text, closed=False) for text in accumulate(pieces)]
    return [*given, line.advance("".join(pieces), closed=True)]


def cues_of(text, source, target="it", glossary=None):
    """They must be the same for the whole line as for a unit at a time."""
    whole = LineCues(1, source, target, Terms(glossary)).advance(text.rstrip(), closed=True)
    given = cues_by_piece(split_units(text, is_spaced(source)), source, target, glossary)
    assert [cue for cues in given for cue in cues] == whole
    return whole
