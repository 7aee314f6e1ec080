"""The lag of sessions on the clock of their `wall_s`, and their quality if there are references."""

from collections.abc import Sequence

import numpy as np

from sst.bench import Form, Row
from sst.bench.talks import Talk
from sst.errors import InputError
from sst.evaluation import needing_extra
from sst.evaluation.reference import Reference


def lag_and_quality(logs: Sequence[Sequence[Form]], talks: Sequence[Talk]) -> Row:
    """`lag_s` runs from a word's end to its commit. `lag_from` says who tells where it ended."""
    references = [talk.reference for talk in talks if talk.reference]
    row = _scores(logs, references) if len(references) == len(talks) else {}
    if "wall_source_lag_s" in row:
        mean, p90, origin = row["wall_source_lag_s"], row["wall_source_lag_p90_s"], "reference"
    else:
        lags = [form["wall_s"] - form["end_s"] for log in logs for form in log if is_word(form)]
        if not lags:
            raise InputError("no word was recognised in this audio, so there is no lag to measure")
        mean, p90, origin = np.mean(lags), np.percentile(lags, 90), "end_s"
    lag = {"lag_s": round(float(mean), 3), "lag_p90_s": round(float(p90), 3), "lag_from": origin}
    return row | lag


def fell_behind(logs: Sequence[Sequence[Form]]) -> int:
    """The sessions that said so. They took larger steps, which cost less."""
    return sum(any(form.get("code") == "behind" for form in log) for log in logs)


def is_word(form: Form) -> bool:
    return form["type"] == "source" and "end_s" in form and any(map(str.isalnum, form["text"]))


def _scores(logs: Sequence[Sequence[Form]], references: Sequence[Reference]) -> Row:
    with needing_extra():
        from sst.evaluation.analysis import Analysis
        from sst.evaluation.logfile import log_of
        from sst.evaluation.scoring import pool

        return pool(list(map(Analysis, map(log_of, logs), references)), paced=True).to_dict()
