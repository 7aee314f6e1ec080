"""Training of a recognition adapter, from a folder of recordings."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from sst.errors import InputError, ModelError
from sst.models.whisper import FOCUS_EDGES, WhisperModel
from sst.train.asr.batches import batches
from sst.train.asr.clips import Clip, select, summary
from sst.train.asr.drills import drills
from sst.train.asr.labelling import Labeller, Transcribed, base_encoder
from sst.train.asr.recordings import find_recordings, split_by_speaker
from sst.train.asr.sinks import add_sinks
from sst.train.asr.windows import WindowMaker
from sst.train.loop import Lesson, train, validate
from sst.train.recipe import AsrRecipe, Job
from sst.train.student import Student

# LoRA's learning rates. The decoder's other layers would learn a few hours of text by heart.
_RATES = {r"\.encoder\..*(_proj|\.fc[12])$": 0.01, r"encoder_attn\..*_proj$": 0.003}
_VALIDATION_HOURS = 0.05
_VALIDATION_BATCHES = 24


def train_recogniser(folder: Path, recipe: AsrRecipe, job: Job) -> None:
    model = WhisperModel(recipe.model)
    data, held_out = labelled_data(folder, model, recipe, job)
    if not data:
        raise InputError(f"{recipe.teacher} heard no speech in {folder} that fits its transcripts")

    student, network = Student(model.checkpoint, job.device, recipe.seed), model.network
    encoder = base_encoder(model, job.device)
    add_sinks(student, model, encoder, [transcribed.clip for transcribed in data])
    for layers, rate in _RATES.items():
        student.add_lora(layers, recipe.rank, rate)
    focus = network.decoder_layers * network.heads * len(FOCUS_EDGES)
    student.add_gate("model.decoder.layer_norm", focus)

    def losses(part: Sequence[Transcribed], offset: int) -> Iterator[Lesson]:
        return batches(student, model, encoder, WindowMaker(model, part), recipe.seed + offset)

    parts = {"training": data, "held_out": held_out}
    card = recipe.card(job, {name: summary([x.clip for x in part]) for name, part in parts.items()})
    train(student, partial(losses, data), recipe.steps, card, job.out)
    if held_out:
        card["validation"] = validate(losses(held_out, 0), min(recipe.steps, _VALIDATION_BATCHES))
    student.adapter(card).save(job.out)


def labelled_data(
    folder: Path, model: WhisperModel, recipe: AsrRecipe, job: Job
) -> tuple[list[Transcribed], list[Transcribed]]:
    """The clips for training and those for validation, which share no speaker."""
    recordings = find_recordings(folder, recipe.language, recipe.seed)
    if unknown := recipe.weights.keys() - {recording.path.parent.name for recording in recordings}:
        raise InputError(f"{folder} has no folder of recordings that is called {min(unknown)}")
    training, held_out = split_by_speaker(recordings, recipe.seed)
    sentences = [r.text for r in training if r.language == "en" and r.text.endswith((".", "?"))]
    clips = select(training, recipe.hours, recipe.weights)
    clips += drills(recipe.drills, sentences, recipe.seed) if recipe.drills else []
    unheard = select(held_out, min(recipe.hours, _VALIDATION_HOURS), recipe.weights)
    return _transcribed(clips, model, recipe, job), _transcribed(unheard, model, recipe, job)


def _transcribed(
    clips: Sequence[Clip], model: WhisperModel, recipe: AsrRecipe, job: Job
) -> list[Transcribed]:
    by_teacher: dict[str, list[Clip]] = {}
    for clip in clips:
        by_teacher.setdefault(recipe.teachers.get(clip.language, recipe.teacher), []).append(clip)
    transcribed = []
    for name, taught in sorted(by_teacher.items(), reverse=True):
        teacher, text = WhisperModel(name), slice(model.network.eos + 1)
        if teacher.spellings[text] != model.spellings[text]:  # their special tokens may differ
            raise ModelError(f"the teacher {name} has other tokens than {recipe.model}")
        transcribed += Labeller(teacher, job.cache, job.device).transcribe(taught)
    return transcribed
