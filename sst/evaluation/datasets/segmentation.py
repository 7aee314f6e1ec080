"""OmniSTEval's segmentation files: `{wav, offset, duration}` for each line of the references."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import yaml
from pydantic import BaseModel, TypeAdapter

from sst.errors import InputError
from sst.evaluation.reference import Reference, Segment
from sst.evaluation.validation import JsonFile, Place, Text, Time, validated
from sst.textfile import read_lines


class _Entry(BaseModel, coerce_numbers_to_str=True):
    wav: Text
    offset: Time
    duration: Time
    speaker_id: Text | None = None


def read(path: Path, rows: Sequence[Segment], language: str) -> list[Reference]:
    """One reference a recording. `rows` are the texts, in the file's order."""
    is_json = path.suffix.lower() == ".json"
    entries = JsonFile(path).read_as(list[_Entry]) if is_json else _read_yaml(path)
    if len(rows) != len(entries):
        rows = [row for row in rows if row.text or any(row.translations.values())]
    if len(rows) != len(entries):
        raise InputError(
            f"{path} has {len(entries)} segments, but the references have {len(rows)} lines"
        )
    recordings = defaultdict(list)
    for entry, row in zip(entries, rows, strict=True):
        end = entry.offset + entry.duration
        recordings[entry.wav].append(
            replace(row, start=entry.offset, end=end, speaker=entry.speaker_id)
        )
    return [
        Reference(
            name=Path(wav).stem,
            language=language,
            segments=tuple(segments),
            audio=path.parent / wav,
        )
        for wav, segments in recordings.items()
    ]


def _read_yaml(path: Path) -> list[_Entry]:
    text = "\n".join(read_lines(path))
    try:
        value = yaml.safe_load(text)
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        mark = getattr(error, "problem_mark", None)
        reason = getattr(error, "problem", None) or "unreadable"
        line = mark.line + 1 if mark else 1
        raise InputError(f"{path}, line {line}: not valid YAML ({reason})") from None

    def line_of(place: Place) -> int:
        root = yaml.compose(text, yaml.SafeLoader)
        return int(root.value[place[0]].start_mark.line) + 1 if root and place else 1

    return validated(TypeAdapter(list[_Entry]), value, str(path), line_of)
