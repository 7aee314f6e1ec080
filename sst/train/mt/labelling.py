"""The teacher's translation of each whole sentence."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path

from sst.models.t5 import T5Model
from sst.runtime.torch_ops import TorchOps, is_bfloat16_fast
from sst.train.cache import Record, cached
from sst.train.progress import progress
from sst.train.teacher import Taught, teach

_BATCH = 64


@dataclass(frozen=True)
class Translated:
    sentence: str
    taught: Taught


def translate_all(
    teacher: T5Model, sentences: Sequence[str], pair: tuple[str, str], cache: Path, device: str
) -> list[Translated]:
    ops = TorchOps(teacher.checkpoint, device, is_bfloat16_fast(device))
    tokens = {sentence: teacher.source_tokens(sentence, *pair, True) for sentence in sentences}
    ordered = sorted(tokens, key=lambda sentence: len(tokens[sentence]))
    translated = []
    for start in progress(range(0, len(ordered), _BATCH), "labelling"):
        batch = ordered[start : start + _BATCH]
        label = partial(_translate, teacher, ops, [tokens[sentence] for sentence in batch])
        records = cached(cache, (teacher.checkpoint.name, pair, batch), label)
        translated += [Translated(batch[row], Taught(**record)) for row, record in records.items()]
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
