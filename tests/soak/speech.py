"""Endless speech whose words are known."""

import random
from functools import cache

import numpy as np

from sst.audio import SAMPLE_RATE
from sst.audio.synthesis import speak

# Plain words, which the recogniser gets right unless a fault makes it slip.
SENTENCES = (
    "The teacher opened the little window before dinner.",
    "My brother takes the early train to work.",
    "A young doctor found another letter in the garden.",
    "We want to talk about the future of our city.",
    "Many people still cannot find a place to live.",
    "Her mother painted the heavy table last winter.",
    "The weather is very nice in the mountains.",
    "They built new schools and a large hospital near the river.",
    "Please remember to bring your books on Sunday morning.",
    "Our company sells fresh bread and coffee at the station.",
    "The children were playing football behind the old church.",
    "Nobody knows why the captain left the ship so quickly.",
)
PAUSES_S = (0.1, 0.3, 0.3, 1.4)  # only the last ends a stretch of speech


@cache
def recording(sentence):
    return (speak(sentence, pause_s=0) * 32767).astype("<i2").tobytes()


class Speech:
    def __init__(self, seed):
        self._chance = random.Random(seed)
        self.sentences, self.pcm = [], bytearray()

    @property
    def samples(self):
        return len(self.pcm) // 2

    def extend_to(self, size):
        while len(self.pcm) < size:
            # A sentence that came again soon would hide one that was doubled.
            sentence = self._chance.choice([x for x in SENTENCES if x not in self.sentences[-6:]])
            pause = np.zeros(round(self._chance.choice(PAUSES_S) * SAMPLE_RATE), "<i2")
            self.sentences.append(sentence)
            self.pcm += recording(sentence) + pause.tobytes()
