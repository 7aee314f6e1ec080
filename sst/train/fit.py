"""The steps that every trainer takes once it has a student and labelled data."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

from sst.train.loop import Learner, Lesson, train, validate
from sst.train.recipe import Job, Recipe

Item = TypeVar("Item")


def fit(
    student: Learner,
    batches: Callable[[Sequence[Item], int], Iterator[Lesson]],
    data: tuple[Sequence[Item], Sequence[Item]],
    recipe: Recipe,
    job: Job,
    card: dict[str, Any],
    validation_batches: int = 24,
    refit_gate: Callable[[Any], None] | None = None,
) -> None:
    """Train, validate, and save the adapter.

    `data` is the training set and the held-out set. `batches` takes one of them and a seed.
    """
    training, held_out = data
    replay = train(
        student, lambda done: batches(training, recipe.seed + done), recipe.steps, card, job.out
    )
    if refit_gate:
        refit_gate(replay)
    if held_out:
        card["validation"] = validate(batches(held_out, recipe.seed), validation_batches)
    student.adapter(card).save(job.out)
