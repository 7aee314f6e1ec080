"""A converted model and its tokens, shared by all the pairs of languages that it serves."""

import json
import os
import re
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from ctranslate2 import Translator
from sentencepiece import SentencePieceProcessor
from tokenizers import Tokenizer

from sst.errors import ModelError
from sst.models.hub import config_of, fetch_model
from sst.mt.ct2.cache import converted
from sst.stable.decoder import Prediction, Run
from sst.stable.spelling import spell_piece
from sst.stable.units import Vocabulary

_END, _UNKNOWN = "</s>", "<unk>"
_SPECIAL = re.compile(r"</?s>|<(pad|unk|extra_id_\d+)>|>>\w+<<|__[a-z]{2,3}__|madeupword\d+")
_SOURCE_SPLITTERS = ("source.spm", "sentencepiece.bpe.model", "spiece.model")
_POSITIONS = 512  # T5 has no table of them, and was trained on this many
_MOST_CALLS = 8  # at once


class Job(NamedTuple):
    source: Sequence[str]
    prefix: Sequence[str]
    most: int  # places after the prefix


class Ct2Model:
    def __init__(self, name: str, threads: int) -> None:
        self.name, self.folder = name, fetch_model(name)
        self.positions: int = config_of(name).get("max_position_embeddings", _POSITIONS)
        self._split = _splitter(name, self.folder)
        path = converted(name, self.folder)
        calls = min(max((os.cpu_count() or 1) // threads, 1), _MOST_CALLS)
        try:
            self.pieces: list[str] = json.loads((path / "shared_vocabulary.json").read_bytes())
            self._translator = Translator(str(path), intra_threads=threads, inter_threads=calls)
        except (OSError, ValueError, RuntimeError) as error:
            raise ModelError(f"cannot load {name} from {path} ({error}). Delete that") from None
        self._ids = {piece: index for index, piece in enumerate(self.pieces)}

    def vocabulary(self, spaced: bool) -> Vocabulary:
        spellings = [b"" if _SPECIAL.fullmatch(p) else spell_piece(p) for p in self.pieces]
        return Vocabulary(spellings, self._ids[_END], spaced, mute=True)

    def split(self, text: str) -> list[str]:
        """Text stays text, even where it spells a special token."""
        return [_UNKNOWN if _SPECIAL.fullmatch(piece) else piece for piece in self._split(text)]

    def run(self, job: Job) -> Run:
        (result,) = self._translator.translate_batch(
            [[*job.source[: self.positions - 1], _END]],
            target_prefix=[list(job.prefix)],
            beam_size=1,
            min_decoding_length=0,  # the default forbids EOS at the first place
            max_decoding_length=len(job.prefix) + job.most,  # it counts the prefix
            return_logits_vocab=True,
            return_end_token=True,
        )
        first = len(job.prefix)  # the results cover the prefix too
        places = zip(result.logits[0][first:], result.hypotheses[0][first:], strict=True)
        return [(_prediction(np.asarray(logits)), self._ids[piece]) for logits, piece in places]


def _prediction(logits: np.ndarray) -> Prediction:
    odds = np.exp(logits.ravel() - logits.max())
    return Prediction(odds / odds.sum(), None)


def _splitter(name: str, folder: Path) -> Callable[[str], list[str]]:
    """With no need of transformers, which takes seconds to import."""
    try:
        for path in (folder / file for file in _SOURCE_SPLITTERS):
            if path.is_file():
                return partial(SentencePieceProcessor(model_file=str(path)).encode, out_type=str)
        tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    except Exception as error:  # `tokenizers` raises nothing narrower
        files = ", ".join(_SOURCE_SPLITTERS)
        raise ModelError(
            f"cannot read the tokenizer of {name}, one of {files} or tokenizer.json: {error}"
        ) from None
    return lambda text: tokenizer.encode(text, add_special_tokens=False).tokens
