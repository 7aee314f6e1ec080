"""Whose words they are: when a word may be written, when it changes speaker, and a line's slot."""

from collections import deque
from collections.abc import Iterable

from sst.asr.stream import Word
from sst.diar.timeline import Slot, Timeline, leader

_LONGEST_WAIT_S = 0.48  # whole blocks, within half a second
_KNOWN_S = 0.9  # of a voice, from a word's start, before the tracker is believed
_SAFE_S = 1.3  # the same for a line's label, which can never be taken back
_SAFE_SHARE = 0.7
_FINAL_S = 2.0  # after a line's end, from which the tracker learns no more about it
_SLACK_S = 0.25  # word times are estimates


class WaitingWords:
    """Committed words, each held briefly until the tracker knows who said it."""

    def __init__(self) -> None:
        self._words: deque[tuple[Word, float]] = deque()

    @property
    def first(self) -> Word | None:
        return self._words[0][0] if self._words else None

    @property
    def text(self) -> str:
        return "".join(word.text for word, _ in self._words)

    def add(self, words: Iterable[Word], now_s: float) -> None:
        self._words += ((word, now_s + _LONGEST_WAIT_S - 1e-6) for word in words)

    def take(self, known_s: float, now_s: float) -> list[Word]:
        taken = []
        while self._words:
            word, deadline_s = self._words[0]
            is_spoken = word.end_s > word.start_s  # late punctuation has no time of its own
            if is_spoken and known_s < word.start_s + _KNOWN_S and now_s < deadline_s:
                break
            taken.append(self._words.popleft()[0])
        return taken


def is_new_speaker(timeline: Timeline, line: Word, slot: Slot, word: Word) -> bool:
    """`slot` is the line's label, if it has one. Talking over its speaker changes nothing."""
    if not (before := _shares(timeline, line)) or not (now := _shares(timeline, word)):
        return False
    speaker = leader(before) if slot is None else timeline.successor(slot)
    return now.get(speaker, 0) < max(now.values()) / 2


def safe_slot(timeline: Timeline, line: Word) -> Slot:
    """The line's speaker, once there is little doubt."""
    shares = _shares(timeline, line)
    slot = leader(shares)
    is_clear = shares.get(slot, 0) >= _SAFE_SHARE * sum(shares.values())
    return slot if is_clear and timeline.known_s >= line.start_s + _SAFE_S else None


def is_final(timeline: Timeline, line: Word) -> bool:
    return timeline.known_s >= line.end_s + _FINAL_S


def likeliest_slot(timeline: Timeline, line: Word) -> Slot:
    return leader(_shares(timeline, line))


def _shares(timeline: Timeline, said: Word) -> dict[Slot, float]:
    return timeline.shares(said.start_s, said.end_s + _SLACK_S / 2) or timeline.shares(
        said.start_s - _SLACK_S, said.end_s + _SLACK_S
    )
