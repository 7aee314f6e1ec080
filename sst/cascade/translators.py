"""The translators from one language into each of a session's targets."""

from collections.abc import Generator, Iterable
from typing import Any, TypeAlias

from sst import languages
from sst.cascade.engines import Engines, suited
from sst.config.cascade import MtSettings
from sst.errors import ConfigError
from sst.events import Event, SessionWarning, Target
from sst.mt.catalogue import model_for
from sst.mt.stream import Translation
from sst.nn.calls import Call

# What the cascade is made of: it yields events to emit, and calls to run and send back.
Steps: TypeAlias = Generator[Call | Event, Any, None]


class Translators:
    def __init__(
        self, source: str, targets: Iterable[str] | str, settings: MtSettings, engines: Engines
    ) -> None:
        names = [targets] if isinstance(targets, str) else targets
        self.targets = tuple(dict.fromkeys(map(languages.normalise, names)))
        for target in self.targets:  # all of them, before any download
            if target == source:
                raise ConfigError(f"{source} is the source language, and cannot be a target too")
            if settings.model == "auto":
                model_for(source, target)
        self._engines = {t: engines.translator(settings, source, t) for t in self.targets}
        self.models = {f"mt.{t}": engine.description for t, engine in self._engines.items()}
        self.warnings: list[SessionWarning] = []
        self._settings = {}
        for target, engine in self._engines.items():
            self._settings[target], warnings = suited(settings, engine, f"{source} to {target}")
            self.warnings += warnings

    def begin(self, line: int) -> "Translations":
        streams = {t: Translation(engine, self._settings[t]) for t, engine in self._engines.items()}
        return Translations(line, streams)


class Translations:
    """One line on its way into every target language."""

    def __init__(self, line: int, streams: dict[str, Translation]) -> None:
        self._line, self._streams = line, streams

    def advance(self, source: str, closed: bool) -> Steps:
        for language, stream in self._streams.items():
            if text := (yield from stream.advance(source, closed)):
                yield Target(line=self._line, lang=language, text=text)
