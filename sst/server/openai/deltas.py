"""Lines into running text, which is all that OpenAI's clients know."""

from sst.events import Event, SessionEnd, Source, Target
from sst.languages import is_spaced


def separator(lang: str) -> str:
    """What stands between two lines."""
    return " " if is_spaced(lang) else ""


class Deltas:
    """Pieces whose plain concatenation is the text."""

    def __init__(self) -> None:
        self._line: int | None = None

    def of(self, event: Event, lang: str) -> str:
        """What `event` adds to the text in `lang`, which may be nothing."""
        if isinstance(event, SessionEnd) and self._line is not None:
            self._line = 0  # the next session counts its lines afresh
        if not isinstance(event, Source | Target) or event.lang != lang:
            return ""
        last, self._line = self._line, event.line
        if event.line == last:
            return event.text
        return ("" if last is None else separator(lang)) + event.text.lstrip()
