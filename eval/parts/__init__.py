"""The parts of the benchmark. Each gives rows of scores, and can be run alone."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from eval.parts import (
    cost,
    cues,
    cues_lag,
    load,
    paper,
    quality,
    server,
    speakers,
    terms,
    terms_heard,
    two_way,
)
from eval.parts.ceiling import ceiling
from eval.workbench import Rows, Workbench


class Part(NamedTuple):
    measure: Callable[[Workbench], Rows]  # gives no rows if what it needs is absent
    is_timed: bool = False  # needs the machine to itself
    is_ours: bool = True  # goes stale when the product changes


# The longest first, so that two workers finish together.
PARTS = {
    "three-hours": Part(load.three_hours),
    "librispeech": Part(quality.librispeech),
    "ntrex-de": Part(partial(quality.ntrex, "de")),
    "ntrex-fr": Part(partial(quality.ntrex, "fr")),
    "spoken-ntrex": Part(quality.spoken_ntrex),
    "paper-untuned": Part(paper.untuned),
    "paper-whole": Part(paper.tuned_on_whole_sentences),
    "paper-prefix": Part(paper.tuned_on_stable_prefixes),
    "paper-asr": Part(paper.recognition),
    "speakers": Part(speakers.labels),
    "long-meeting": Part(speakers.long_meeting),
    "whisper-small": Part(quality.larger_recogniser),
    "ceiling": Part(ceiling, is_ours=False),
    "aishell": Part(quality.aishell),
    "fleurs": Part(quality.fleurs),
    "noise": Part(quality.noise),
    "terms": Part(terms.terms),
    "terms-heard": Part(terms_heard.terms_heard),
    "two-way": Part(two_way.two_way),
    "cues-lag": Part(cues_lag.cues_lag),
    "cues": Part(cues.cues),
    "cost": Part(cost.cost, is_timed=True),
    "stages": Part(cost.stages, is_timed=True),
    "start-up": Part(cost.start_up, is_timed=True),
    "sessions": Part(load.sessions, is_timed=True),
    "load-wer": Part(load.recognition, is_timed=True),
    "load-bleu": Part(load.translation, is_timed=True),
    "viewers": Part(load.viewers, is_timed=True),
    "server": Part(server.server, is_timed=True),
    "peer": Part(server.peer, is_timed=True, is_ours=False),
}
