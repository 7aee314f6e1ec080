import queue

import numpy as np
import pytest

from sst.cli.audio_input import PIECE, AudioReader


def test_audio_that_came_while_the_models_loaded_is_not_overdue():
    now, asked = [0.0], queue.Queue()

    def microphone():
        for count in iter(asked.get, None):
            for _ in range(count):
                now[0] += 0.1
                yield np.zeros(PIECE, np.float32)
            asked.task_done()

    source = AudioReader(microphone(), lambda: now[0])
    pieces = source.pieces(lambda: False, finish_backlog=False)

    def overdue_s(spoken, taken):
        asked.put(spoken)
        asked.join()
        for _ in range(taken):
            next(pieces)
        return source.overdue_s

    assert overdue_s(spoken=100, taken=1) == 0
    assert overdue_s(spoken=30, taken=10) == pytest.approx(1.9)  # it loses ground: an overload
    assert overdue_s(spoken=0, taken=119) == 0
    assert overdue_s(spoken=31, taken=1) == pytest.approx(2.9)
    asked.put(None)
    source.close()
