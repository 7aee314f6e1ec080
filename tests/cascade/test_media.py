"""`Pipeline.run` on awkward recordings."""

import numpy as np
import pytest

from tests.audio.media import timecode, write_media


@pytest.fixture(scope="module")
def speech(speak):
    return speak("The weather is very nice today.")


def text(events):
    return "".join(event.text for event in events if event.type == "source")


def test_it_follows_the_clock_and_warns_of_gaps_and_channels(pipeline, speech, tmp_path):
    audio = np.pad(speech, (16_000, 8_000))
    tracks = {"ger": [0 * audio], "eng": [timecode(len(audio)), audio]}
    path = write_media(tmp_path / "a.mkv", tracks, 5, lambda time: 0.2 <= time < 0.6)
    events = list(pipeline.run(path, channel=2))
    assert "weather" in text(events)
    assert next(e for e in events if e.type == "source").start_s == pytest.approx(6, abs=0.4)
    events = list(pipeline.run(path))
    assert [e.code for e in events if e.type == "warning"] == ["gap", "channels"]
    assert [e.id for e in events] == list(range(1, len(events) + 1))


@pytest.mark.parametrize(("gain", "offset"), [(0.02, 0.2), (32768, 0)])
def test_samples_with_an_offset_or_a_wrong_scale_give_the_words(pipeline, speech, gain, offset):
    assert "weather is very nice" in text(pipeline.run(gain * speech + offset))
