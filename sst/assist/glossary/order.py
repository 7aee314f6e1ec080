"""Whether the columns of a table with no header stand in the session's order, by their words.

One list serves an interpreter in both directions, so its first column need not be the source.
"""

import re
from collections.abc import Mapping, Sequence
from functools import cache

from sst.assist.glossary.collecting import named
from sst.errors import InputError

ADD_HEADER = "add a header row that names each column's language"

_WORD = re.compile(r"\b[^\W\d_]{3,40}\b")
_FEWEST_WORDS, _MOST_WORDS = 3, 200
_MOST_WORDS_A_TERM = 3  # on average; longer cells are notes
# By how much a greater share of another column's words must be in a language's dictionary.
_ENOUGH_TO_MOVE, _ENOUGH_TO_DOUBT = 0.25, 0.5
_FEWEST_WORDS_TO_DOUBT = 5


def corrected(terms: dict[int, str], cells: Mapping[int, Sequence[str]]) -> dict[int, str]:
    """`terms` has each column's language by its place, source first. `cells` has other columns too.

    Jargon is in no dictionary, so columns change places only if each speaks for the change.
    """
    words = {column: _words(texts) for column, texts in cells.items()}
    if any(len(words[column]) < _FEWEST_WORDS for column in terms):
        return terms

    @cache
    def share(column: int, language: str) -> float:
        return _known_share(words[column], language)

    moved: dict[int, str] = {}
    for column, language in terms.items():
        best = max(terms, key=lambda each: share(each, language))
        is_moved = share(best, language) - share(column, language) >= _ENOUGH_TO_MOVE
        moved[best if is_moved else column] = language
        if not is_moved and len(terms) == 2:  # which spares loading the other dictionary
            break
    terms = moved if len(moved) == len(terms) else terms
    for other in sorted(cells.keys() - terms.keys()):
        if len(words[other]) >= _FEWEST_WORDS_TO_DOUBT and _are_short(cells[other]):
            for column, language in list(terms.items())[1:]:
                if share(other, language) - share(column, language) >= _ENOUGH_TO_DOUBT:
                    raise InputError(
                        f"column {other + 1} looks more like {named([language], 'or')} "
                        f"than column {column + 1}; {ADD_HEADER}"
                    )
    return terms


def _words(cells: Sequence[str]) -> list[str]:
    words = (word for cell in cells for word in _WORD.findall(cell) if not word.isupper())
    return list(dict.fromkeys(words))[:_MOST_WORDS]


def _are_short(cells: Sequence[str]) -> bool:
    return sum(len(cell.split()) for cell in cells) <= _MOST_WORDS_A_TERM * len(cells)


def _known_share(words: Sequence[str], language: str) -> float:
    from simplemma import is_known

    try:
        return sum(is_known(word, language, low_memory=True) for word in words) / len(words)
    except ValueError:  # no dictionary
        return 0.0
