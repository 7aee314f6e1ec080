"""A session whose live audio has been kept waiting."""

import jiwer
import numpy as np

import sst
from sst.audio import SAMPLE_RATE

PIECE = SAMPLE_RATE // 10


def fed(session, audio, overdue_s):
    pieces = (audio[start : start + PIECE] for start in range(0, len(audio), PIECE))
    return [event for piece in pieces for event in session.feed(piece, overdue_s)]


def steps(events, kind):
    return sorted({event.audio_s for event in events if isinstance(event, kind)})


def test_it_takes_larger_steps_through_a_roll_and_then_small_ones_again(
    pipeline, speak, talk, said, text_of, check_contract
):
    unbroken = (
        "The old farmer opened the little window in the morning and my brother carried the heavy "
        "table into the garden after dinner and a young doctor found another letter before the "
        "party and the captain painted a yellow basket last winter and her mother remembered the "
        "teacher on Sunday."
    )
    audio = speak(unbroken, pause_s=0)
    assert len(audio) > 14 * SAMPLE_RATE
    session = pipeline.session()
    hurried = fed(session, audio, overdue_s=3)
    assert session.is_behind
    calm = fed(session, np.concatenate([np.zeros(5 * SAMPLE_RATE, np.float32), talk]), overdue_s=0)
    assert not session.is_behind
    events = hurried + calm + session.finish()

    check_contract(events)
    assert [event.code for event in events if event.type == "warning"] == ["behind"]
    for kind in (sst.Source, sst.Target):
        assert np.diff(steps(hurried, kind)[1:]).min() > 1.5
    assert np.diff(steps(calm, sst.Source)).min() < 0.7
    assert np.diff(steps(calm, sst.Target)).min() < 1.0  # a translator need not write at each step
    plain = jiwer.Compose([jiwer.ToLowerCase(), jiwer.RemovePunctuation()])
    assert jiwer.wer(plain(f"{unbroken} {said}"), plain(text_of(events))) <= 0.08


def test_each_episode_is_announced_once_and_a_hiccup_is_none(pipeline):
    session = pipeline.session()
    session.start()

    def warnings(seconds, overdue_s):
        silence = np.zeros(round(seconds * SAMPLE_RATE), np.float32)
        return [event.code for event in fed(session, silence, overdue_s)]

    assert warnings(0.3, 2) + warnings(1, 0.8) == []
    assert warnings(1, 2) + warnings(3, 0) + warnings(1, 2) == ["behind"]
    assert warnings(5, 0) + warnings(1, 2) == ["behind"]
