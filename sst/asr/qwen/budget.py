"""How many new tokens a step may write. R2T2's rule: few, and more while it stalls."""

from sst.asr.qwen.text import ends_in_han

_SAMPLES_PER_TOKEN = 1280
_LEAST_CAP, _MOST = 4, 32
_GROWTH = 0.5


class Budget:
    def __init__(self, step: int, lookahead: int) -> None:
        """Both are in samples."""
        self._base = max(step // _SAMPLES_PER_TOKEN, 1)
        self._cap = min(max(2 * self._base, _LEAST_CAP), _MOST)
        self._tokens: float = max((step + lookahead) // _SAMPLES_PER_TOKEN, 1)

    @property
    def tokens(self) -> int:
        return int(self._tokens)

    def after_step(self, has_committed: bool, said: str) -> None:
        """`said` is the end of the committed text."""
        if ends_in_han(said):
            self._tokens = 2 * self._base
        else:
            self._tokens = self._base if has_committed else self._tokens + _GROWTH
        self._tokens = min(self._tokens, self._cap)
