"""Training of a T5 adapter, from plain source text.

The teacher translates each whole sentence. The student sees prefixes of it, and learns the
teacher's tokens, while its gate learns which of them a longer prefix would not change.
"""

import random
import re
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from itertools import accumulate, groupby
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from sst import languages
from sst.errors import ModelError
from sst.models.t5 import FOCUS_EDGES, T5Model
from sst.runtime.torch_ops import TorchOps, is_bfloat16_fast
from sst.stable.rule import stable_lengths
from sst.stable.vocabulary import split_units
from sst.train.loop import Job, Losses, MtRecipe, fit, progress
from sst.train.sentences import choose_sentences, count_sentences, set_aside
from sst.train.student import Student, gate_loss, mark
from sst.train.teacher import Record, TopK, cached, teach

_ADAPTED = r"Attention\.[qkvo]$|\.w[io]$"
_LEARNING_RATE = 0.008


def train_translator(texts: Sequence[Path], recipe: MtRecipe, job: Job) -> None:
    pair = recipe.source, recipe.target
    sentences = choose_sentences(texts, recipe.source, recipe.sentences, recipe.seed)
    model, teacher = T5Model(recipe.model), T5Model(recipe.teacher)
    if model.spellings != teacher.spellings:
        raise ModelError(f"the teacher {recipe.teacher} has other tokens than {recipe.model}")
    data = set_aside(translate_all(teacher, sentences, pair, job.cache, job.device), recipe)

    student, network = Student(model.checkpoint, job.device, recipe.seed), model.network
    student.add_lora(_ADAPTED, recipe.rank, _LEARNING_RATE)
    student.add_gate("decoder.final_layer_norm", network.layers * network.heads * len(FOCUS_EDGES))
    batches = partial(_batches, student, model, pair, recipe.whole_share)
    card = recipe.card(job, count_sentences(*data))
    fit(student, batches, data, recipe, job, card, refit_gate=partial(_refit_gate, student))
    if recipe.whole_share >= 1:  # whole sentences teach no waiting, so the gate has learnt nothing
        student.adapter(card).without_gate().save(job.out)


_LABEL_BATCH = 64


@dataclass(frozen=True)
class TranslatedSentence:
    sentence: str
    taught: TopK


def translate_all(
    teacher: T5Model, sentences: Sequence[str], pair: tuple[str, str], cache: Path, device: str
) -> list[TranslatedSentence]:
    ops = TorchOps(teacher.checkpoint, device, is_bfloat16_fast(device))
    tokens = {sentence: teacher.source_tokens(sentence, *pair, True) for sentence in sentences}
    ordered = sorted(tokens, key=lambda sentence: len(tokens[sentence]))
    translated = []
    for start in progress(range(0, len(ordered), _LABEL_BATCH), "labelling"):
        batch = ordered[start : start + _LABEL_BATCH]
        label = partial(_translate, teacher, ops, [tokens[sentence] for sentence in batch])
        records = cached(cache, (teacher.checkpoint.name, pair, batch), label)
        translated += [
            TranslatedSentence(batch[row], TopK(**record)) for row, record in records.items()
        ]
    return translated


def _translate(teacher: T5Model, ops: TorchOps, sources: list[list[int]]) -> dict[int, Record]:
    lengths = [len(source) for source in sources]
    caches = ops.run(teacher.network.encode, teacher.encoder_inputs(sources))
    caches |= teacher.empty_caches(len(sources))
    rows = teach(
        ops,
        teacher.network.decode,
        partial(teacher.decoder_inputs, lengths=lengths),
        {name: ops.tensor(cache) for name, cache in caches.items()},
        [[teacher.start]] * len(sources),
        teacher.network.eos,
        limit=round(1.4 * max(lengths)) + 2,
    )
    return {row: asdict(taught) for row, taught in enumerate(rows) if taught}


_PER_SENTENCE = 2
_BATCH = 24
_SORTED_BATCHES = 12  # sentences are sorted by length among this many batches, to save padding
_AHEAD, _BEHIND = 3, 11  # target tokens taught around the place that a prefix has reached
_UNPUNCTUATED_SHARE = 0.15
_PUNCTUATION = re.compile(r"[,.;:!?，。；：！？]+$")


@dataclass(frozen=True)
class _PrefixExample:
    sentence: int
    source: list[int]
    closed: bool
    taught: TopK  # up to the last position that is taught
    first: int


def _batches(
    student: Student,
    model: T5Model,
    pair: tuple[str, str],
    whole_share: float,
    data: Sequence[TranslatedSentence],
    seed: int,
) -> Iterator[Losses]:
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
                yield _batch_losses(student, model, batch)


def _examples(
    model: T5Model,
    index: int,
    translated: TranslatedSentence,
    pair: tuple[str, str],
    whole_share: float,
    rng: random.Random,
) -> list[_PrefixExample]:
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
            examples.append(_PrefixExample(index, whole, True, translated.taught, 0))
            continue
        # A recogniser commits a word before the punctuation that follows it.
        text = "".join(units[:cut])
        text = _PUNCTUATION.sub("", text) if rng.random() < 0.3 else text
        source = model.source_tokens(text, *pair, closed=False)
        reached = round((len(source) - task) / (len(whole) - task) * len(translated.taught))
        taught = translated.taught[: reached + _AHEAD]
        first = max(min(reached, len(taught)) - _BEHIND, 0)
        examples.append(_PrefixExample(index, source, False, taught, first))
    return examples


def _batch_losses(student: Student, model: T5Model, batch: Sequence[_PrefixExample]) -> Losses:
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
    marks = mark(student.ops, outputs["probs"], TopK.joined(taught), network.eos)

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
    return Losses(marks.divergence, losses, [replay])


def _stable_counts(batch: Sequence[_PrefixExample], choices: Sequence[list[int]]) -> Iterator[int]:
    """How many of each example's taught positions lie in its stable prefix."""
    for _, alike in groupby(zip(batch, choices, strict=True), lambda pair: pair[0].sentence):
        examples, chosen = zip(*alike, strict=True)
        final = examples[-1].taught.tokens
        partials = (final[: e.first] + tail for e, tail in zip(examples, chosen, strict=True))
        for example, length in zip(examples, stable_lengths(partials, final), strict=True):
            yield max(min(length, len(example.taught)) - example.first, 0)


_GATE_EPOCHS, _GATE_BATCH, _GATE_DECAY = 6, 256, 0.1


def _refit_gate(student: Student, replay: Sequence[tuple[Tensor, Tensor, Tensor]]) -> None:
    """Fit the gate once more, on shuffled examples from the end of training."""
    if not replay:
        return
    state, signs, labels = (
        torch.cat(parts).to(student.ops.device) for parts in zip(*replay, strict=True)
    )
    names = [name for name in student.learned if name.startswith("gate.")]
    groups = [{"params": [student.learned[name]], "lr": student.rates[name]} for name in names]
    optimiser = torch.optim.AdamW(groups, weight_decay=_GATE_DECAY)
    shuffle = torch.Generator().manual_seed(0)
    orders = (torch.randperm(len(labels), generator=shuffle) for _ in range(_GATE_EPOCHS))
    batches = [rows for order in orders for rows in torch.split(order, _GATE_BATCH)]
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1.0, 0.0, len(batches))
    for rows in batches:
        outputs = {"state": state[rows].float(), "signs": signs[rows].float()}
        torch.autograd.backward(gate_loss(student.ops, outputs, labels[rows]).mean())
        optimiser.step()
        optimiser.zero_grad()
        schedule.step()
