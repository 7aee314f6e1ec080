"""The results of `sst bench`, to read."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from sst.bench.load import LAG_LIMIT_S

_COLUMN = 13


def text_templates(folder: Path) -> Environment:
    return Environment(
        loader=FileSystemLoader(folder),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )


def as_text(report: Mapping[str, Any]) -> str:
    templates = text_templates(Path(__file__).parent)
    templates.globals |= {"line": _line, "fixed": _fixed, "limit_s": LAG_LIMIT_S}
    return templates.get_template("report.txt.jinja").render(report=report)


def _line(label: object, *cells: object) -> str:
    return f"  {label!s:<32}" + "".join(f"{cell!s:>{_COLUMN}}" for cell in cells)


def _fixed(value: float | None, places: int = 2) -> str:
    return "-" if value is None else f"{value:.{places}f}"
