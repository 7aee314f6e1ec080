"""Damaged media. Our own code reads its headers and its last bytes, and FFmpeg the rest."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.audio.test_decode import READERS, media  # noqa: F401 (a fixture)
from tests.fuzz.effort import fuzzed
from tests.fuzz.outcomes import taken_or_refused

NAMES = ["a.wav", "float.wav", "a.flac", "a.mp3", "a.aac", "a.ogg", "a.webm", "a.m4a"]
NUMBERS = [bytes(4), b"\xff" * 4, b"\x7f\xff\xff\xff", b"\1\0\0\0", b"\0\0\0\1", b"\0\0"]

places = st.integers(0, 60) | st.integers(-1_000, 1_000)
pieces = st.sampled_from(NUMBERS) | st.binary(min_size=1, max_size=4)


@pytest.mark.parametrize("name", [*NAMES, "index-last.m4a"])
@fuzzed(15)
@given(
    changes=st.lists(st.tuples(places, pieces), min_size=1, max_size=4),
    length=st.none() | st.integers(0, 200) | st.integers(0, 40_000),
    reader=st.sampled_from(list(READERS)),
)
def test_damage_gives_samples_or_an_input_error(media, tmp_path, name, changes, length, reader):  # noqa: F811
    data = bytearray(media(name).read_bytes())
    for place, piece in changes:
        start = place % len(data)
        data[start : start + len(piece)] = piece
    (path := tmp_path / name).write_bytes(data[:length])
    with taken_or_refused():
        assert all(np.isfinite(chunk).all() for chunk in READERS[reader](path))
