"""One realtime translation: a client's events in, and text deltas out."""

import asyncio
import secrets
import time
from collections.abc import AsyncIterator
from dataclasses import replace
from typing import Any

from fastapi import WebSocket, WebSocketDisconnect
from pydantic import ValidationError

from sst.audio.decode import PcmDecoder
from sst.errors import SstError
from sst.events import Event
from sst.languages import normalise
from sst.server.audio.encoding import Encoding
from sst.server.audio.inbox import Inbox
from sst.server.event_stream import SEND_TIMEOUT_S
from sst.server.openai import messages
from sst.server.openai.deltas import Deltas
from sst.server.openai.errors import error_body, refusal_for
from sst.server.openai.interpreter import Interpreter, Order
from sst.server.refusals import Refusal
from sst.server.scheduler import TURN_S
from sst.server.sessions import Sessions

DETECT_AFTER_S = 2.0
_PCM = Encoding(24_000, 2)
_TURN_BYTES = int(TURN_S * _PCM.rate) * _PCM.sample_bytes


class Call:
    def __init__(self, socket: WebSocket, sessions: Sessions, model: str, order: Order) -> None:
        self._socket, self._idle_s = socket, sessions.settings.server.idle_s
        self._about = {"id": _new_id("sess"), "type": "translation", "model": model}
        self._interpreter = Interpreter(sessions, order, DETECT_AFTER_S)
        self._transcription: messages.Transcription | None = None
        self._said, self._translated = Deltas(), Deltas()
        self._audio = Inbox(self._receive())
        self._audio.holds_audio(_PCM.bytes_per_second)
        self._working = asyncio.Lock()
        self._has_idled = False

    async def run(self) -> None:
        """Until the client closes the session, and its last words are out."""
        decoder, interpreter = PcmDecoder(_PCM.rate), self._interpreter
        try:
            await self._describe("session.created")
            async with self._audio:
                while data := await self._audio.read(_TURN_BYTES):
                    async with self._working:
                        await self._tell(interpreter.hear(decoder.feed(data), self._audio))
            await self._tell(interpreter.hear(decoder.flush()))
            await self._tell(interpreter.finish())
        finally:
            interpreter.abandon()
        if self._has_idled:
            raise Refusal(408, "idle", f"Nothing arrived for {self._idle_s:g} seconds.")

    async def send(self, kind: str, **fields: Any) -> None:
        event = {"type": kind, "event_id": _new_id("event"), **fields}
        try:
            await asyncio.wait_for(self._socket.send_json(event), SEND_TIMEOUT_S)
        except (RuntimeError, TimeoutError):  # it has closed, or reads nothing
            raise WebSocketDisconnect from None

    async def refuse(self, refusal: Refusal, event_id: object = None) -> None:
        cause = {"event_id": event_id if isinstance(event_id, str) else None}
        await self.send("error", error=error_body(refusal)["error"] | cause)

    async def _receive(self) -> AsyncIterator[bytes]:
        """The client's audio. Its other events are acted on in their place among it."""
        while (frame := await self._next_frame()) is not None:
            data: dict[str, Any] = {}
            try:
                data = messages.as_object(frame)
                match message := messages.MESSAGE.validate_python(data):
                    case messages.Append():
                        yield message.pcm()
                    case messages.Update():
                        await self._audio.caught_up()
                        async with self._working:
                            await self._update(message.session.audio or messages.Audio())
                    case messages.Close():
                        return
            except (SstError, ValidationError) as error:
                await self.refuse(refusal_for(error), data.get("event_id"))

    async def _next_frame(self) -> str | bytes | None:
        try:
            message = await asyncio.wait_for(self._socket.receive(), self._idle_s)
        except TimeoutError:
            self._has_idled = True
            return None
        if message["type"] != "websocket.receive":
            self._audio.cut_off(WebSocketDisconnect())  # nobody would read the rest
            return None
        frame: str | bytes = message.get("text") or message.get("bytes") or ""
        return frame

    async def _update(self, audio: messages.Audio) -> None:
        order, heard = self._interpreter.order, audio.input or messages.Input()
        if heard.language:
            order = replace(order, sources=(normalise(heard.language),))
        if audio.output and audio.output.language:
            order = replace(order, target=normalise(audio.output.language))
        await self._tell(self._interpreter.change(order))
        if "transcription" in heard.model_fields_set:
            self._transcription = heard.transcription
        await self._describe("session.updated")

    async def _describe(self, kind: str) -> None:
        order = self._interpreter.order
        source = next(iter(order.sources), None)
        audio = messages.Audio(
            input=messages.Input(transcription=self._transcription, language=source),
            output=messages.Output(language=order.target),
        )
        state = {"expires_at": int(time.time() + self._idle_s), "audio": audio.model_dump()}
        await self.send(kind, session=self._about | state)

    async def _tell(self, events: AsyncIterator[Event]) -> None:
        interpreter = self._interpreter
        async for event in events:
            elapsed_ms = round(1000 * interpreter.heard_s)
            if self._transcription and (delta := self._said.of(event, interpreter.source)):
                await self.send(
                    "session.input_transcript.delta", delta=delta, elapsed_ms=elapsed_ms
                )
            if delta := self._translated.of(event, interpreter.language):
                await self.send(
                    "session.output_transcript.delta", delta=delta, elapsed_ms=elapsed_ms
                )


def _new_id(kind: str) -> str:
    return f"{kind}_{secrets.token_hex(12)}"
