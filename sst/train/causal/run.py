"""Training of an adapter for a causal translator, from plain source text."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from transformers import AutoModelForCausalLM

from sst.models.adapter import Adapter
from sst.models.llm import load_model, save_merged
from sst.mt.causal.prompts import Prompts
from sst.mt.causal.tokens import CausalTokens
from sst.train.causal.labelling import Teacher
from sst.train.causal.lessons import Lessons
from sst.train.loop import train, validate
from sst.train.mt.sentences import choose_sentences, set_aside
from sst.train.pretrained import PretrainedStudent
from sst.train.recipe import Job, MtRecipe

MERGED = "merged"  # the folder for a server, inside the adapter's
_ADAPTED = r"\.\d+\."  # every linear layer of the blocks
_VALIDATION_BATCHES = 24


def train_translator(texts: Sequence[Path], recipe: MtRecipe, job: Job) -> None:
    pair = recipe.source, recipe.target
    sentences = choose_sentences(texts, recipe.source, recipe.sentences, recipe.seed)
    tokens = CausalTokens(recipe.model)
    prompts = Prompts(tokens, "auto", *pair)
    data = Teacher(recipe.teacher, *pair, job.device).label(sentences, job.cache)
    data, held_out = set_aside(data, recipe)

    model = load_model(AutoModelForCausalLM, recipe.model, None, job.device)
    student = PretrainedStudent(model, _ADAPTED, recipe.rank, recipe.seed)
    lessons = Lessons(model, prompts, tokens.ends, recipe)
    card = recipe.card(job, {"sentences": len(data), "held_out_sentences": len(held_out)})
    card["prompt"] = prompts.style
    train(student, partial(lessons.of, data), recipe.steps, card, job.out)
    if held_out:
        card["validation"] = validate(lessons.of(held_out, 0), _VALIDATION_BATCHES)
    student.adapter(card).save(job.out)
    # As it is stored, in half precision, so that a server holds what would run in process.
    save_merged(recipe.model, Adapter.load(job.out), job.out / MERGED)
