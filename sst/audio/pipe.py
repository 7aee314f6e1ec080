"""Byte streams that cannot seek, prepared for FFmpeg."""

import io
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import SpooledTemporaryFile
from typing import BinaryIO, NamedTuple, cast

from sst.audio.resample import MAX_RATE, MIN_RATE
from sst.errors import InputError

MAX_BUFFERED_BYTES = 8 << 30
_IN_MEMORY_BYTES = 32 << 20
_MAX_HEADER_BYTES = 1 << 17
# A program that writes WAV to a pipe cannot know the size, and puts 0, or about 2 or 4 GiB.
_UNKNOWN_WAV_SIZES = (range(1), range(0x7FFF0000, 0x80010000), range(0xFFFF0000, 1 << 32))


class Pipe:
    """Reads `file` forward only, with a look-ahead."""

    def __init__(self, file: BinaryIO) -> None:
        # `read1` returns what has arrived, where `read` would wait for a full buffer.
        buffered = isinstance(file, io.BufferedReader)
        self._read = file.read1 if buffered else file.read  # type: ignore[attr-defined]
        self._ahead = b""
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
        self.size += len(data)
        return data


class WavHeader(NamedTuple):
    is_16_bit_pcm: bool
    channels: int
    rate: int
    data_start: int
    data_end: int | None
    duration_s: float | None  # FFmpeg reports the length of what is there, and not this one


def wav_header(pipe: Pipe) -> WavHeader | None:
    """The header of a WAV stream, which is not consumed. None for any other format."""
    if pipe.peek(4) != b"RIFF" or pipe.peek(12)[8:] != b"WAVE":
        return None
    start, codec, channels, rate, block, bits = 12, 0, 0, 0, 0, 0
    while start < _MAX_HEADER_BYTES and len(chunk := pipe.peek(start + 8)[start:]) == 8:
        name, size = struct.unpack("<4sI", chunk)
        start += 8
        if name == b"fmt " and len(fields := pipe.peek(start + 16)[start:]) == 16:
            codec, channels, rate, block, bits = struct.unpack("<HHI4xHH", fields)
        elif name == b"data":
            end = None if any(size in sizes for sizes in _UNKNOWN_WAV_SIZES) else start + size
            is_uncompressed = rate and 0 < 8 * block == channels * bits
            duration_s = size / block / rate if end and is_uncompressed else None
            return WavHeader((codec, bits) == (1, 16), channels, rate, start, end, duration_s)
        start += size + size % 2
    return None


def skip_wav_header(pipe: Pipe, wav: WavHeader) -> dict[str, str] | None:
    """If this is a plain WAV, moves to its samples and returns FFmpeg's options for them.

    FFmpeg's own WAV reader first waits for 64 KiB, which is two seconds of live speech.
    """
    if not (wav.is_16_bit_pcm and wav.channels in (1, 2) and MIN_RATE <= wav.rate <= MAX_RATE):
        return None
    pipe.read(wav.data_start)
    pipe.end = wav.data_end
    return {"sample_rate": str(wav.rate), "ch_layout": f"{wav.channels}c"}


def needs_seeking(pipe: Pipe) -> bool:
    """Whether this is an MP4 with its index behind its audio, as most recorders write it."""
    if pipe.peek(8)[4:] != b"ftyp":
        return False
    start = 0
    while start < _MAX_HEADER_BYTES:
        box = pipe.peek(start + 8)[start:]
        size = int.from_bytes(box[:4])
        if box[4:] in (b"moov", b"mdat") or size < 8:
            return box[4:] != b"moov"
        start += size
    return True


@contextmanager
def spooled(pipe: Pipe, name: str) -> Iterator[BinaryIO]:
    """The whole stream as a seekable file: in memory, or in a temporary file if it is large."""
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
