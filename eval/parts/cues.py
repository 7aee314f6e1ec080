"""Number cues on RealSI's text.

cues_labels.tsv is model-labelled, from the text alone. It marks each definite amount, year and
ordinal from the tenth up, by its segment and offsets. A label that is not required (a stutter, a
figure of speech, part of a name) counts neither as found nor as missed. The article and pronoun
"one", vague amounts and smaller ordinals have no label, so a cue for one of them is wrong.

The `development` talks were tuned on. The `held-out` ones were set aside, but labelled while the
rules were still changing. `translations` are the reference translations of all the talks, labelled
last, before any cue for them was seen, and never tuned on.
"""

import csv
from collections import Counter
from collections.abc import Iterator
from decimal import Decimal
from itertools import accumulate, groupby
from pathlib import Path

from eval.workbench import Row, Rows, Workbench
from sst.assist.cues import LineCues
from sst.assist.terms import Terms
from sst.evaluation.datasets import read_realsi
from sst.evaluation.validation import JsonFile
from sst.events import Cue
from sst.languages import is_spaced
from sst.stable.vocabulary import split_units

LABELS = Path(__file__).with_name("cues_labels.tsv")

Label = dict[str, str]


def cues(bench: Workbench) -> Rows:
    if not (folder := bench.corpus / "realsi").is_dir():
        return {}
    with LABELS.open(encoding="utf-8", newline="") as file:
        labels = list(csv.DictReader(file, delimiter="\t"))
    totals: dict[str, Counter[str]] = {}
    for (talk, split), own in groupby(labels, key=lambda label: (label["talk"], label["split"])):
        language, texts = _texts(folder / f"{talk}.json", split == "translations")
        counts = _counts(texts, language, list(own))
        for name in (split, f"{split} {language}"):
            totals.setdefault(name, Counter()).update(counts)
    return {name: _row(counts) for name, counts in sorted(totals.items())}


def _texts(path: Path, is_translated: bool) -> tuple[str, list[str]]:
    """A talk's language and segments."""
    talk = read_realsi(JsonFile(path))
    if not is_translated:
        return talk.language, [segment.text or "" for segment in talk.segments]
    (target,) = talk.segments[0].translations
    return target, [segment.translations[target] for segment in talk.segments]


def _counts(texts: list[str], language: str, labels: list[Label]) -> Counter[str]:
    counts = Counter(talks=1, labels=sum(label["is_required"] == "1" for label in labels))
    for index, text in enumerate(texts):
        unmatched = [label for label in labels if int(label["segment"]) == index]
        for cue in _number_cues(text, language):
            label = next((label for label in unmatched if _agree(cue, label)), None)
            if label is None:
                counts["wrong"] += 1
                continue
            unmatched.remove(label)
            counts["found" if label["is_required"] == "1" else "optional"] += 1
    return counts


def _number_cues(text: str, language: str) -> Iterator[Cue]:
    line = LineCues(1, language, "en" if language == "zh" else "zh", Terms())
    for said in accumulate(split_units(text, is_spaced(language))):
        yield from (cue for cue in line.advance(said, said == text.rstrip()) if cue.value)


def _agree(cue: Cue, label: Label) -> bool:
    start = cue.at or 0
    overlaps = start < int(label["end"]) and int(label["start"]) < start + len(cue.source)
    return overlaps and Decimal(cue.value or "NaN") == Decimal(label["value"])


def _row(counts: Counter[str]) -> Row:
    sizes = {key: counts[key] for key in ("talks", "labels", "found", "wrong", "optional")}
    return sizes | {
        "precision": round(100 * counts["found"] / max(counts["found"] + counts["wrong"], 1), 1),
        "recall": round(100 * counts["found"] / counts["labels"], 1),
    }
