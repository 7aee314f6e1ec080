import random

import pytest

from sst.audio.arrivals import Arrivals


class Source:
    def __init__(self):
        self.now = 100.0
        self.arrivals = Arrivals(lambda: self.now)
        self._random = random.Random(0)

    @property
    def is_live(self):
        return self.arrivals.overdue_s(60) > 0

    def send(self, seconds, speed=1.0, frame_s=0.02, jitter_s=0.0, is_held_back=False):
        """Gives whether it was taken for live, after each frame."""
        began, verdicts = self.now, []
        for number in range(1, round(seconds / frame_s) + 1):
            due = began + number * frame_s / speed + self._random.uniform(0, jitter_s)
            self.now = max(self.now, due)
            self.arrivals.note(frame_s)
            if is_held_back:
                self.arrivals.hold_back()
            verdicts.append(self.is_live)
        return verdicts

    def post(self, count, reply_s, piece_s=2.0, speed=1.0):
        """Each piece waits for the last one's reply. Gives what is overdue as each arrives."""
        began, overdue = self.now, []
        for number in range(1, count + 1):
            self.now = max(self.now + 0.01, began + number * piece_s / speed)
            with self.arrivals.piece():
                self.arrivals.note(piece_s)
                overdue.append(self.arrivals.overdue_s(piece_s))
                self.now += reply_s
        self.now -= reply_s if reply_s < piece_s else 0  # the next call keeps the beat
        return overdue


@pytest.mark.parametrize("speed", [0.998, 1, 1.002])
@pytest.mark.parametrize("frame_s", [0.02, 0.1, 1])
def test_a_microphone_is_live_within_seconds_and_stays_so_as_its_clock_drifts(frame_s, speed):
    source = Source()
    source.send(4, speed, frame_s, jitter_s=0.1)
    assert all(source.send(600, speed, frame_s, jitter_s=0.1))
    assert not source.arrivals.is_ahead


@pytest.mark.parametrize("speed", [1.25, 2, 10, 1e6])
@pytest.mark.parametrize("frame_s", [0.02, 0.5, 30])
def test_faster_audio_is_never_live(speed, frame_s):
    source = Source()
    assert not any(source.send(120, speed, frame_s))
    assert source.arrivals.is_ahead


def test_an_upload_that_is_slowed_to_the_pace_of_speech_is_not_live():
    source = Source()
    assert not any(source.send(30, speed=1e6) + source.send(60, is_held_back=True))


def test_bursts_and_trickles_are_not_live():
    source = Source()
    for _ in range(4):
        assert not any(source.send(5, speed=1e6))
        source.now += 5
    source = Source()
    assert not any(source.send(1, speed=0.2) + source.send(4, speed=1e6))


def test_a_stall_is_made_up_for_but_a_file_after_a_break_is_an_upload():
    source = Source()
    source.send(5)
    source.now += 4
    assert all(source.send(4, speed=1e6) + source.send(20))
    source.now += 60
    assert not any(source.send(30, speed=1e6))


def test_a_publisher_who_resumes_with_a_burst_becomes_live():
    source = Source()
    assert not any(source.send(20, speed=1e6))
    assert source.send(10)[-1]
    assert not source.arrivals.is_ahead


def test_one_large_frame_is_not_overdue():
    source = Source()
    source.send(40, frame_s=4)
    assert source.arrivals.overdue_s(4) == pytest.approx(0)
    assert source.arrivals.overdue_s(6) == pytest.approx(2)


@pytest.mark.parametrize("wait_s", [0.5, 12])
def test_a_speaker_whose_buffer_fills_stays_live(wait_s):
    source = Source()
    source.send(60)
    for _ in range(50):
        source.now += wait_s
        source.arrivals.hold_back()
        assert all(source.send(0.4, speed=1e6))
    assert not source.arrivals.is_ahead


@pytest.mark.parametrize("piece_s", [0.25, 2, 5])
def test_a_speaker_who_sends_pieces_is_live_and_falls_behind_slow_replies(piece_s):
    source = Source()
    assert source.post(16, 0.5 * piece_s, piece_s) == pytest.approx([0] * 16)
    assert source.is_live
    late_s = source.post(11, 3 * piece_s, piece_s)[-1]
    assert late_s == pytest.approx(10 * 2 * piece_s, abs=0.2)
    assert not source.arrivals.is_ahead


@pytest.mark.parametrize("load", [0.1, 0.95, 0.995, 1, 1.05, 8])
@pytest.mark.parametrize("piece_s", [0.25, 2, 5])
def test_a_file_in_pieces_is_never_live_whatever_the_load(piece_s, load):
    source = Source()
    for _ in range(100):
        with source.arrivals.piece():
            source.arrivals.note(piece_s)
            assert not source.is_live
            source.now += load * piece_s
        source.now += 0.01
