"""Decodes a media body while it is still arriving."""

import asyncio
from collections.abc import AsyncIterator, Generator
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, closing
from typing import BinaryIO, cast

from sst.errors import InputError
from sst.server.audio.decoders import decode_apart
from sst.server.audio.encoding import DECODED
from sst.server.audio.inbox import Inbox

AHEAD_S = 30  # decoded before it is needed, which shows whether a stream is live and how late


class _BlockingFile:
    """An inbox as the decoder's thread sees it."""

    def __init__(self, body: Inbox) -> None:
        self._body = body
        self._loop = asyncio.get_running_loop()
        self.error: Exception | None = None

    def read(self, size: int) -> bytes:
        try:
            return asyncio.run_coroutine_threadsafe(self._body.read(size), self._loop).result()
        except Exception as error:
            self.error = error  # shown as a plain end, so that FFmpeg hands over what it has
            return b""


def _decode(file: _BlockingFile) -> Generator[bytes, None, None]:
    try:
        with closing(decode_apart(cast(BinaryIO, file), "The body")) as decoding:
            for samples in decoding:
                yield samples.tobytes()
    except InputError:
        if file.error is None:
            raise
    if file.error:
        raise file.error


@asynccontextmanager
async def decoded(body: Inbox) -> AsyncIterator[Inbox]:
    """The samples in `body`, in the `DECODED` encoding."""
    loop = asyncio.get_running_loop()
    # A thread of its own: it waits on the network, which no shared worker may do.
    thread = ThreadPoolExecutor(1, "sst-decoder")
    chunks = _decode(_BlockingFile(body))

    async def pieces() -> AsyncIterator[bytes]:
        while piece := await loop.run_in_executor(thread, next, chunks, b""):
            yield piece

    try:
        async with Inbox(pieces(), AHEAD_S * DECODED.bytes_per_second) as samples:
            yield samples
    finally:
        body.cut_off(EOFError())  # wakes the thread if it is waiting for more
        await loop.run_in_executor(thread, chunks.close)
        thread.shutdown()
