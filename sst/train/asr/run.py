"""Training of a recognition adapter, from a folder of recordings."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from sst.errors import InputError, ModelError
from sst.models.whisper import FOCUS_EDGES, WhisperModel
from sst.train.asr.clips import pack, summary
from sst.train.asr.labelling import Transcribed, transcribe_all
from sst.train.asr.lessons import lessons
from sst.train.asr.recordings import find_recordings, split_by_speaker
from sst.train.asr.sinks import add_sinks
from sst.train.asr.windows import WindowMaker
from sst.train.loop import Lesson, train, validate
from sst.train.recipe import AsrRecipe, Job
from sst.train.student import Student

# The decoder's other layers stay as they are: they would learn a few hours of text by heart.
_PACES = {r"\.encoder\..*(_proj|\.fc[12])$": 0.01, r"encoder_attn\..*_proj$": 0.004}
_VALIDATION_HOURS = 0.08
_VALIDATION_BATCHES = 48


def train_recogniser(folder: Path, recipe: AsrRecipe, job: Job) -> None:
    recordings = find_recordings(folder, recipe.language, recipe.seed)
    model, teacher = WhisperModel(recipe.model), WhisperModel(recipe.teacher)
    if model.spellings != teacher.spellings:
        raise ModelError(f"the teacher {recipe.teacher} has other tokens than {recipe.model}")
    hours = recipe.hours, min(recipe.hours, _VALIDATION_HOURS)
    data, held_out = (
        transcribe_all(teacher, pack(part, limit, recipe.seed), job.cache, job.device)
        for part, limit in zip(split_by_speaker(recordings, recipe.seed), hours, strict=True)
    )
    if not data:
        raise InputError(f"{recipe.teacher} heard no speech in {folder} that fits its transcripts")

    student, network = Student(model.checkpoint, job.device, recipe.seed), model.network
    add_sinks(student, model, [transcribed.clip for transcribed in data])
    for layers, pace in _PACES.items():
        student.add_lora(layers, recipe.rank, pace)
    focus = network.decoder_layers * network.heads * len(FOCUS_EDGES)
    student.add_gate("model.decoder.layer_norm", focus)

    def taught(part: Sequence[Transcribed], offset: int) -> Iterator[Lesson]:
        return lessons(student, model, WindowMaker(model, part), recipe.seed + offset)

    card = recipe.card(
        job,
        {
            name: summary([transcribed.clip for transcribed in part])
            for name, part in (("training", data), ("held_out", held_out))
        },
    )
    train(student, partial(taught, data), recipe.steps, card, job.out)
    if held_out:
        card["validation"] = validate(taught(held_out, 0), min(recipe.steps, _VALIDATION_BATCHES))
    student.adapter(card).save(job.out)
