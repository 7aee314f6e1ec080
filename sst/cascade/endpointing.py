"""When a line is over, judged by its words."""

import re

from sst.asr.stream import Word

_SENTENCE_END = re.compile(r"(?:[!?。！？]|(?<!\.)\.)[\"'”“’»)\]」』）]*$")
# Initials, dotted abbreviations and titles, whose full stop ends no sentence.
_ABBREVIATION = re.compile(
    r"(?:\b[A-HJ-Z]|\w\.\w|\b(?:Mr|Mrs|Ms|Dr|Prof|St|Mt|Sen|Rep|Gov|Gen|Col|Lt|Sgt|Rev|vs|Mme"
    r"|Nr|Mio|Mrd|Tsd|ca|bzw))\.$"
)
_ORDINAL = re.compile(r"\b\d{1,2}\.$")
_WRITES_ORDINALS_WITH_A_STOP = frozenset({"cs", "da", "de", "fi", "hu", "no", "pl", "tr"})
_CLAUSE_END = re.compile(r"[,;:…，、；：]$")
_LOOKING_SHARE = 0.7  # of the longest line, from which a good break is taken
_BREATH_S = 0.3


def ends_sentence(text: str, language: str) -> bool:
    end = text[-16:]
    is_ordinal = language in _WRITES_ORDINALS_WITH_A_STOP and _ORDINAL.search(end)
    return bool(_SENTENCE_END.search(end)) and not (is_ordinal or _ABBREVIATION.search(end))


def is_too_long(line: Word, word: Word, longest_s: float) -> bool:
    """Whether `word` should start a new line, though the sentence in `line` goes on."""
    is_break = _CLAUSE_END.search(line.text[-1:]) or word.start_s - line.end_s >= _BREATH_S
    return word.end_s - line.start_s > longest_s * (_LOOKING_SHARE if is_break else 1)
