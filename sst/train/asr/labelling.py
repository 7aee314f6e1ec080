"""The teacher's transcript of each clip, with the time of each token by its own alignment."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from difflib import SequenceMatcher
from functools import partial
from hashlib import sha256
from pathlib import Path

import numpy as np

from sst import languages
from sst.asr.timing import token_spans
from sst.models.mel import log_mel, normalise
from sst.models.whisper import PADDED_FRAMES, WhisperModel
from sst.runtime.ops import Array
from sst.runtime.torch_ops import TorchOps, is_bfloat16_fast
from sst.stable.units import split_units
from sst.train.asr.clips import Clip
from sst.train.cache import Record, cached
from sst.train.progress import progress
from sst.train.teacher import Taught, teach

_BATCH = 12
_TOKENS_PER_CLIP = 150
_LEAST_AGREEMENT = 0.7  # with a transcript; below it the teacher skipped or invented speech
# Earlier "text" that sets the script and the punctuation, where Whisper wavers without it.
_STYLES = {"zh": "下面这段话是普通话，请用简体字记录。"}


@dataclass(frozen=True)
class Transcribed:
    clip: Clip
    taught: Taught
    spans: Array  # first and last frame of each token


def transcribe_all(
    teacher: WhisperModel, clips: Sequence[Clip], cache: Path, device: str
) -> list[Transcribed]:
    ops = TorchOps(teacher.checkpoint, device, is_bfloat16_fast(device))
    batches = []
    for language in sorted({clip.language for clip in clips}):
        alike = [clip for clip in clips if clip.language == language]
        batches += [alike[start : start + _BATCH] for start in range(0, len(alike), _BATCH)]
    transcribed = []
    for batch in progress(batches, "labelling"):
        key = teacher.checkpoint.name, [(c.language, sha256(c.pcm.data).digest()) for c in batch]
        for row, record in cached(cache, key, partial(_transcribe, teacher, ops, batch)).items():
            taught = Taught(record["candidates"], record["probs"])
            if agrees(teacher.vocabulary(batch[row].language).text(taught.tokens), batch[row]):
                transcribed.append(Transcribed(batch[row], taught, record["spans"]))
    return transcribed


def encode_padded(model: WhisperModel, ops: TorchOps, clip: Clip) -> dict[str, Array]:
    """Every cache of the encoder, for a clip padded to 30 s as Whisper expects."""
    mel = log_mel(clip.samples(), 0, PADDED_FRAMES, model.bands)
    inputs = model.encoder_inputs([normalise(mel, mel.max())], 0)
    return ops.run(model.network.encode, inputs | model.empty_caches(model.network.audio_caches, 1))


def _transcribe(teacher: WhisperModel, ops: TorchOps, clips: Sequence[Clip]) -> dict[int, Record]:
    network, language = teacher.network, clips[0].language
    memories: dict[str, list[Array]] = {name: [] for name in network.memories}
    for clip in clips:
        encoded = encode_padded(teacher, ops, clip)
        for name, rows in memories.items():
            rows.append(encoded[name])
    caches = {name: np.concatenate(rows, 1) for name, rows in memories.items()}
    caches |= teacher.empty_caches(network.text_caches, len(clips))
    attention: list[Array] = []
    outputs = teach(
        ops,
        network.decode,
        partial(teacher.decoder_inputs, frames=PADDED_FRAMES),
        {name: ops.tensor(cache) for name, cache in caches.items()},
        [_style(teacher, language) + teacher.prompt(language)] * len(clips),
        network.eos,
        _TOKENS_PER_CLIP,
        lambda step: attention.append(
            teacher.alignment({n: x.cpu().numpy() for n, x in step.items() if "attention" in n})
        ),
    )
    by_clip = np.stack([step[:, -1] for step in attention], 1)
    return {
        row: asdict(taught) | {"spans": token_spans(by_clip[row, : len(taught), : clip.frames])}
        for row, (clip, taught) in enumerate(zip(clips, outputs, strict=True))
        if taught
    }


def _style(teacher: WhisperModel, language: str) -> list[int]:
    if language not in _STYLES:
        return []
    text = teacher.tokenizer.encode(_STYLES[language], add_special_tokens=False).ids
    return [teacher.checkpoint.generation["prev_sot_token_id"], *text]


def agrees(text: str, clip: Clip) -> bool:
    if not clip.text:
        return bool(text)
    heard, written = (
        [
            letters
            for unit in split_units(version.lower(), languages.is_spaced(clip.language))
            if (letters := "".join(filter(str.isalnum, unit)))
        ]
        for version in (text, clip.text)
    )
    return SequenceMatcher(None, heard, written, autojunk=False).ratio() >= _LEAST_AGREEMENT
