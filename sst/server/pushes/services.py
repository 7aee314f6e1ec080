"""What Zoom, Teams and YouTube each ask of a request."""

import re
import time
from abc import ABC, abstractmethod
from contextlib import suppress
from datetime import UTC, datetime
from typing import ClassVar

from sst.captions.plain import without_markup
from sst.captions.talk import regional_tag
from sst.languages import is_spaced
from sst.server.pushes.addresses import ServiceName
from sst.server.pushes.connection import Connection, Reply
from sst.server.pushes.state import Caption, PushState

_COUNT = re.compile(r"[0-9]{1,15}")
_UTF8_TEXT = "text/plain; charset=utf-8"
_CLOCK_TOLERANCE_S = 1.0  # a smaller change is the network's doing
_MOST_AHEAD_S = 366 * 86_400  # beyond this, the reply was no time of day


class Service(ABC):
    name: ClassVar[str]
    has_seq: ClassVar[bool] = True  # by which it knows a caption that is sent again
    _causes: ClassVar[dict[int, str]] = {}

    def __init__(self, state: PushState, connection: Connection) -> None:
        self._state = state
        self._connection = connection
        self._base, _, query = state.url.partition("?")
        # Kept as pasted, since a signature covers their very spelling.
        self._fields = [field for field in query.split("&") if not field.startswith("seq=")]

    @abstractmethod
    async def send(self, caption: Caption) -> Reply: ...

    async def greet(self) -> Reply | None:
        """Learns what the first caption needs. A reply says whether the URL works."""
        return None

    async def heartbeat(self) -> Reply | None:
        return None

    def may_retry(self, reply: Reply) -> bool:
        return True

    def explain(self, reply: Reply) -> str:
        """Never in the service's own words, which may repeat the URL."""
        if reply.status is None:
            return f"{self.name} {reply.text}."
        cause = self._causes.get(reply.status)
        return f"{self.name} answered {reply.status}" + (f": {cause}." if cause else ".")

    def _url(self, *more: str, subpath: str = "") -> str:
        return f"{self._base}{subpath}?{'&'.join(filter(None, [*self._fields, *more]))}"


class Zoom(Service):
    name = "Zoom"
    _causes: ClassVar = {
        400: "the meeting has not started",
        403: "the URL is incomplete or no longer valid, so copy the API token again",
    }
    _knows_seq = False

    async def greet(self) -> None:
        await self._ask_seq()

    async def send(self, caption: Caption) -> Reply:
        if not self._knows_seq and (theirs := await self._ask_seq()) > (caption.seq or 0):
            caption.seq = self._state.seq = theirs + 1
        lang = self._state.info.lang
        tag = "jp-JP" if lang == "ja" else regional_tag(lang)  # as Zoom spells it
        has_tag = any(field.startswith("lang=") for field in self._fields)
        url = self._url(f"seq={caption.seq}", "" if has_tag else f"lang={tag}")
        ending = "\n" if caption.is_last else " " * is_spaced(lang)  # Zoom joins what it gets
        reply = await self._connection.post(url, caption.text + ending, _UTF8_TEXT)
        self._knows_seq |= reply.is_success
        return reply

    async def _ask_seq(self) -> int:
        """The meeting may have had captions before, from us or from another program."""
        reply = await self._connection.get(self._url(subpath="/seq"))
        self._knows_seq = reply.is_success
        theirs = int(reply.text) if reply.is_success and _COUNT.fullmatch(reply.text) else 0
        self._state.seq = max(self._state.seq, theirs)
        return theirs


class Teams(Service):
    name = "Teams"
    has_seq = False
    _causes: ClassVar = {
        401: "the token is wrong or has expired, so copy the CART link again",
        404: "the meeting or its captions have not started",
    }

    async def send(self, caption: Caption) -> Reply:
        return await self._connection.post(self._state.url, caption.text, _UTF8_TEXT)

    def may_retry(self, reply: Reply) -> bool:
        """With no `seq`, a caption that may have arrived would be shown twice."""
        return not reply.may_have_arrived and reply.status not in (400, 401, 404)


class YouTube(Service):
    name = "YouTube"
    _ahead_s = 0.0  # its clock, of ours

    async def greet(self) -> Reply:
        return await self.heartbeat()

    async def heartbeat(self) -> Reply:
        return await self._post(self._state.seq, "")

    async def send(self, caption: Caption) -> Reply:
        moment = datetime.fromtimestamp(caption.at + self._ahead_s, UTC).replace(tzinfo=None)
        stamp = moment.isoformat(timespec="milliseconds")
        return await self._post(caption.seq, f"{stamp}\n{without_markup(caption.text)}\n")

    async def _post(self, seq: int | None, body: str) -> Reply:
        began = time.time()
        reply = await self._connection.post(self._url(f"seq={seq}"), body, "text/plain")
        with suppress(ValueError):  # not every reply is its time
            theirs = datetime.fromisoformat(reply.text).replace(tzinfo=UTC).timestamp()
            ahead_s = theirs - (began + time.time()) / 2
            if _CLOCK_TOLERANCE_S < abs(ahead_s - self._ahead_s) < _MOST_AHEAD_S:
                self._ahead_s = ahead_s
        return reply


SERVICES: dict[ServiceName, type[Service]] = {"zoom": Zoom, "teams": Teams, "youtube": YouTube}
