"""What is asked of a server, whichever kind it is."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol


@dataclass(frozen=True)
class Speech:
    """The prompt of a Qwen3-ASR, as `qwen3_asr.jinja` lays it out."""

    context: str
    wav: str  # in base64
    prefix: str  # of the assistant's turn


@dataclass(frozen=True)
class Question:
    """A greedy run on from a prompt."""

    prompt: Sequence[int] | Speech
    most: int  # tokens
    ends: Sequence[int]
    extra_s: float = 0  # on top of the time-out


class Place(NamedTuple):
    token: int
    likeliest: Mapping[int, float]  # probabilities before any penalty, at temperature 1


class Dialect(Protocol):
    title: str

    def tokenize(self, text: str) -> list[int]: ...

    def run(self, question: Question) -> list[Place]:
        """At least the first place of the run."""
