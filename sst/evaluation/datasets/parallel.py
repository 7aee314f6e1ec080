"""Parallel text: one file a language, one sentence a line."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from sst.errors import InputError
from sst.evaluation.log import Log
from sst.evaluation.reference import Reference, Segment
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
    """A file of translations alone, for a log that says what was fed and in which language."""
    if target is None and len(log.targets) != 1:
        raise InputError(f"say which language {path} is in, with --to")
    segments = tuple(rows(None, {target or log.targets[0]: path}))
    return Reference(name=path.name, language=log.source or "en", segments=segments)
