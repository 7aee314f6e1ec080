"""What `sst eval` leaves in its folder: the scores, the exports, and a page that shows them."""

from pathlib import Path

from sst.evaluation.evaluate import Evaluation
from sst.evaluation.export import export
from sst.evaluation.files import write_json, write_text
from sst.evaluation.report.page import page


def write_report(evaluation: Evaluation, out: Path) -> None:
    write_json(out / "scores.json", evaluation.to_dict())
    for result in evaluation.results:
        folder = out / result.point.folder / f"export-{result.target}"
        export(result.analyses, folder, evaluation.is_paced)
    write_text(out / "report.html", page(evaluation))
