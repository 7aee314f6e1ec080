"""Training of an adapter that teaches Qwen3-ASR to wait, from a folder of recordings."""

import gc
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.nn.utils.rnn import pad_sequence

from sst.asr.qwen.checkpoint import KEY_MAPPING, load_network
from sst.asr.qwen.encoder import Encoded, Encoder
from sst.asr.qwen.recogniser import load
from sst.asr.qwen.tokens import QwenTokens
from sst.config import RemoteSettings
from sst.errors import InputError, ModelError
from sst.models.adapter import Adapter
from sst.models.hub import model_type
from sst.models.llm import save_merged
from sst.runtime.executor import Runtime
from sst.train.asr.clips import pack, summary
from sst.train.asr.recordings import find_recordings, split_by_speaker
from sst.train.loop import Lesson, train, validate
from sst.train.pretrained import PretrainedStudent, lesson
from sst.train.qwen.alignment import ALIGNER
from sst.train.qwen.examples import Example, ExampleMaker
from sst.train.qwen.labelling import Labelled, label_all
from sst.train.recipe import AsrRecipe, Job

_ADAPTED = r"language_model\..*_proj$|multi_modal_projector"  # the encoder stays as it is
_BATCH = 8
_VALIDATION_HOURS = 0.08
_VALIDATION_BATCHES = 48


def train_recogniser(folder: Path, recipe: AsrRecipe, job: Job) -> None:
    tokens = QwenTokens(recipe.model)
    data, held_out = _labelled(folder, tokens, recipe, job)
    if not data:
        raise InputError(f"{folder} has no transcripts, and {recipe.teacher} heard no speech there")
    gc.collect()  # the teacher's weights
    network = load_network(recipe.model, None, job.device)
    student = PretrainedStudent(network, _ADAPTED, recipe.rank, recipe.seed)

    def taught(part: Sequence[Labelled], offset: int) -> Iterator[Lesson]:
        maker, rng = ExampleMaker(tokens, part), np.random.default_rng(recipe.seed + offset)
        while True:
            yield _lesson(network, tokens, [maker.make(rng) for _ in range(_BATCH)])

    parts = {"training": data, "held_out": held_out}
    card = recipe.card(
        job, {name: summary([one.clip for one in part]) for name, part in parts.items()}
    )
    card["aligner"] = ALIGNER
    train(student, partial(taught, data), recipe.steps, card, job.out)
    if held_out:
        card["validation"] = validate(taught(held_out, 0), min(recipe.steps, _VALIDATION_BATCHES))
    student.adapter(card).save(job.out)
    save_merged(recipe.model, Adapter.load(job.out), job.out / "merged", KEY_MAPPING)  # for servers


def _labelled(
    folder: Path, tokens: QwenTokens, recipe: AsrRecipe, job: Job
) -> list[list[Labelled]]:
    """For training and for validation."""
    recordings = find_recordings(folder, recipe.language, recipe.seed)
    for language in sorted({recording.language for recording in recordings}):
        tokens.header(language)  # refuses a language that the model lacks
    if model_type(recipe.teacher) != model_type(recipe.model):
        raise ModelError(f"the teacher {recipe.teacher} is not a Qwen3-ASR model")
    teacher = load(recipe.teacher, "none", RemoteSettings(), Runtime(job.device, 0))
    if teacher.tokens.spellings != tokens.spellings:
        raise ModelError(f"the teacher {recipe.teacher} has other tokens than {recipe.model}")
    hours = recipe.hours, min(recipe.hours, _VALIDATION_HOURS)
    return [
        label_all(teacher, pack(part, limit, recipe.seed), job.cache, job.device) if part else []
        for part, limit in zip(split_by_speaker(recordings, recipe.seed), hours, strict=True)
    ]


def _lesson(network: Any, tokens: QwenTokens, examples: Sequence[Example]) -> Lesson:
    decoder, device = network.model.language_model, network.device
    windows = Encoder(network).encode([(example.blocks, Encoded()) for example in examples])
    audio = [torch.cat(window.spans) for window in windows]
    rows = [
        torch.tensor([*tokens.prompt("", len(heard)), *example.given, *example.wanted])
        for example, heard in zip(examples, audio, strict=True)
    ]
    ids = pad_sequence(rows, True, tokens.eos[0]).to(device)  # after the text, so nothing sees it
    embedded = decoder.embed_tokens(ids)
    embedded[ids == tokens.audio] = torch.cat(audio)
    states = decoder(inputs_embeds=embedded, use_cache=False).last_hidden_state
    taught = [
        state[len(row) - len(example.wanted) - 1 : len(row)]
        for state, row, example in zip(states, rows, examples, strict=True)
    ]
    targets = [token for example in examples for token in (*example.wanted, tokens.eos[0])]
    logits = network.lm_head(torch.cat(taught))
    return lesson(logits, torch.tensor(targets, device=device), tokens.eos)
