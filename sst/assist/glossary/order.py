"""Whether the columns of a table with no header stand in the session's order, by their words.

One list serves an interpreter in both directions, so its first column need not be the source.
"""

import re
from collections.abc import Mapping, Sequence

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
    """`terms` has each column's language by its place, source first; `cells` also has others."""
    words = {column: _words(texts) for column, texts in cells.items()}
    if all(len(words[column]) >= _FEWEST_WORDS for column in terms):
        terms = _reordered(terms, words)
    (_, source), *targets = terms.items()
    targets = [target for target in targets if len(words[target[0]]) >= _FEWEST_WORDS]

    def share(column: int, language: str) -> float:
        """Without loanwords, which every dictionary is full of."""
        own = _known(words[column], language) - _known(words[column], source)
        return len(own) / len(words[column])

    for other in sorted(cells.keys() - terms.keys()):
        if len(words[other]) >= _FEWEST_WORDS_TO_DOUBT and _are_short(cells[other]):
            for column, language in targets:
                if share(other, language) - share(column, language) >= _ENOUGH_TO_DOUBT:
                    raise InputError(
                        f"column {other + 1} looks more like {named([language], 'or')} "
                        f"than column {column + 1}; {ADD_HEADER}"
                    )
    return terms


def _reordered(terms: dict[int, str], words: Mapping[int, Sequence[str]]) -> dict[int, str]:
    """Jargon is in no dictionary, so columns change places only if each speaks for the change."""
    moved: dict[int, str] = {}
    for column, language in terms.items():
        shares = {each: len(_known(words[each], language)) / len(words[each]) for each in terms}
        best = max(shares, key=shares.__getitem__)
        is_moved = shares[best] - shares[column] >= _ENOUGH_TO_MOVE
        if not is_moved and len(terms) == 2:  # which spares loading the other dictionary
            return terms
        moved[best if is_moved else column] = language
    return moved if len(moved) == len(terms) else terms


def _words(cells: Sequence[str]) -> list[str]:
    words = (word for cell in cells for word in _WORD.findall(cell) if not word.isupper())
    return list(dict.fromkeys(words))[:_MOST_WORDS]


def _are_short(cells: Sequence[str]) -> bool:
    return sum(len(cell.split()) for cell in cells) <= _MOST_WORDS_A_TERM * len(cells)


def _known(words: Sequence[str], language: str) -> set[str]:
    from simplemma import is_known

    try:
        return {word for word in words if is_known(word, language, low_memory=True)}
    except ValueError:  # no dictionary
        return set()
