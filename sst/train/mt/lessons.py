"""Batches for the translator: prefixes of sentences, judged by the teacher's whole translation."""

import random
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, groupby

import numpy as np
import torch

from sst import languages
from sst.models.t5 import T5Model
from sst.stable.labels import stable_lengths
from sst.stable.units import split_units
from sst.train.loop import Lesson
from sst.train.losses import gate_loss, mark
from sst.train.mt.labelling import Translated
from sst.train.student import Student
from sst.train.teacher import Taught

_PER_SENTENCE = 2
_BATCH = 24
_SORTED_BATCHES = 12  # sentences are sorted by length among this many batches, to save padding
_AHEAD, _BEHIND = 3, 11  # target tokens taught around the place that a prefix has reached
_UNPUNCTUATED_SHARE = 0.15
_PUNCTUATION = re.compile(r"[,.;:!?，。；：！？]+$")


@dataclass(frozen=True)
class _Example:
    sentence: int
    source: list[int]
    closed: bool
    taught: Taught  # up to the last position that is taught
    first: int


def lessons(
    student: Student,
    model: T5Model,
    data: Sequence[Translated],
    pair: tuple[str, str],
    whole_share: float,
    seed: int,
) -> Iterator[Lesson]:
    rng = random.Random(seed)
    order, pool_size = list(range(len(data))), _SORTED_BATCHES * _BATCH // _PER_SENTENCE
    while True:
        rng.shuffle(order)
        for start in range(0, len(order), pool_size):
            pool = [
                _examples(model, index, data[index], pair, whole_share, rng)
                for index in order[start : start + pool_size]
            ]
            pool.sort(key=lambda examples: len(examples[-1].source))
            flat = [example for examples in pool for example in examples]
            batches = [flat[first : first + _BATCH] for first in range(0, len(flat), _BATCH)]
            rng.shuffle(batches)
            for batch in batches:
                yield _lesson(student, model, batch)


def _examples(
    model: T5Model,
    index: int,
    translated: Translated,
    pair: tuple[str, str],
    whole_share: float,
    rng: random.Random,
) -> list[_Example]:
    """Nearby prefixes of one sentence, shortest first."""
    units = split_units(translated.sentence, languages.is_spaced(pair[0]))
    if rng.random() < _UNPUNCTUATED_SHARE:
        units = [_PUNCTUATION.sub("", unit) if rng.random() < 0.7 else unit for unit in units]
    is_whole = rng.random() < whole_share * _PER_SENTENCE
    cuts = [len(units) if is_whole else rng.randint(1, len(units))]
    cuts.insert(0, max(cuts[0] - rng.randint(1, 5), 1))
    whole = model.source_tokens("".join(units), *pair, closed=True)
    task = len(model.source_tokens("", *pair, closed=False))
    examples = []
    for cut in cuts if whole_share < 1 else cuts[-1:]:
        if is_whole and cut == cuts[-1]:
            examples.append(_Example(index, whole, True, translated.taught, 0))
            continue
        # A recogniser commits a word before the punctuation that follows it.
        text = "".join(units[:cut])
        text = _PUNCTUATION.sub("", text) if rng.random() < 0.3 else text
        source = model.source_tokens(text, *pair, closed=False)
        reached = round((len(source) - task) / (len(whole) - task) * len(translated.taught))
        taught = translated.taught[: reached + _AHEAD]
        first = max(min(reached, len(taught)) - _BEHIND, 0)
        examples.append(_Example(index, source, False, taught, first))
    return examples


def _lesson(student: Student, model: T5Model, batch: Sequence[_Example]) -> Lesson:
    network, sources = model.network, [example.source for example in batch]
    tokens = np.full((max(len(example.taught) for example in batch), len(batch)), model.start)
    for column, example in enumerate(batch):
        tokens[1 : len(example.taught), column] = example.taught.tokens[:-1]
    rows = [
        position * len(batch) + column
        for column, example in enumerate(batch)
        for position in range(example.first, len(example.taught))
    ]
    inputs = model.decoder_inputs(tokens, 0, [len(source) for source in sources])
    inputs |= model.empty_caches(len(batch)) | {"rows": np.array(rows)}
    memory = student.run(network.encode, model.encoder_inputs(sources))
    outputs = student.run(network.decode, {**inputs, **memory})
    taught = [example.taught[example.first :] for example in batch]
    marks = mark(student.ops, outputs["probs"], Taught.joined(taught), network.eos)

    sizes = [len(part) for part in taught]
    commit = marks.merit.clone()
    choices = [part.tolist() for part in torch.split(marks.choice, sizes)]
    stable = _stable_counts(batch, choices)
    for start, count in zip(accumulate(sizes, initial=0), stable, strict=False):
        commit[start : start + count] = 1
    is_open = student.ops.tensor(np.repeat([not example.closed for example in batch], sizes))
    losses = gate_loss(student.ops, outputs, commit) * is_open
    state, signs = (outputs[name].detach()[is_open].cpu() for name in ("state", "signs"))
    replay = state.to(torch.bfloat16), signs.half(), commit[is_open].cpu()
    return Lesson(marks.divergence, losses, [replay])


def _stable_counts(batch: Sequence[_Example], choices: Sequence[list[int]]) -> Iterator[int]:
    """How many of each example's taught positions lie in its stable prefix."""
    for _, alike in groupby(zip(batch, choices, strict=True), lambda pair: pair[0].sentence):
        examples, chosen = zip(*alike, strict=True)
        final = examples[-1].taught.tokens
        partials = (final[: e.first] + tail for e, tail in zip(examples, chosen, strict=True))
        for example, length in zip(examples, stable_lengths(partials, final), strict=True):
            yield max(min(length, len(example.taught)) - example.first, 0)
