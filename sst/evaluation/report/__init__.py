"""What `sst eval` writes: the scores, the exports, and a self-contained HTML page."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from sst.evaluation.evaluate import Evaluation, Result
from sst.evaluation.export import export
from sst.evaluation.files import write_json, write_text
from sst.evaluation.log import Clock
from sst.evaluation.report import plots, timeline, titles
from sst.evaluation.runner import Feed
from sst.languages import english_name


def write_report(evaluation: Evaluation, out: Path) -> None:
    write_json(out / "scores.json", evaluation.to_dict())
    for result in evaluation.results:
        folder = out / result.point.folder / f"export-{result.target}"
        export(result.analyses, folder, evaluation.is_paced)
    write_text(out / "report.html", page(evaluation))


_CLOCKS: dict[Feed, tuple[Clock, str]] = {
    "speech": ("audio_s", "seconds of audio consumed"),
    "paced speech": ("wall_s", "seconds on the wall clock"),
    "timed text": ("audio_s", "seconds of the reference's timing"),
    "text": ("read", "source units read"),
}
_MAX_TIMELINES = 8


def page(evaluation: Evaluation) -> str:
    templates = Environment(
        loader=PackageLoader("sst.evaluation", "report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"number": titles.number, "score_title": titles.title}
    clock, clock_name = _CLOCKS[evaluation.feed]
    results = evaluation.results
    targets = dict.fromkeys(result.target for result in results)
    return templates.get_template("report.html").render(
        evaluation=evaluation,
        source=english_name(evaluation.dataset.source),
        notes=dict.fromkeys(note for result in results for note in result.scores.notes),
        clock=clock_name,
        row=timeline.ROW,
        max_minutes=timeline.MAX_S // 60,
        sections=[_section([r for r in results if r.target == each], clock) for each in targets],
    )


def _section(results: Sequence[Result], clock: Clock) -> dict[str, Any]:
    target = results[0].target
    longest = max(results[0].analyses, key=lambda analysis: analysis.reference.end).reference
    talks = {
        result.point.label: analysis
        for result in results
        for analysis in result.analyses
        if analysis.reference is longest
    }
    return {
        "title": f"Into {english_name(target)}" if target else "Transcript",
        "results": results,
        "names": titles.in_order(name for result in results for name in result.scores),
        "frontiers": list(plots.frontiers(results)),
        "talk": longest.name,
        "lags": [] if clock == "read" else list(plots.lags_over_talk(talks, clock)),
        "timelines": {
            label: timeline.timeline(talks[label], clock) for label in list(talks)[:_MAX_TIMELINES]
        },
    }
