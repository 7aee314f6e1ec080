"""Telling a file that was cut short from one that ended. FFmpeg just stops at either."""

import os
from typing import BinaryIO

import av
from av.container import InputContainer

from sst.audio.headers import ReadAt, mp3_data_end, wav_header
from sst.audio.pipe import EDGE_BYTES, Pipe

# Formats whose header states the length. For others FFmpeg guesses it from the bit rate.
_STATE_LENGTH = frozenset({"aiff", "asf", "avi", "caf", "flac", "flv", "matroska", "mov", "wv"})
_STATE_PACKET_SIZE = frozenset({"aac", "avi", "flv", "mov"})
_SLACK_S = 0.15  # codec priming and padding
_SLACK_WITH_VIDEO_S = 1.0  # the last picture may have no duration
_MP3_SLACK = 0.98  # some encoders count tags into the size, and taggers later strip them


class TruncationCheck:
    """Watches a container's packets, and compares their end with what the file promised."""

    def __init__(self, container: InputContainer) -> None:
        self._format = container.format.name.split(",")[0]
        self._length_s = length_s(container)
        self._slack_s = _SLACK_WITH_VIDEO_S if container.streams.video else _SLACK_S
        self._reached_s = 0.0
        self._last_packet_is_partial = False

    def see(self, packet: "av.Packet[av.stream.Stream]") -> None:
        if packet.size:
            self._last_packet_is_partial = packet.is_corrupt or (
                self._format == "aac" and _is_partial_adts_frame(bytes(packet))
            )
        start = packet.dts if packet.pts is None else packet.pts
        if start is not None and packet.time_base:
            end_s = float((start + (packet.duration or 0)) * packet.time_base)
            self._reached_s = max(self._reached_s, end_s)

    def is_truncated(self, raw: BinaryIO | Pipe | None) -> bool:
        """Call after the last packet, with the container's bytes unless they came from a URL."""
        if self._format in _STATE_PACKET_SIZE and self._last_packet_is_partial:
            return True
        if self._format in _STATE_LENGTH:
            return self._reached_s + self._slack_s < (self._length_s or 0)
        if raw is None:
            return False
        read_at, tail, size = _edges(raw)
        if self._format == "mp3":
            return size < _MP3_SLACK * (mp3_data_end(read_at) or 0)
        if wav := wav_header(read_at):
            return size < (wav.data_end or 0)
        return self._format == "ogg" and _ends_inside_ogg_page(tail)


def length_s(container: InputContainer) -> float | None:
    return container.duration / av.time_base if container.duration else None


def _edges(raw: BinaryIO | Pipe) -> tuple[ReadAt, bytes, int]:
    """A way to read the first bytes; the last bytes; and the size."""
    if isinstance(raw, Pipe):
        return lambda start, count: raw.head[start : start + count], bytes(raw.tail), raw.size

    def read_at(start: int, count: int) -> bytes:
        raw.seek(start)
        return raw.read(count)

    size = raw.seek(0, os.SEEK_END)
    return read_at, read_at(max(0, size - EDGE_BYTES), EDGE_BYTES), size


def _is_partial_adts_frame(frame: bytes) -> bool:
    return len(frame) < (int.from_bytes(frame[3:6]) >> 5) & 0x1FFF


def _ends_inside_ogg_page(tail: bytes) -> bool:
    # The end-of-stream flag is no guide: many recorders never set it.
    start = tail.rfind(b"OggS\0")
    if start < 0:
        return False
    page = tail[start:]
    return len(page) < 27 or len(page) < 27 + page[26] + sum(page[27 : 27 + page[26]])
