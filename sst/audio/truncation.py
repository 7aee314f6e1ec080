"""Telling a file that was cut short from one that ended. FFmpeg just stops at either."""

import os
from typing import BinaryIO

import av
from av.container import InputContainer

from sst.audio.pipe import EDGE_BYTES, Pipe

# Formats whose header states the length. For others FFmpeg guesses it from the bit rate.
_STATE_LENGTH = frozenset({"aiff", "asf", "avi", "caf", "flac", "flv", "matroska", "mov", "wv"})
_STATE_PACKET_SIZE = frozenset({"aac", "avi", "flv", "mov"})
_SLACK_S = 0.15  # codec priming and padding
_SLACK_WITH_VIDEO_S = 1.0  # the last picture may have no duration
# A program that writes WAV to a pipe cannot know the size, and puts about 2 or 4 GiB instead.
_UNKNOWN_WAV_SIZES = (range(0x7FFF0000, 0x80010000), range(0xFFFF0000, 1 << 32))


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
            self._last_packet_is_partial = packet.is_corrupt
        start = packet.dts if packet.pts is None else packet.pts
        if start is not None and packet.time_base:
            end_s = float((start + (packet.duration or 0)) * packet.time_base)
            self._reached_s = max(self._reached_s, end_s)

    def is_truncated(self, raw: BinaryIO | Pipe | None) -> bool:
        """Call after the last packet, with the container's bytes unless they came from a URL."""
        if self._format in _STATE_PACKET_SIZE and self._last_packet_is_partial:
            return True
        if self._format in _STATE_LENGTH:
            return self._falls_short_of(self._length_s)
        if raw is None:
            return False
        if self._format == "mp3":
            return self._falls_short_of(self._length_s) and _mp3_states_length(raw)
        head, tail, size = _edges(raw)
        if self._format == "wav":
            return size < _wav_data_end(head)
        return self._format == "ogg" and _ends_inside_ogg_page(tail)

    def _falls_short_of(self, length: float | None) -> bool:
        return length is not None and self._reached_s + self._slack_s < length


def length_s(container: InputContainer) -> float | None:
    return container.duration / av.time_base if container.duration else None


def _edges(raw: BinaryIO | Pipe) -> tuple[bytes, bytes, int]:
    if isinstance(raw, Pipe):
        return raw.head, bytes(raw.tail), raw.size
    size = raw.seek(0, os.SEEK_END)
    raw.seek(0)
    head = raw.read(EDGE_BYTES)
    raw.seek(max(0, size - EDGE_BYTES))
    return head, raw.read(), size


def _mp3_states_length(raw: BinaryIO | Pipe) -> bool:
    """Only some MP3s do. With the file's size hidden, FFmpeg has nothing to guess from."""
    if isinstance(raw, Pipe):
        return True
    raw.seek(0)
    with av.open(Pipe(raw), "r", format="mp3", metadata_errors="ignore") as container:
        return length_s(container) is not None


def _wav_data_end(head: bytes) -> int:
    """Where the header says that the samples end; 0 if it does not say."""
    start = 12
    while head.startswith(b"RIFF") and start + 8 <= len(head):
        size = int.from_bytes(head[start + 4 : start + 8], "little")
        if head[start : start + 4] == b"data":
            return 0 if any(size in sizes for sizes in _UNKNOWN_WAV_SIZES) else start + 8 + size
        start += 8 + size + size % 2
    return 0


def _ends_inside_ogg_page(tail: bytes) -> bool:
    # The end-of-stream flag is no guide: many recorders never set it.
    start = tail.rfind(b"OggS\0")
    if start < 0:
        return False
    page = tail[start:]
    return len(page) < 27 or len(page) < 27 + page[26] + sum(page[27 : 27 + page[26]])
