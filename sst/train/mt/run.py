"""Training of a translation adapter, from plain source text."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from sst.errors import ModelError
from sst.models.t5 import FOCUS_EDGES, T5Model
from sst.train.loop import Lesson, train, validate
from sst.train.mt.gating import refit_gate
from sst.train.mt.labelling import Translated, translate_all
from sst.train.mt.lessons import lessons
from sst.train.mt.sentences import choose_sentences, set_aside
from sst.train.recipe import Job, MtRecipe
from sst.train.student import Student

_ADAPTED = r"Attention\.[qkvo]$|\.w[io]$"
_PACE = 0.008
_VALIDATION_BATCHES = 24


def train_translator(texts: Sequence[Path], recipe: MtRecipe, job: Job) -> None:
    pair = recipe.source, recipe.target
    sentences = choose_sentences(texts, recipe.source, recipe.sentences, recipe.seed)
    model, teacher = T5Model(recipe.model), T5Model(recipe.teacher)
    if model.spellings != teacher.spellings:
        raise ModelError(f"the teacher {recipe.teacher} has other tokens than {recipe.model}")
    data = translate_all(teacher, sentences, pair, job.cache, job.device)
    data, held_out = set_aside(data, recipe)

    student, network = Student(model.checkpoint, job.device, recipe.seed), model.network
    student.add_lora(_ADAPTED, recipe.rank, _PACE)
    student.add_gate("decoder.final_layer_norm", network.layers * network.heads * len(FOCUS_EDGES))

    def taught(part: Sequence[Translated], offset: int) -> Iterator[Lesson]:
        return lessons(student, model, part, pair, recipe.whole_share, recipe.seed + offset)

    card = recipe.card(job, {"sentences": len(data), "held_out_sentences": len(held_out)})
    replay = train(student, partial(taught, data), recipe.steps, card, job.out)
    refit_gate(student, replay)
    if held_out:
        card["validation"] = validate(taught(held_out, 0), _VALIDATION_BATCHES)
    adapter = student.adapter(card)
    # Whole sentences alone teach no waiting: the model's own EOS is all that such an adapter has.
    (adapter if recipe.whole_share < 1 else adapter.without_gate()).save(job.out)
