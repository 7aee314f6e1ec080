"""Training of a recognition adapter, from a folder of recordings."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from sst.asr.whisper.model import FOCUS_EDGES, FRAMES_PER_S, WhisperModel
from sst.errors import InputError, ModelError
from sst.train.asr.clips import pack
from sst.train.asr.labelling import Transcribed, transcribe_all
from sst.train.asr.lessons import lessons
from sst.train.asr.recordings import find_recordings, split_by_speaker
from sst.train.asr.sinks import add_sinks
from sst.train.asr.windows import WindowMaker
from sst.train.loop import Lesson, train, validate
from sst.train.recipe import AsrRecipe, Job
from sst.train.student import Student

_ADAPTED = r"_proj$|\.fc[12]$"
_PACE = 0.012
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
    student.add_lora(_ADAPTED, recipe.rank, _PACE)
    focus = network.decoder_layers * network.heads * len(FOCUS_EDGES)
    student.add_gate("model.decoder.layer_norm", focus)

    def taught(part: Sequence[Transcribed], offset: int) -> Iterator[Lesson]:
        return lessons(student, model, WindowMaker(model, part), recipe.seed + offset)

    card = recipe.card(job, {"training": _summary(data), "held_out": _summary(held_out)})
    train(student, partial(taught, data), recipe.steps, card, job.out)
    if held_out:
        card["validation"] = validate(taught(held_out, 0), min(recipe.steps, _VALIDATION_BATCHES))
    student.adapter(card).save(job.out)


def _summary(data: Sequence[Transcribed]) -> dict[str, object]:
    clips = [transcribed.clip for transcribed in data]
    minutes = {
        language: sum(c.frames for c in clips if c.language == language) / FRAMES_PER_S / 60
        for language in sorted({clip.language for clip in clips})
    }
    return {
        "minutes": {language: round(total, 1) for language, total in minutes.items()},
        "speakers": len({speaker for clip in clips for speaker in clip.speakers}),
    }
