"""Recognition of one stretch of speech: small steps over a window that rolls."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np

from sst.audio import SAMPLE_RATE, Samples
from sst.config import AsrSettings
from sst.runtime.calls import Calls
from sst.stable.decoder import AnyDecoder
from sst.stable.rule import Draft
from sst.stable.steering import SteeredPrefix, bias_for
from sst.stable.vocabulary import Vocabulary

D = TypeVar("D", bound=AnyDecoder)
Phrases = Callable[[str], Sequence[str]]  # the terms to expect just now, in a language

_OFFLINE_ROLLBACK = 5  # tokens withheld where a full window cuts into speech
_EASE_PER_S = 1.5
_CLEAR_MARGIN = 0.5


@dataclass(frozen=True)
class Word:
    """A unit with any punctuation after it, or that punctuation alone if it came later."""

    text: str
    start_s: float
    end_s: float
    lang: str | None = None  # where a session has more than one


class SpeechPrefix(SteeredPrefix):
    """Its input may be noise, so its text never begins with doubtful tokens."""

    suspects_noise = False  # if so, the gate alone may not begin the text
    _phrases: Sequence[str] = ()

    def expect(self, phrases: Sequence[str]) -> None:
        """Prefer the rare words of these wherever the model finds them plausible."""
        if phrases is not self._phrases:
            self._phrases = phrases
            self.guide = bias_for(self.vocabulary, tuple(phrases)) if phrases else None

    def _commit(self, draft: Draft, count: int) -> list[int]:
        gate_believes = not self.suspects_noise and sum(draft.deltas[:count]) >= 0
        decoder_believes = sum(draft.margins[:count]) >= _CLEAR_MARGIN * count
        return super()._commit(
            draft, count if self.tokens or gate_believes or decoder_believes else 0
        )


class Recognition(ABC):
    """What a session asks of a recogniser."""

    spoken_until_s: float  # the end of the last committed word
    language: str

    @property
    @abstractmethod
    def tail(self) -> str: ...

    @property
    @abstractmethod
    def is_due(self) -> bool: ...

    @abstractmethod
    def expect(self, phrases: Phrases) -> None:
        """Before any audio: what to favour where it is in doubt."""

    @abstractmethod
    def continue_after(self, words: Sequence[Word]) -> None:
        """Before any audio, which will begin with `words`. They are not committed again."""

    def breathe(self, silence: int) -> None:  # noqa: B027
        """The next samples are speech, after that many without."""

    @abstractmethod
    def add(self, samples: Samples) -> None: ...

    @abstractmethod
    def step(self) -> Calls[list[Word]]: ...

    @abstractmethod
    def flush(self) -> Calls[list[Word]]:
        """The speech is over: commit all that is left."""


class WindowedRecognition(Recognition, Generic[D]):
    """The loop. A model supplies its decoder, its budget, its words' times and its window's cut."""

    _closing_silence: int  # samples that tell the model that the speech is over
    _most_ease = float("inf")
    _looks_ahead = True  # decodes past the first doubtful token

    def __init__(
        self, vocabulary: Vocabulary, settings: AsrSettings, origin: int, first_due: int
    ) -> None:
        """`origin` is the place of the first sample on the session's clock."""
        if settings.policy == "offline":
            settings = settings.model_copy(update={"rollback": _OFFLINE_ROLLBACK})
        self._settings = settings
        self._step = settings.step_ms * SAMPLE_RATE // 1000
        self._write_in(vocabulary)
        self._origin = origin
        self._audio: list[Samples] = []
        self._length = 0
        self._due = first_due  # the window's length at the next step
        self._stalled_steps = 0
        self._unwanted = 0  # the next samples, whose words are known
        self._phrases: Phrases = lambda language: ()
        self.spoken_until_s = origin / SAMPLE_RATE

    @property
    def tail(self) -> str:
        return self._vocabulary.text(self._prefix.tentative)

    @property
    def is_due(self) -> bool:
        return self._length >= self._due

    def expect(self, phrases: Phrases) -> None:
        self._phrases = phrases

    def continue_after(self, words: Sequence[Word]) -> None:
        """For a model that cannot be told where they end: begin at the estimate."""
        self.spoken_until_s = words[-1].end_s
        self._unwanted = max(round(self.spoken_until_s * SAMPLE_RATE) - self._origin, 0)
        self._origin += self._unwanted

    def add(self, samples: Samples) -> None:
        samples, self._unwanted = samples[self._unwanted :], max(self._unwanted - len(samples), 0)
        self._audio.append(samples)
        self._length += len(samples)

    def step(self) -> Calls[list[Word]]:
        decoder = yield from self._hear(is_last=False)
        self._favour(self._phrases(self.language))
        ease = min(self._stalled_steps * self._step / SAMPLE_RATE * _EASE_PER_S, self._most_ease)
        tokens = yield from self._prefix.advance(
            decoder,
            self._budget(is_last=False),
            ease,
            look_ahead=self._looks_ahead,
            trust_punctuation=self._settings.trust_punctuation,
        )
        self._stalled_steps = 0 if tokens or not self._prefix.tentative else self._stalled_steps + 1
        words = self._words(tokens, decoder)
        return words + (yield from self._move_on(decoder))

    def flush(self) -> Calls[list[Word]]:
        end_s = (self._origin + self._length) / SAMPLE_RATE
        self.add(np.zeros(self._closing_silence, np.float32))
        words = yield from self._finish((yield from self._hear(is_last=True)))
        return [Word(w.text, min(w.start_s, end_s), min(w.end_s, end_s)) for w in words]

    def _write_in(self, vocabulary: Vocabulary) -> None:
        """Begin the window's text afresh."""
        self._vocabulary = vocabulary
        self._prefix = SpeechPrefix(vocabulary, self._settings)

    def _favour(self, phrases: Sequence[str]) -> None:
        self._prefix.expect(phrases)

    def _finish(self, decoder: D) -> Calls[list[Word]]:
        self._favour(self._phrases(self.language))
        tokens = yield from self._prefix.flush(decoder, self._budget(is_last=True))
        return self._words(tokens, decoder)

    def _window(self) -> Samples:
        self._audio = [np.concatenate(self._audio)]
        return self._audio[0]

    def _drop(self, samples: int, tokens: int) -> None:
        """The start of the window, audio and text together."""
        self._prefix.forget(tokens)
        self._audio = [self._window()[samples:]]
        self._origin += samples
        self._length -= samples

    @abstractmethod
    def _hear(self, is_last: bool) -> Calls[D]:
        """A decoder for the window."""

    @abstractmethod
    def _budget(self, is_last: bool) -> int:
        """The most tokens that the window's text may have after this step."""

    @abstractmethod
    def _words(self, tokens: list[int], decoder: D) -> list[Word]:
        """Of the tokens that were just committed. It moves `spoken_until_s`."""

    @abstractmethod
    def _move_on(self, decoder: D) -> Calls[list[Word]]:
        """Roll a full window, and set `_due`. Gives the words that this forced out."""
