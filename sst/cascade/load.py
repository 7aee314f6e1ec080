"""When a session is behind its live speaker, and how it catches up: with fewer, larger steps."""

from collections.abc import Iterator

from sst.audio import SAMPLE_RATE
from sst.audio.vad import BLOCK
from sst.events import SessionWarning

_BEHIND_S, _CAUGHT_UP_S = 1.0, 0.25  # of overdue audio
# Audio for which each must hold, so that a hiccup begins no episode and a lull ends none.
_BEGINS_AFTER, _ENDS_AFTER = SAMPLE_RATE // 2, 5 * SAMPLE_RATE
_LONGEST_WAIT = 40 * BLOCK  # of a due step; a full window rolls no later than this


class CatchUp:
    def __init__(self) -> None:
        self.is_behind = False
        self._overdue_s = 0.0
        self._doubted = 0  # samples in a row that speak against `is_behind`
        self._waited = 0

    def note(self, samples: int, overdue_s: float) -> Iterator[SessionWarning]:
        """Before `samples` are heard, after which `overdue_s` of audio will still be waiting."""
        self._overdue_s = overdue_s
        is_late = overdue_s > (_CAUGHT_UP_S if self.is_behind else _BEHIND_S)
        self._doubted = 0 if is_late == self.is_behind else self._doubted + samples
        if self._doubted < (_ENDS_AFTER if self.is_behind else _BEGINS_AFTER):
            return
        self.is_behind, self._doubted = is_late, 0
        if is_late:
            message = (
                f"The machine is overloaded, and {overdue_s:.1f} s behind the speaker. "
                "Text comes in larger steps until it has caught up."
            )
            yield SessionWarning(code="behind", message=message)

    def puts_off_step(self, has_more: bool) -> bool:
        """Asked at each block while a step is due. It waits only for audio that is here already."""
        waits = self.is_behind and (has_more or self._overdue_s > 0)
        self._waited = self._waited + BLOCK if waits and self._waited < _LONGEST_WAIT else 0
        return self._waited > 0
