"""The cells of a sheet or a text file, before they are given a meaning."""

from dataclasses import dataclass, field
from typing import NamedTuple

from sst.assist.glossary import limits

# A row's filled cells, by column from 0.
Cells = dict[int, str]


class Row(NamedTuple):
    number: int
    cells: Cells
    fault: str = ""  # why it is not to be read
    loose_separator: str = ""  # if one of them may belong to a term


@dataclass
class Table:
    rows: list[Row]
    sheet: str = ""
    hidden: bool = False
    hidden_columns: set[int] = field(default_factory=set)


class Allowance:
    """What all the tables of one file may hold together."""

    def __init__(self) -> None:
        self._rows = limits.Budget(limits.MAX_ROWS, "rows")
        self._cells = limits.Budget(limits.MAX_CELLS, "filled cells")
        self._characters = limits.Budget(limits.MAX_CHARACTERS, "characters")

    def admit_row(self, cells: Cells) -> None:
        self._rows.spend()
        self.admit_cells(*cells.values())

    def admit_cells(self, *texts: str) -> None:
        self._cells.spend(len(texts))
        self._characters.spend(sum(map(len, texts)))
        longest = max(map(len, texts), default=0)
        limits.check(longest, limits.MAX_CELL_CHARACTERS, "characters in a cell")
