import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from sst.audio import SAMPLE_RATE
from sst.audio.pacing import paced


class Clock:
    def __init__(self):
        self.now = 100.0

    def read(self):
        return self.now

    def sleep(self, seconds):
        self.now += seconds


@given(st.lists(st.integers(0, 5000), min_size=1, max_size=8), st.sampled_from([0, 0.01, 0.2]))
def test_each_piece_comes_when_it_is_spoken_or_when_the_consumer_is_free(sizes, work_s):
    audio = np.arange(sum(sizes), dtype=np.float32)
    clock = Clock()
    free = start = clock.now
    heard = []
    for piece in paced(np.split(audio, np.cumsum(sizes)[:-1]), clock.read, clock.sleep):
        heard.extend(piece)
        assert len(piece) <= 0.04 * SAMPLE_RATE
        assert abs(clock.now - max(free, start + len(heard) / SAMPLE_RATE)) < 1e-9
        clock.sleep(work_s)
        free = clock.now
    np.testing.assert_array_equal(heard, audio)
