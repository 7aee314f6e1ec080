"""Files for other judges: OmniSTEval's own command, and people who rate RealSI's VIP."""

import csv
import io
import json
import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import yaml

from sst.evaluation.files import write_lines, write_text
from sst.evaluation.log import joined
from sst.evaluation.metrics.latency import milliseconds, readings
from sst.evaluation.metrics.resegment import Cut
from sst.evaluation.scoring import Analysis

_RATING_HEADER = (
    *("recording", "segment", "start_s", "end_s", "source", "reference", "translation"),
    *("fragments", "valid_fragments", "comment"),
)
_STARTS_FORMULA = tuple("=+-@＝＋－＠")


def export(analyses: Sequence[Analysis], folder: Path, paced: bool) -> None:
    """Writes the files for the analyses that have a reference translation."""
    if not (judged := [analysis for analysis in analyses if analysis.has_reference]):
        return
    cuts = [cut for analysis in judged for cut in analysis.cuts]
    if judged[0].log.is_text:
        hypotheses = list(map(_sentence, cuts))
    else:
        hypotheses = [_recording(analysis, paced) for analysis in judged]
        entries = [entry for analysis in judged for entry in _segmentation(analysis)]
        write_text(folder / "segments.yaml", yaml.safe_dump(entries, default_flow_style=None))
    write_lines(folder / "hypothesis.jsonl", map(json.dumps, hypotheses))
    write_lines(folder / "references.txt", [cut.reference for cut in cuts])
    write_lines(folder / "sources.txt", [_source(cut) for cut in cuts])
    # Without the byte order mark, Excel does not read a CSV file as UTF-8.
    write_text(folder / "rating.csv", _rating_sheet(judged), encoding="utf-8-sig")


def _recording(analysis: Analysis, paced: bool) -> dict[str, Any]:
    reference, units = analysis.reference, analysis.log.units(analysis.target)
    form = {
        "source": f"{reference.name}.wav",
        "prediction": joined([unit.text for unit in units], analysis.target or ""),
        "source_length": milliseconds(reference.duration or reference.end),
        "delays": list(map(milliseconds, readings(units, "audio_s"))),
    }
    if paced:
        form["elapsed"] = list(map(milliseconds, readings(units, "wall_s")))
    return form


def _sentence(cut: Cut) -> dict[str, Any]:
    return {
        "source": _source(cut),
        "prediction": cut.hypothesis,
        "source_length": cut.source_units,
        "delays": readings(cut.units, "read"),
    }


def _source(cut: Cut) -> str:
    return " ".join((cut.segment.text or "").split())


def _segmentation(analysis: Analysis) -> Iterator[dict[str, Any]]:
    for cut in analysis.cuts:
        start, end = cut.segment.start, cut.segment.end
        wav = f"{analysis.reference.name}.wav"
        yield {"wav": wav, "offset": _seconds(start), "duration": _seconds(end - start)}


def _seconds(time: float) -> float:
    """OmniSTEval multiplies by 1000. Were that to round up, a word at a segment's very end
    would count as inside it."""
    seconds = round(time, 7)
    while seconds * 1000 > milliseconds(time):
        seconds = math.nextafter(seconds, 0)
    return seconds


def _rating_sheet(analyses: Sequence[Analysis]) -> str:
    sheet = io.StringIO()
    writer = csv.writer(sheet)
    writer.writerow(_RATING_HEADER)
    for analysis in analyses:
        for number, cut in enumerate(analysis.cuts, start=1):
            place = _as_text(analysis.reference.name), number, cut.segment.start, cut.segment.end
            texts = map(_as_text, (_source(cut), cut.reference, cut.hypothesis))
            writer.writerow([*place, *texts, "", "", ""])
    return sheet.getvalue()


def _as_text(cell: str) -> str:
    return f"'{cell}" if cell.lstrip().startswith(_STARTS_FORMULA) else cell
