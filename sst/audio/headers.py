"""What WAV and MP3 headers say that FFmpeg does not pass on."""

import struct
from collections.abc import Callable
from typing import NamedTuple

ReadAt = Callable[[int, int], bytes]  # takes a start and a count; gives fewer bytes at the end

MAX_WAV_HEADER_BYTES = 1 << 16
# A program that writes WAV to a pipe cannot know the size, and puts 0, or about 2 or 4 GiB.
_UNKNOWN_WAV_SIZES = (range(1), range(0x7FFF0000, 0x80010000), range(0xFFFF0000, 1 << 32))


class WavHeader(NamedTuple):
    is_16_bit_pcm: bool
    channels: int
    rate: int
    data_start: int
    data_end: int | None


def wav_header(read_at: ReadAt) -> WavHeader | None:
    if read_at(0, 4) != b"RIFF" or read_at(8, 4) != b"WAVE":
        return None
    start, codec, channels, rate, bits = 12, 0, 0, 0, 0
    while start < MAX_WAV_HEADER_BYTES and len(chunk := read_at(start, 8)) == 8:
        name, size = struct.unpack("<4sI", chunk)
        start += 8
        if name == b"fmt " and len(fields := read_at(start, 16)) == 16:
            codec, channels, rate, bits = struct.unpack("<HHI6xH", fields)
        elif name == b"data":
            end = None if any(size in sizes for sizes in _UNKNOWN_WAV_SIZES) else start + size
            return WavHeader((codec, bits) == (1, 16), channels, rate, start, end)
        start += size + size % 2
    return None


def mp3_data_end(read_at: ReadAt) -> int | None:
    """Where the frames end, if the first of them is a Xing or Info tag that says so."""
    start = 0
    if (id3 := read_at(0, 10)).startswith(b"ID3"):
        start = 10 + sum(byte << 7 * place for place, byte in enumerate(reversed(id3[6:])))
    frame = read_at(start, 52)
    for offset in (13, 21, 36):  # by MPEG version and channel count
        if len(tag := frame[offset : offset + 16]) == 16:
            name, flags, _, size = struct.unpack(">4sIII", tag)
            if name in (b"Xing", b"Info") and flags & 3 == 3:
                return start + int(size)
    return None
