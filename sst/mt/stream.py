"""Translation of one line, as its source grows."""

from sst import languages
from sst.config.cascade import MtSettings
from sst.mt.t5.engine import T5Engine
from sst.nn.calls import Calls
from sst.stable.prefix import StablePrefix
from sst.stable.units import split_units

_EASE_PER_UNIT = 0.35


class Translation:
    def __init__(self, engine: T5Engine, settings: MtSettings) -> None:
        self._engine = engine
        self._is_offline = settings.policy == "offline"
        self._prefix = StablePrefix(engine.vocabulary, settings)

    def advance(self, source: str, closed: bool) -> Calls[str]:
        """The text to append, given all of the line so far. A closed line takes no more."""
        if self._is_offline and not closed:
            return ""
        engine, prefix = self._engine, self._prefix
        is_first = not prefix.tokens
        decoder, budget = yield from engine.read(source, closed)
        if closed:
            tokens = yield from prefix.flush(decoder, budget)
        else:
            read = len(split_units(source, languages.is_spaced(engine.source)))
            behind = read - len(engine.vocabulary.pieces(prefix.tokens))
            ease = max(behind, 0) * _EASE_PER_UNIT
            tokens = yield from prefix.advance(decoder, budget, ease, read)
        text = engine.vocabulary.text(tokens).rstrip()
        return text.lstrip() if is_first else text
