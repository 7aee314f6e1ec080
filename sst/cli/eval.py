"""`sst eval`: run, score and plot a whole data set."""

import re
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from sst.cli.options import (
    add_language_options,
    add_settings_options,
    add_speaker_options,
    languages_from,
    settings_from,
)
from sst.cli.output import open_output
from sst.cli.score import add_comet_option
from sst.errors import needs_extra

if TYPE_CHECKING:
    from sst.config import Settings
    from sst.evaluation.evaluate import Evaluation

SOME_LEFT_OUT = 1


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("dataset", type=Path, metavar="DATASET_DIR", help="references, and their audio if any")
    add_language_options(parser, target_required=False)
    add("--out", type=Path, required=True, metavar="DIR", help="a run stopped there goes on")
    add(
        "--sweep",
        action="append",
        default=[],
        metavar="KEY=A,B,C",
        help="values of any setting to try; repeat it for every combination",
    )
    add("--realtime", action="store_true", help="feed at the pace of speech, for wall-clock lag")
    add("--timed-text", action="store_true", help="feed the reference transcript, not the audio")
    add("--baseline", type=Path, metavar="DIR", help="an earlier run, for a paired test")
    add_comet_option(parser)

    add = parser.add_argument_group("data").add_argument
    add(
        "--select",
        type=_slice,
        default=slice(None),
        metavar="[START]:[STOP][:STEP]",
        help="recordings or lines, counted from 0: :3 is the first three, ::5 every fifth",
    )
    add("--audio", type=Path, metavar="DIR", help="where the recordings are, as for RealSI")
    add("--segmentation", type=Path, metavar="FILE", help="OmniSTEval's YAML or JSON")
    add("--transcripts", type=Path, metavar="FILE", help="a sentence a line (default: <from>.txt)")
    add("--translations", type=Path, metavar="FILE", help="a sentence a line (default: <to>.txt)")
    add_speaker_options(parser, "label speakers, and score the labels")
    add_settings_options(parser)


def run(args: Namespace) -> int:
    def settings_with(swept: list[str]) -> "Settings":
        return settings_from(Namespace(**vars(args) | {"overrides": [*args.overrides, *swept]}))

    with needs_extra("eval", "sst eval"):
        from sst.evaluation import comet
        from sst.evaluation.datasets.folder import Layout, read_dataset
        from sst.evaluation.evaluate import (
            choose_feed,
            compare_points,
            compare_with_run,
            evaluate,
            read_baseline,
            sweep_points,
        )
        from sst.evaluation.files import make_folder
        from sst.evaluation.report import write_report

        source, targets = languages_from(args)
        points = sweep_points(args.sweep, settings_with)
        names = ("audio", "segmentation", "transcripts", "translations", "select")
        layout = Layout(**{name: getattr(args, name) for name in names})
        dataset = read_dataset(args.dataset, source, targets, layout)
        timed_text = args.timed_text or (args.audio is None and dataset.lacks_audio)
        feed = choose_feed(dataset, args.realtime, timed_text)
        if timed_text and not args.timed_text:
            print("sst: no audio was found (see --audio), so timed text is fed", file=sys.stderr)
        if args.comet:
            comet.python()  # if it is missing, say so before the run
        baseline = read_baseline(args.baseline, dataset) if args.baseline else None
        make_folder(args.out)
        evaluation = evaluate(dataset, targets, points, feed, args.out, args.comet)
        if baseline:
            compare_with_run(evaluation, str(args.baseline), baseline)
        else:
            compare_points(evaluation)
        write_report(evaluation, args.out)
    _print_summary(evaluation)
    print(f"sst: wrote {args.out / 'scores.json'} and {args.out / 'report.html'}", file=sys.stderr)
    return SOME_LEFT_OUT if evaluation.failures else 0


def _print_summary(evaluation: "Evaluation") -> None:
    from sst.evaluation.report.titles import headline, number

    results = evaluation.results
    names = headline([result.scores for result in results])
    rows = [["point", "to", *names]] + [
        [result.point.label, result.target or "–", *(number(result.scores.get(n)) for n in names)]
        for result in results
    ]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    with open_output(None) as out:
        for label, *cells in rows:
            print(label.ljust(widths[0]), *map(str.rjust, cells, widths[1:]), sep="  ", file=out)
        for result in (result for result in results if result.comparison):
            tests = ", ".join(
                f"{name} {test.difference:+.2f} (p = {test.p_value:.3f})"
                for name, test in result.comparison.items()
            )
            label = result.point.label + (f" into {result.target}" if result.target else "")
            print(f"{label} against {evaluation.baseline}: {tests}", file=out)
    for note in dict.fromkeys(note for result in results for note in result.scores.notes):
        print(f"sst: {note}", file=sys.stderr)


def _slice(text: str) -> slice:
    if not re.fullmatch(r"\d*:\d*(:0*[1-9]\d*)?", text):
        raise ArgumentTypeError(f"{text!r} is not a range such as :3, 10:20 or ::5")
    return slice(*(int(part) if part else None for part in text.split(":")))
