"""What the product costs on this machine: the parts of `sst bench`. Each gives rows of figures."""

from typing import Any

EventDict = dict[str, Any]  # an event as JSON
Row = dict[str, Any]
Rows = dict[str, Row]
