"""Who spoke when, in NIST's RTTM: a row for each labelled line."""

from collections.abc import Iterable, Iterator

from sst.captions.lines import Line


def as_rttm(lines: Iterable[Line], recording: str) -> Iterator[str]:
    for line in lines:
        if line.speaker and line.start_s is not None and line.end_s is not None:
            times = f"{line.start_s:.3f} {line.end_s - line.start_s:.3f}"
            speaker = _field(line.speaker)
            yield f"SPEAKER {_field(recording)} 1 {times} <NA> <NA> {speaker} <NA> <NA>\n"


def _field(text: str) -> str:
    return "_".join(text.split())
