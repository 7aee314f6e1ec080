"""Byte streams that cannot seek, made fit for FFmpeg."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import SpooledTemporaryFile
from typing import BinaryIO, cast

from sst.audio.headers import wav_header
from sst.audio.resample import MAX_RATE, MIN_RATE
from sst.errors import InputError

EDGE_BYTES = 1 << 17  # more than a WAV header or an Ogg page
MAX_BUFFERED_BYTES = 8 << 30
MAX_IN_MEMORY_BYTES = 256 << 20
_IN_MEMORY_BYTES = 32 << 20


class Pipe:
    """Reads `file` forward only, and remembers its first and last bytes and its size."""

    def __init__(self, file: BinaryIO) -> None:
        # `read1` returns what has arrived, where `read` would wait for a full buffer.
        buffered = isinstance(file, io.BufferedReader)
        self._read = file.read1 if buffered else file.read  # type: ignore[attr-defined]
        self._ahead = b""
        self.head = b""
        self.tail = bytearray()
        self.size = 0
        self.end: int | None = None  # nothing is read beyond this

    def peek(self, count: int) -> bytes:
        """The next `count` bytes, or as many as there are, without consuming them."""
        while len(self._ahead) < count and (data := self._read(count - len(self._ahead))):
            self._ahead += data
        return self._ahead[:count]

    def read(self, count: int) -> bytes:
        if self.end is not None and not (count := min(count, self.end - self.size)):
            return b""
        data: bytes = self._ahead[:count] or self._read(count)
        self._ahead = self._ahead[count:]
        self.head += data[: EDGE_BYTES - len(self.head)]
        self.tail += data
        del self.tail[:-EDGE_BYTES]
        self.size += len(data)
        return data


def skip_wav_header(pipe: Pipe) -> dict[str, str] | None:
    """If this is a plain WAV, moves to its samples and returns FFmpeg's options for them.

    FFmpeg's own WAV reader first waits for 64 KiB, which is two seconds of live speech.
    """
    wav = wav_header(lambda start, count: pipe.peek(start + count)[start:])
    if not wav or not wav.is_16_bit_pcm or wav.channels not in (1, 2):
        return None
    if not MIN_RATE <= wav.rate <= MAX_RATE:
        return None
    pipe.read(wav.data_start)
    pipe.end = wav.data_end
    return {"sample_rate": str(wav.rate), "ch_layout": f"{wav.channels}c"}


def needs_seeking(pipe: Pipe) -> bool:
    """Whether this is an MP4 with its index behind its audio, as most recorders write it."""
    if pipe.peek(8)[4:] != b"ftyp":
        return False
    start = 0
    while start < EDGE_BYTES:
        box = pipe.peek(start + 8)[start:]
        size = int.from_bytes(box[:4])
        if box[4:] in (b"moov", b"mdat") or size < 8:
            return box[4:] != b"moov"
        start += size
    return True


def into_memory(pipe: Pipe, name: str) -> BinaryIO:
    """As `spooled`, but never on disk, and so for less."""
    memory = io.BytesIO()
    while data := pipe.read(1 << 20):
        if pipe.size > MAX_IN_MEMORY_BYTES:
            raise _refusal(name, f"is over {MAX_IN_MEMORY_BYTES >> 20} MiB")
        memory.write(data)
    memory.seek(0)
    return memory


@contextmanager
def spooled(pipe: Pipe, name: str) -> Iterator[BinaryIO]:
    """All of it, in memory or, if it is large, in a file that has no name."""
    with SpooledTemporaryFile(_IN_MEMORY_BYTES, buffering=0) as spool:
        while data := pipe.read(1 << 20):
            if pipe.size > MAX_BUFFERED_BYTES:
                raise _refusal(name, f"is over {MAX_BUFFERED_BYTES >> 30} GiB")
            try:
                while data:
                    data = data[spool.write(data) :]
            except OSError as error:
                raise _refusal(name, f"cannot be kept meanwhile ({error.strerror})") from None
        spool.seek(0)
        yield cast(BinaryIO, spool)


def _refusal(name: str, trouble: str) -> InputError:
    return InputError(
        f"{name} is an MP4 with its index at the end, which cannot be streamed, and {trouble}; "
        "rewrite it with ffmpeg's -movflags +faststart"
    )
