"""A session that has not ended: whose turn it is to send audio, and how it comes to an end."""

import asyncio
import logging
import time
import traceback
from collections.abc import Callable
from contextlib import nullcontext, suppress
from functools import partial
from http import HTTPStatus
from itertools import chain

from sst.assist.glossary import Glossary
from sst.audio.arrivals import Arrivals
from sst.errors import SstError
from sst.server.audio.encoding import Encoding
from sst.server.audio.inbox import Inbox
from sst.server.heartbeat import State
from sst.server.recorder import Edit, Recorder
from sst.server.records import Position
from sst.server.refusals import Refusal, stopping
from sst.server.scheduler import TURN_S, Scheduler
from sst.server.storage import LeaseLostError, OutageError

log = logging.getLogger(__name__)

SHUTDOWN_DRAIN_S = 3.0
CATCH_UP_S = 1.0
GATHER_S = 0.16  # small frames are joined up to the next step, or else to this length


def has_ended() -> Refusal:
    return Refusal(409, "ended", "The session has ended and takes no more audio.")


def _replaced() -> Refusal:
    return Refusal(409, "replaced", "Another publisher took over this session.")


class LiveSession:
    def __init__(self, recorder: Recorder, scheduler: Scheduler) -> None:
        self.closed = asyncio.Event()
        self.closing: Refusal | None = None  # what publishers are told from now on
        self._recorder = recorder
        self._scheduler = scheduler
        self._turn = asyncio.Lock()  # held by one publisher, or to close
        self._working = asyncio.Lock()
        self._catching_up: asyncio.Task[None] | None = None
        self._publishers: dict[tuple[Inbox, ...], Encoding] = {}
        self._pieces = Arrivals()  # the pace of audio that comes in one request after another
        self._last_active = time.monotonic()
        self._is_paused = False

    @property
    def position(self) -> Position:
        return self._recorder.position

    @property
    def ack(self) -> int:
        return self.position.ack

    @property
    def last_event_id(self) -> int:
        return self._recorder.journal.next_id - 1

    @property
    def has_publisher(self) -> bool:
        return bool(self._publishers)

    @property
    def backlog(self) -> int:
        return sum(inbox.backlog for inbox, *_ in self._publishers)

    @property
    def backlog_s(self) -> float:
        """Of media, only what has been decoded counts."""
        publishers = self._publishers.items()
        return sum(last.backlog / encoding.bytes_per_second for (*_, last), encoding in publishers)

    @property
    def lag_s(self) -> float | None:
        """From the arrival of a word's last sample to its commit, once there has been a word."""
        word_lag_s = self._recorder.journal.word_lag_s
        return None if word_lag_s is None else word_lag_s + self.backlog_s

    @property
    def is_speaking(self) -> bool:
        """Whether a publisher is sending audio, and no faster than speech."""
        return any(last.is_speaking for *_, last in self._publishers)

    @property
    def is_behind(self) -> bool:
        return self.is_speaking and self._recorder.is_behind

    @property
    def state(self) -> State:
        return "paused" if self._is_paused else "behind" if self.is_behind else None

    @property
    def idle_s(self) -> float:
        arrivals = [inbox.last_arrival for inbox, *_ in self._publishers]
        return time.monotonic() - max([self._last_active, *arrivals])

    @property
    def is_leaving(self) -> bool:
        """Whether it is closing on this gateway only, and may be claimed again."""
        return self.closing is not None and self.closing.code in ("replaced", "moved", "store")

    async def start(self) -> None:
        async with self._turn:
            await self._work(self._recorder.start)

    async def publish(
        self,
        encoding: Encoding,
        offset: int | None,
        *inboxes: Inbox,
        on_progress: Callable[[], None] = lambda: None,
        is_piece: bool = False,
    ) -> None:
        """Processes the last of `inboxes`, each of which is filled from the one before.

        A piece has a known length, so its pace shows only together with the pieces before it.
        """
        if self.closing:
            raise self.closing
        # The newest publisher wins, since the old one may be a dead link that it replaces.
        self._wind_up(_replaced())
        self._publishers[inboxes] = encoding
        pace = self._pieces if is_piece else None
        try:
            with pace.piece() if pace else nullcontext():
                inboxes[-1].holds_audio(encoding.bytes_per_second, pace)
                async with self._turn:
                    await self._consume(inboxes[-1], encoding, offset, on_progress)
        finally:
            del self._publishers[inboxes]

    async def edit(self, change: Edit) -> None:
        """Something that the host changes during the talk, between two pieces of audio."""
        await self._unless_closing(partial(self._recorder.edit, change))

    def set_glossary(self, glossary: Glossary) -> str:
        """Blocks its caller, but not the audio. Gives the JSON that was stored."""
        return self._recorder.set_glossary(glossary)

    async def pause(self) -> None:
        """Commits and translates the last words of the audio that has arrived."""
        for inbox in chain.from_iterable(list(self._publishers)):
            await inbox.caught_up()
        self._is_paused = True
        await self._unless_closing(self._recorder.pause)

    async def end(self, discard: bool) -> None:
        await self._close(has_ended(), partial(self._recorder.finish, "ended"), discard)
        if self.closing and self.closing.status != HTTPStatus.CONFLICT:
            raise self.closing  # it closed without ending: failed, deleted or suspended

    async def expire(self, idle_s: float) -> None:
        message = f"No audio arrived for {idle_s:g} seconds."
        finish = partial(self._recorder.finish, "idle", message)
        await self._close(Refusal(409, "idle", f"The session has ended. {message}"), finish, False)

    async def suspend(self) -> None:
        self._recorder.stop_waiting()
        asyncio.get_running_loop().call_later(SHUTDOWN_DRAIN_S, self._cut_off, stopping())
        await self._close(stopping(), self._recorder.suspend, discard=False)

    async def hand_over(self) -> None:
        """Stores the last words, for a gateway that has a newer publisher."""
        await self._close(_replaced(), self._recorder.suspend, discard=False)

    async def give_up(self) -> None:
        await self._close(LeaseLostError(), None, discard=True)

    async def abandon(self) -> None:
        await self._close(Refusal(404, "not_found", "The session was deleted."), None, discard=True)

    async def _consume(
        self, inbox: Inbox, encoding: Encoding, offset: int | None, on_progress: Callable[[], None]
    ) -> None:
        size = int(TURN_S * encoding.rate) * encoding.sample_bytes
        recorder, has_begun = self._recorder, False
        while data := await inbox.read(size):
            self._is_paused = self._is_paused and not data.strip(b"\0")  # silence is no resumption
            overdue_s = inbox.overdue_among(self.backlog_s)
            if has_begun:
                work = partial(recorder.feed, data, overdue_s)
            else:  # only now, since a body that brings no audio must not leave a gap behind
                work, has_begun = partial(recorder.begin, encoding, offset, data, overdue_s), True
            await self._work(work, len(data) / encoding.bytes_per_second, inbox.is_upload)
            on_progress()
            await inbox.gather(min(recorder.wanted_s, GATHER_S))

    async def _unless_closing(self, work: Callable[[], SstError | None]) -> None:
        problems: list[Exception | None] = []
        # The session may have begun to close while this waited for its turn.
        await self._work(lambda: problems.append(self.closing or work()))
        if problem := problems[0]:
            raise problem

    async def _close(
        self, reason: Refusal, last_work: Callable[[], None] | None, discard: bool
    ) -> None:
        (self._cut_off if discard else self._wind_up)(reason)
        if self.closing:
            await self.closed.wait()
            return
        self.closing = reason
        async with self._turn:
            if last_work and not self.closed.is_set():
                await self._work(last_work)
            self._mark_closed()

    async def _work(
        self, work: Callable[[], None], audio_s: float = 0.0, is_upload: bool = False
    ) -> None:
        async with self._working:
            if self.closing and self.closed.is_set():
                raise self.closing  # it failed while catching up
            await self._run(work, audio_s, is_upload)
        self._last_active = time.monotonic()
        if self._recorder.is_waiting and not self._catching_up:
            self._catching_up = asyncio.create_task(self._catch_up())

    async def _catch_up(self) -> None:
        """Finishes what a model's outage put off, even if no more audio comes."""
        with suppress(Refusal):  # a failure closes the session, and is logged
            while self._recorder.is_waiting and not self.closing:
                await asyncio.sleep(CATCH_UP_S)
                async with self._working:
                    if not self.closing:
                        await self._run(self._recorder.catch_up, 0.0)
        self._catching_up = None

    async def _run(self, work: Callable[[], None], audio_s: float, is_upload: bool = False) -> None:
        try:
            await self._scheduler.run(work, audio_s, is_upload)
        except (LeaseLostError, OutageError) as refusal:
            raise self._let_go(refusal) from None
        except Exception as error:
            raise await self._fail(error) from None

    def _let_go(self, reason: Refusal) -> Refusal:
        """As after a crash, the next holder ends the open lines and the publisher resumes."""
        log.warning("A session was let go. %s", reason)
        self.closing = reason
        self._cut_off(reason)
        self._mark_closed()
        return reason

    async def _fail(self, error: Exception) -> Refusal:
        """A failing model or disk ends this session, and no other."""
        log.error("A session failed", exc_info=error)
        traceback.clear_frames(error.__traceback__)  # they hold the step's memory
        cause = str(error) if isinstance(error, SstError) else f"{type(error).__name__}: {error}"
        self.closing = Refusal(500, "failed", f"The session failed. {cause}")
        self._cut_off(self.closing)
        try:
            await asyncio.to_thread(self._recorder.fail, cause)
        except Exception:
            log.exception("The end of a failed session could not be stored")
        self._mark_closed()
        return self.closing

    def _mark_closed(self) -> None:
        self._recorder.release()
        self.closed.set()

    def _wind_up(self, reason: Refusal) -> None:
        for inbox, *_ in self._publishers:
            inbox.wind_up(reason)

    def _cut_off(self, reason: Refusal) -> None:
        self._recorder.stop_waiting()
        for inbox in chain.from_iterable(self._publishers):
            inbox.cut_off(reason)
