"""A whole data set at each point of a sweep: run what has no log yet, and score it all."""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tqdm import tqdm

from sst.errors import ConfigError, InputError, ModelError
from sst.evaluation.analysis import Analysis
from sst.evaluation.comet.client import comet
from sst.evaluation.datasets.folder import Dataset
from sst.evaluation.logfile import read_log
from sst.evaluation.reference import Reference
from sst.evaluation.runner import Feed, Runner
from sst.evaluation.scoring import FORMAT, Scores, pool, values
from sst.evaluation.sweep import Point
from sst.events import Event


@dataclass(frozen=True)
class Result:
    """One point's scores in one target language."""

    point: Point
    target: str | None
    analyses: list[Analysis]
    scores: Scores


@dataclass
class Evaluation:
    dataset: Dataset
    targets: Sequence[str]
    feed: Feed
    results: list[Result] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)

    @property
    def is_paced(self) -> bool:
        return self.feed == "paced speech"

    def to_dict(self) -> dict[str, Any]:
        return {
            "format": FORMAT,
            "dataset": self.dataset.name,
            "source": self.dataset.source,
            "feed": self.feed,
            "failures": self.failures,
            "points": [
                {
                    "label": result.point.label,
                    "swept": result.point.values,
                    "target": result.target,
                    "scores": result.scores.to_dict(),
                    "recordings": {
                        analysis.reference.name: values(analysis.measures(self.is_paced))
                        for analysis in result.analyses
                    },
                    "settings": result.point.settings.model_dump(mode="json", exclude={"server"}),
                }
                for result in self.results
            ],
        }


def choose_feed(dataset: Dataset, realtime: bool = False, timed_text: bool = False) -> Feed:
    references = dataset.references
    if not any(reference.is_timed for reference in references):
        feed: Feed = "text"
    elif timed_text:
        feed = "timed text"
    else:
        return "paced speech" if realtime else "speech"
    if realtime:
        raise ConfigError(f"--realtime needs audio, and {dataset.name} is fed as {feed}")
    return feed


def evaluate(
    dataset: Dataset,
    targets: Sequence[str],
    points: Sequence[Point],
    feed: Feed,
    out: Path,
    comet_model: str | None = None,
) -> Evaluation:
    """Logs go to `out/<point>/logs`. A recording that fails is named and left out."""
    if feed in ("text", "timed text") and not targets:
        raise ConfigError(f"{dataset.name} is fed as {feed}, so it needs a language: give --to")
    evaluation = Evaluation(dataset, targets, feed)
    for problem in dataset.unreadable:
        _leave_out(evaluation, problem)
    for number, point in enumerate(points, start=1):
        title = f"[{number}/{len(points)}] {dataset.name}, {point.label}"
        recordings = list(_run(evaluation, point, out / point.folder / "logs", title))
        for analyses in map(list, zip(*recordings, strict=True)):
            more = comet(analyses, comet_model) if comet_model else None
            scores = pool(analyses, evaluation.is_paced, more)
            evaluation.results.append(Result(point, analyses[0].target, analyses, scores))
    if not evaluation.results:
        raise InputError(f"nothing in {dataset.name} could be scored: {evaluation.failures[-1]}")
    return evaluation


def _run(
    evaluation: Evaluation, point: Point, folder: Path, title: str
) -> Iterator[list[Analysis]]:
    """For each recording that works, its analysis in each target language."""
    dataset, references = evaluation.dataset, evaluation.dataset.references
    runner = Runner(dataset.source, evaluation.targets, point.settings, evaluation.feed)
    for number, reference in enumerate(references, start=1):
        try:
            place = f"{title}: {reference.name} ({number} of {len(references)})"
            log = read_log(_log_with_progress(runner, reference, folder, place))
            targets: Sequence[str | None] = evaluation.targets or [None]
            analyses = [Analysis(log, reference, target) for target in targets]
            for analysis in analyses:
                analysis.measures(evaluation.is_paced)  # fails here, if at all, and not in the pool
        except (ConfigError, ModelError):
            raise  # the next recording would meet the same
        except InputError as error:
            _leave_out(evaluation, f"{reference.name}: {error}")
        except Exception as error:  # a fault on one recording must not cost hours of the others
            _leave_out(evaluation, f"{reference.name}, at {point.label}: {error!r}")
        else:
            yield analyses


def _log_with_progress(runner: Runner, reference: Reference, folder: Path, place: str) -> Path:
    print(f"sst: {place}", file=sys.stderr)
    length = reference.end or len(reference.segments)
    shape = "{percentage:3.0f}% {bar} {remaining} left"
    with tqdm(total=length, bar_format=shape, leave=False, disable=None, delay=1) as bar:

        def advance(event: Event) -> None:
            done = (event.audio_s or 0) if reference.is_timed else getattr(event, "line", 0)
            bar.update(max(min(done, length) - bar.n, 0))

        return runner.log(reference, folder, advance)


def _leave_out(evaluation: Evaluation, problem: str) -> None:
    if problem not in evaluation.failures:
        evaluation.failures.append(problem)
        print(f"sst: left out: {problem}", file=sys.stderr)
