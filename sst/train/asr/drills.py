"""Synthetic English for what recordings seldom hold: digits, counting, lone words, slow reading."""

import random
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sst.audio import SAMPLE_RATE
from sst.audio.synthesis import VOICES, speak
from sst.train.asr.clips import Clip
from sst.train.loop import progress

_LONE_WORDS = (
    "One Two Three Four Five Six Seven Eight Nine Ten Twelve Yes No Okay Right Sure Yeah Yep "
    "Thanks Sorry Hello Stop Next Good Fine Please Wait Exactly Maybe Now Here Bye Great True Never"
)
_SILENCE = np.zeros(SAMPLE_RATE // 4, np.float32)


def drills(count: int, sentences: Sequence[str], seed: int) -> list[Clip]:
    """`sentences` are read slowly, a few words at a time. They need capitals and punctuation."""
    rng, clips = random.Random(seed), []
    for _ in progress(range(count), "speaking"):
        phrases, text = _script(sentences, rng)
        voice = rng.choice(VOICES)
        spoken = [speak(phrase, voice, rng.uniform(0.3, 0.8)) for phrase in phrases]
        clip = Clip.of(np.concatenate([_SILENCE, *spoken]), "en", text, voice)
        clips.append(replace(clip, is_scripted=True))
    return clips


def _script(sentences: Sequence[str], rng: random.Random) -> tuple[list[str], str]:
    """The phrases to speak, with a pause after each, and how Whisper should write them."""
    kind = rng.random()
    if kind < 0.3:
        text = f"{rng.choice(_LONE_WORDS.split())}."
        return [text], text
    if kind < 0.45:
        digits = _digits(rng)
        return [" ".join(digits)], "".join(digits)
    if kind < 0.55:
        text = ", ".join(_digits(rng)) + "."
        return [text], text
    if kind < 0.62 or not sentences:
        first = rng.choice([1, rng.randrange(5, 20), rng.randrange(20, 90)])
        text = ", ".join(map(str, range(first, first + rng.randint(5, 10)))) + "."
        return [text], text
    text = rng.choice(sentences)
    words, phrases = text.split(), []
    while words:
        count = rng.randint(2, 4)
        phrases.append(" ".join(words[:count]))
        del words[:count]
    return phrases, text


def _digits(rng: random.Random) -> list[str]:
    """A code in which digits often repeat."""
    digits: list[str] = []
    while len(digits) < rng.randint(5, 12):
        digits += rng.choice("123456789") * rng.choice([1, 1, 2, 2, 3, 6])
    return digits
