"""Any file or stream that FFmpeg reads, decoded as it arrives."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import av
from av.container import InputContainer

from sst.audio import SAMPLE_RATE, Samples
from sst.audio.pipe import Pipe, WavHeader, needs_seeking, skip_wav_header, spooled, wav_header
from sst.audio.resample import PcmDecoder, Resampler, join
from sst.errors import InputError

__all__ = ["PcmDecoder", "decode", "decode_stream", "duration", "is_url", "load"]

NETWORK_TIMEOUT_S = 30.0

# Left alone, FFmpeg listens to several seconds of a live stream before it hands over any.
_QUICK_START = {"analyzeduration": "300000", "max_probe_packets": "1"}
# With no protocol allowed, a playlist or concat list can open neither a file nor a URL.
_SELF_CONTAINED = {"protocol_whitelist": "none"}
# Formats whose header states the length. For others FFmpeg guesses it from the bit rate.
_STATE_LENGTH = frozenset({"aiff", "asf", "avi", "caf", "flac", "flv", "matroska", "mov", "wv"})
_SLACK_S = 0.15  # codec priming and padding
_SLACK_WITH_VIDEO_S = 1.0  # the last picture may have no duration


def is_url(source: str | Path) -> bool:
    return isinstance(source, str) and re.match(r"[A-Za-z][A-Za-z0-9+]+://", source) is not None


def decode(source: str | Path) -> Iterator[Samples]:
    """The audio of a file or URL. A truncated one yields what it has, then raises InputError."""
    if is_url(source):
        name = re.sub(r"//[^/]*@", "//", str(source), count=1)  # no password in messages
        yield from _samples(_open(str(source), name, _QUICK_START), name, None)
        return
    path = Path(source)
    try:
        file = path.open("rb")
    except OSError as error:
        raise InputError(f"cannot read {source}: {error.strerror}") from None
    with file:
        if not path.is_file():
            yield from decode_stream(file, str(source))
        elif not path.stat().st_size:
            raise InputError(f"{source} is empty")
        else:
            yield from _samples(_open_file(path), str(source), wav_header(Pipe(file)))


def decode_stream(file: BinaryIO, name: str = "the input") -> Iterator[Samples]:
    """Like `decode`, for untrusted bytes, seekable or not. Nothing but `file` is opened."""
    pipe = Pipe(file)
    if not pipe.peek(1):
        raise InputError(f"{name} is empty")
    wav = wav_header(pipe)
    if hasattr(file, "seekable") and file.seekable():
        file.seek(0)
        yield from _samples(_open(file, name, _SELF_CONTAINED), name, wav)
    elif needs_seeking(pipe):
        with spooled(pipe, name) as whole:
            yield from _samples(_open(whole, name, _SELF_CONTAINED), name, None)
    else:
        pcm = skip_wav_header(pipe, wav) if wav else None
        options = _SELF_CONTAINED | _QUICK_START | (pcm or {})
        yield from _samples(_open(pipe, name, options, "s16le" if pcm else None), name, wav)


def load(path: str | Path) -> Samples:
    """A whole recording at once."""
    return join(list(decode(path)))


def duration(source: str | Path) -> float | None:
    """A file's length in seconds. None for a URL or a pipe, which can be read only once."""
    try:
        if is_url(source) or not Path(source).is_file():
            return None
        with _open_file(Path(source)) as container:
            return _length_s(container)
    except (InputError, OSError):
        return None


def _open_file(path: Path) -> InputContainer:
    # The prefix keeps a colon in the file's name from being read as a protocol.
    return _open(f"file:{path}", str(path), {})


def _open(
    source: str | BinaryIO | Pipe, name: str, options: dict[str, str], form: str | None = None
) -> InputContainer:
    timeout = NETWORK_TIMEOUT_S if isinstance(source, str) and is_url(source) else None
    try:
        return av.open(
            source, "r", form, container_options=options, timeout=timeout, metadata_errors="ignore"
        )
    except av.FFmpegError as error:
        if timeout and not isinstance(error, av.InvalidDataError):
            raise InputError(f"cannot open {name}: {_cause(error)}") from None
        raise InputError(
            f"{name} is not audio or video in a known format, or is truncated or damaged"
        ) from None


def _length_s(container: InputContainer) -> float | None:
    return container.duration / av.time_base if container.duration else None


class _LengthCheck:
    """Compares the end of the packets with the length in the header, to notice a truncated file."""

    def __init__(self, container: InputContainer, wav: WavHeader | None) -> None:
        is_stated = container.format.name.split(",")[0] in _STATE_LENGTH
        stated_s = wav.duration_s if wav else _length_s(container) if is_stated else None
        slack_s = _SLACK_WITH_VIDEO_S if container.streams.video else _SLACK_S
        self._expected_s = (stated_s or 0) - slack_s
        self._reached_s = 0.0

    def see(self, packet: "av.Packet[av.stream.Stream]") -> None:
        start = packet.dts if packet.pts is None else packet.pts
        if start is not None and packet.time_base:
            end_s = float((start + (packet.duration or 0)) * packet.time_base)
            self._reached_s = max(self._reached_s, end_s)

    @property
    def is_truncated(self) -> bool:
        return self._reached_s < self._expected_s


def _samples(container: InputContainer, name: str, wav: WavHeader | None) -> Iterator[Samples]:
    resampler = Resampler()
    check = _LengthCheck(container, wav)
    count = 0
    problem = None
    with container:
        try:
            for frame in _frames(container, name, check):
                if len(samples := resampler.feed(frame)):
                    count += len(samples)
                    yield samples
        except MemoryError:
            problem = "has a packet that takes too much memory to decode"
        except av.FFmpegError as error:
            problem = f"is truncated or damaged ({_cause(error)})"
    if len(samples := resampler.flush()):
        count += len(samples)
        yield samples
    if problem is None and check.is_truncated:
        problem = "is truncated"
    if problem:
        raise InputError(f"{name} {problem}: its audio breaks off at {count / SAMPLE_RATE:.1f} s")
    if not count:
        raise InputError(f"{name} holds no audio: it is empty or damaged")


def _frames(container: InputContainer, name: str, check: _LengthCheck) -> Iterator[av.AudioFrame]:
    tracks = [track for track in container.streams.audio if track.codec_context is not None]
    if not tracks:
        detail = " in a known codec" if container.streams.audio else ""
        raise InputError(f"{name} has no audio track{detail}")
    track = next((t for t in tracks if t.disposition & t.disposition.default), tracks[0])
    for packet in container.demux():
        check.see(packet)
        if packet.stream.index == track.index:
            try:
                yield from track.decode(packet)
            except MemoryError:
                raise
            except av.FFmpegError:
                continue  # as in any player, one bad packet does not end a broadcast


def _cause(error: av.FFmpegError) -> str:
    if isinstance(error, av.ExitError):
        return f"nothing arrived for {NETWORK_TIMEOUT_S:.0f} s"
    return str(error.strerror)
