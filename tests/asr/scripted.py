"""A stand-in for the model that knows what was said, so that the loop's own faults show."""

from typing import NamedTuple

import numpy as np

from sst.stable.decoder import Prediction

RATE = 16000
_LOWEST, _APART = 0.2, 0.001


def utter(durations_s):
    """Word n is a steady level of its own. Gives the samples, and each word's start and end."""
    parts, times, now = [], [], 0.0
    for number, (spoken_s, pause_s) in enumerate(durations_s):
        level = _LOWEST + number * _APART
        parts += [np.full(round(spoken_s * RATE), level), np.zeros(round(pause_s * RATE))]
        times.append((now, now + spoken_s))
        now += spoken_s + pause_s
    return np.concatenate(parts).astype(np.float32), times


class Heard(NamedTuple):
    seconds: float
    first: int  # the first word in the window
    stop: int  # the first that has not ended

    @classmethod
    def of(cls, samples):
        levels = samples[::-160][::-1]
        numbers = np.round((levels[levels > 0] - _LOWEST) / _APART).astype(int).tolist() or [0]
        return cls(len(samples) / RATE, numbers[0], numbers[-1] + int(levels[-1] == 0))


class Scripted:
    """Backend, listener and decoder. `answer(heard, text)` gives the tokens that follow."""

    description = ""

    def __init__(self, tokens, answer):
        self._tokens, self._answer = tokens, answer
        self._ids = {spelling: token for token, spelling in enumerate(tokens.spellings)}
        self.contexts, self.windows, self.asked = [], [], []

    def listen(self, context):
        self.contexts.append(context)
        return self

    def hear(self, samples):
        self.windows.append(Heard.of(samples))
        return self

    def predict(self, tokens, guess):
        yield from ()
        self.asked.append((self.windows[-1], self._tokens.text(tokens)))
        turns = ([*tokens, *guess[:count]] for count in range(len(guess) + 1))
        nexts = (self._next(turn) for turn in turns)
        return [Prediction.among({token: 0.9}, len(self._tokens.spellings)) for token in nexts]

    def _next(self, turn):
        spelt = (self._tokens.spellings[token] or b"<asr_text>" for token in turn)
        rest = self._answer(self.windows[-1], b"".join(spelt))
        if rest.startswith(b"<asr_text>"):
            return self._tokens.header(None)[-1]
        starts = (rest[:length] for length in range(min(len(rest), 10), 0, -1))
        return next((self._ids[x] for x in starts if x in self._ids), self._tokens.eos[0])


def reciting(turn):
    """It writes `turn`, or `turn(seconds)`, whatever it hears."""

    def answer(heard, written):
        whole = (turn(heard.seconds) if callable(turn) else turn).encode()
        return whole[len(written) :] if whole.startswith(written) else b""

    return answer


def transcribing(words, wait=""):
    """It goes on from the forced text to the last word that has ended, then writes `wait`."""

    def answer(heard, written):
        _, first, stop = heard
        text, said = written.partition(b"<asr_text>")[2], "".join(words[:stop]).encode()
        if not text:
            return "".join(words[first:stop]).lstrip().encode() + wait.encode()
        place = said.find(text, max(len("".join(words[: max(first - 8, 0)]).encode()), 0))
        return said[place + len(text) :] + wait.encode() if place >= 0 else b""

    return answer
