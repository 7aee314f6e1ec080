"""A publisher's samples on the session's clock."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from sst.audio.resample import PcmDecoder
from sst.server.ingest.samples import SampleClock, pcm
from sst.server.store.base import Position

NOISE = np.random.default_rng(0).bytes(6_000)


@given(
    rate=st.sampled_from([8_000, 16_000, 44_100]),
    bodies=st.lists(st.tuples(st.integers(1, 2_000), st.none() | st.integers(0, 900))),
)
def test_any_cuts_and_overlaps_give_the_same_samples(rate, bodies):
    clock = SampleClock(Position())
    samples, sent = [], 0
    for size, rewind in [*bodies, (len(NOISE), None)]:
        offset = None if rewind is None else max(0, sent // 2 - rewind)
        start, sent = sent if offset is None else 2 * offset, min(len(NOISE), sent + size)
        owed, lost = clock.begin(pcm(rate), offset)
        assert lost == 0
        samples += [owed, clock.take(NOISE[start:sent])]
    whole = PcmDecoder(rate)
    expected = np.concatenate([whole.feed(NOISE), whole.flush()])
    assert np.array_equal(np.concatenate([*samples, clock.flush()]), expected)
    assert clock.position(clock.samples).ack == len(NOISE) // 2


def test_acks_follow_a_change_of_rate():
    clock = SampleClock(Position())
    for rate in (48_000, 8_000):
        clock.begin(pcm(rate), None)
        clock.take(bytes(2 * rate))
    assert clock.position(8_000).ack == 24_000
    assert clock.position(24_000).ack == 48_000 + 4_000


def test_audio_that_a_restart_lost_is_a_gap_unless_it_is_sent_again():
    saved = Position(ack=48_000, settled=16_000, received=96_000, rate=48_000)
    assert SampleClock(saved).begin(pcm(48_000), None)[1] == 16_000
    assert SampleClock(saved).begin(pcm(48_000), 48_000)[1] == 0
