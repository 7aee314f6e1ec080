"""The models for one source language and its targets, from which sessions are made."""

from collections.abc import Iterable, Iterator
from functools import partial
from os import PathLike, fspath

from sst import languages
from sst.audio import Samples
from sst.audio.pacing import paced
from sst.cascade.engines import Engines, suited
from sst.cascade.flow import Flow
from sst.cascade.lines import Lines
from sst.cascade.session import Resume, Session
from sst.cascade.translators import Translators
from sst.config import Settings
from sst.diar.stream import Speakers
from sst.errors import InputError, ModelError
from sst.events import Event, SessionStart


class Pipeline:
    def __init__(
        self,
        source: str,
        targets: Iterable[str] = (),
        *,
        settings: Settings | None = None,
        engines: Engines | None = None,
    ) -> None:
        """Loads the models, or shares those of `engines`. With no targets it only transcribes."""
        engines = engines or Engines(settings)
        self.settings = settings or engines.settings
        self.source = languages.normalise(source)
        latency = self.settings.latency
        self._translators = Translators(self.source, targets, self.settings.mt, engines, latency)
        self.targets = self._translators.targets
        chosen = engines.choose_recogniser(self.settings.asr, self.source)
        engine = chosen.engine
        asr, unused = engine.prepare(self.source, self.settings.asr, latency)
        asr, untuned = suited(asr, engine, "recognition")
        self._recognise = partial(engine.recognition, self.source, asr)
        models = {"asr": engine.description, **self._translators.models}
        warnings = [*chosen.warnings, *unused, *untuned, *self._translators.warnings]
        self._speakers = None
        if self.settings.speakers.enabled:
            self._speakers = engines.speakers(self.settings.speakers)
            models["speakers"] = self._speakers.description
            warnings += self._speakers.warnings()
        start = SessionStart(source=self.source, targets=self.targets, models=models)
        self._opening = start, *warnings

    def session(self, *, tentative: bool = False, resume: Resume | None = None) -> Session:
        at, endpoint = resume or Resume(), self.settings.endpoint
        speakers = Speakers(self._speakers, at.next_speaker) if self._speakers else None
        lines = Lines(self.source, self._translators, endpoint.max_line_s, at.next_line, speakers)
        flow = Flow(self._recognise, lines, endpoint, self.source, at.samples)
        return Session(flow, () if resume else self._opening, tentative, at)

    def run(
        self,
        audio: str | PathLike[str] | Samples,
        *,
        realtime: bool = False,
        tentative: bool = False,
    ) -> Iterator[Event]:
        """A whole session for a file, a URL or samples.

        If a file breaks off, its last words are delivered before the error is raised.
        """
        from sst.audio.decode import decode

        chunks = decode(fspath(audio)) if isinstance(audio, str | PathLike) else iter([audio])
        session, has_begun = self.session(tentative=tentative), False
        try:
            for chunk in paced(chunks) if realtime else chunks:
                for event in session.stream(chunk):
                    has_begun = True
                    yield event
        except InputError as error:
            if has_begun:
                yield from session.finish("ended", str(error))
            raise
        except ModelError as error:
            yield from session.finish("error", str(error))
            raise
        yield from session.finish()
