"""A session that is stored nowhere, and takes its turns among the server's rooms."""

from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

from sst.assist.glossary import Glossary
from sst.audio import SAMPLE_RATE, Samples
from sst.cascade import Pipeline, Resume, Session
from sst.cascade.language import detect_language
from sst.errors import ConfigError, ModelError
from sst.events import Event, SessionEnd, SessionWarning
from sst.languages import english_name
from sst.server import metrics
from sst.server.audio.inbox import Inbox
from sst.server.openai.opening import Opening
from sst.server.records import Options
from sst.server.refusals import stopping
from sst.server.scheduler import TURN_S
from sst.server.sessions import Sessions

T = TypeVar("T")

_TURN = int(TURN_S * SAMPLE_RATE)
_LOSSES = ("gap", "untranslated")  # warnings that a model's outage has cost some text


@dataclass(frozen=True, kw_only=True)
class Order:
    """What a client has asked for."""

    sources: tuple[str, ...] = ()  # those that the speech may be in; none: any
    target: str | None = None
    latency: str | None = None
    speakers: bool = False
    keywords: tuple[str, ...] = ()


class Interpreter:
    """One task at a time may use it."""

    def __init__(self, sessions: Sessions, order: Order, detect_after_s: float) -> None:
        self._sessions = sessions
        self._opening = Opening(sessions.settings.endpoint, detect_after_s)
        self._session: Session | None = None
        self._heard = 0  # samples, up to the end of the session's last turn
        self.order = order
        self.source = sessions.settings.server.source  # until there is a session

    @property
    def language(self) -> str:
        """That of the text which was asked for."""
        return self.order.target or self.source

    @property
    def heard_s(self) -> float:
        return self._heard / SAMPLE_RATE

    async def hear(self, samples: Samples, inbox: Inbox | None = None) -> AsyncIterator[Event]:
        """`inbox` is where they came from, and knows their pace."""
        overdue_s, is_upload = (inbox.overdue_s, inbox.is_upload) if inbox else (0.0, False)
        if self._session is None:
            await self._turn(partial(self._opening.add, samples), len(samples))
            if len(self.order.sources) != 1 and not self._opening.is_enough:
                return
            self._session, samples = await self._open()
        for start in range(0, len(samples), _TURN):
            piece = samples[start : start + _TURN]
            feed = partial(self._session.feed, piece, overdue_s)
            events = await self._turn(feed, len(piece), is_upload)
            self._heard += len(piece)
            metrics.AUDIO.inc(len(piece) / SAMPLE_RATE)
            for event in events:
                yield _unless_failed(event)

    async def finish(self) -> AsyncIterator[Event]:
        if self._session is None:
            self._session, held = await self._open()
            async for event in self.hear(held):
                yield event
        for event in await self._turn(self._session.finish):
            yield _unless_failed(event)

    async def change(self, order: Order) -> AsyncIterator[Event]:
        """For the audio from now on, after the last words so far. If refused, nothing changes."""
        if self._session is None:
            if len(order.sources) == 1:
                await self._load(order.sources[0], order)
        elif order != self.order:
            source = order.sources[0] if len(order.sources) == 1 else self.source
            pipeline = await self._load(source, order)
            async for event in self.finish():
                yield event
            self.source, self._session = source, await self._begin(pipeline, source)
        self.order = order

    def abandon(self) -> None:
        """A turn that is under way must not go on waiting for a model's server."""
        if self._session:
            self._session.stop_waiting()

    async def _open(self) -> tuple[Session, Samples]:
        """The session, and the samples that have waited for it."""
        held, sources, detected = self._opening.samples, self.order.sources, None
        if len(sources) != 1:
            settings, engines = self._sessions.settings, self._sessions.engines
            detect = partial(
                detect_language, held, among=sources, settings=settings, engines=engines
            )
            detected = await self._turn(detect, _TURN)
        self.source = detected or (*sources, self.source)[0]
        try:
            pipeline = await self._load(self.source, self.order)
        except (ConfigError, ModelError) as error:
            if detected is None:
                raise
            heard = f"The speech was taken for {english_name(detected)}; `language` names another"
            raise (ConfigError if isinstance(error, ConfigError) else ModelError)(
                f"{heard}. Then: {error}"
            ) from None
        self._heard = self._opening.skipped
        return await self._begin(pipeline, self.source), held

    async def _load(self, source: str, order: Order) -> Pipeline:
        """Speech that is in the target language already is only transcribed."""
        targets = [order.target] if order.target and order.target != source else []
        return await self._sessions.load(source, targets, order.latency, Options(order.speakers))

    async def _begin(self, pipeline: Pipeline, source: str) -> Session:
        glossary = Glossary(tuple({source: (keyword,)} for keyword in self.order.keywords))
        resume = Resume(samples=self._heard) if self._heard else None
        return await self._turn(partial(pipeline.session, resume=resume, glossary=glossary))

    async def _turn(self, work: Callable[[], T], samples: int = 0, is_upload: bool = False) -> T:
        if self._sessions.stopping:
            raise stopping()
        results: list[T] = []
        scheduler = self._sessions.custody.scheduler
        await scheduler.run(lambda: results.append(work()), samples / SAMPLE_RATE, is_upload)
        return results[0]


def _unless_failed(event: Event) -> Event:
    """OpenAI's shapes cannot say that text is missing, except as an error."""
    if isinstance(event, SessionEnd) and event.reason == "error":
        raise ModelError(event.message)
    if isinstance(event, SessionWarning) and event.code in _LOSSES:
        raise ModelError(f"A model's server stayed down, and text was lost. {event.message}")
    return event
