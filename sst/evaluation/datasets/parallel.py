"""Parallel text, one sentence a line, and the OmniSTEval files that give its lines times."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import yaml
from pydantic import BaseModel, TypeAdapter

from sst.errors import InputError
from sst.evaluation.log import Log
from sst.evaluation.reference import Reference, Segment
from sst.evaluation.validation import JsonFile, Place, Text, Time, validated
from sst.textfile import read_lines

BATCH = 100  # lines to a log, and so the most that an interrupted run loses


def sentences(path: Path) -> list[str]:
    """Blank lines keep their places, except at the end."""
    lines = [line.strip() for line in read_lines(path)]
    while lines and not lines[-1]:
        lines.pop()
    if not lines:
        raise InputError(f"{path} is empty")
    return lines


def rows(transcripts: Path | None, translations: Mapping[str, Path]) -> list[Segment]:
    paths: dict[str | None, Path] = {None: transcripts} if transcripts else {}
    paths.update(translations.items())
    columns = {language: sentences(path) for language, path in paths.items()}
    if len({len(lines) for lines in columns.values()}) > 1:
        # Stray blank lines in one file only; without them the files may still be parallel.
        columns = {language: list(filter(None, lines)) for language, lines in columns.items()}
    counts = {paths[language]: len(lines) for language, lines in columns.items()}
    if len(set(counts.values())) > 1:
        short = min(counts, key=counts.__getitem__)
        sizes = ", ".join(f"{path} has {count}" for path, count in counts.items())
        raise InputError(f"{short}, line {counts[short] + 1}: a sentence is missing ({sizes})")
    table = (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))
    return [
        Segment(text=row.get(None), translations={k: text for k, text in row.items() if k})
        for row in table
    ]


def in_batches(segments: Sequence[Segment], language: str) -> list[Reference]:
    return [
        Reference(
            name=f"lines-{start + 1:05}",
            language=language,
            segments=tuple(segments[start : start + BATCH]),
        )
        for start in range(0, len(segments), BATCH)
    ]


def for_log(path: Path, log: Log, target: str | None) -> Reference:
    """A reference from a file of translations alone. The log supplies the source text."""
    if target is None and len(log.targets) != 1:
        raise InputError(f"say which language {path} is in, with --to")
    segments = tuple(rows(None, {target or log.targets[0]: path}))
    return Reference(name=path.name, language=log.source or "en", segments=segments)


class _Entry(BaseModel, coerce_numbers_to_str=True):
    wav: Text
    offset: Time
    duration: Time
    speaker_id: Text | None = None


def read_segmentation(path: Path, rows: Sequence[Segment], language: str) -> list[Reference]:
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
