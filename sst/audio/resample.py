"""Audio of any rate, sample format and channel count, turned into mono at 16 kHz."""

import io
import wave

import av
import numpy as np

from sst.audio import SAMPLE_RATE, Samples
from sst.errors import InputError

MIN_RATE, MAX_RATE = 4_000, 768_000
MAX_CHANNELS = 64

_INVERTED_BELOW = -0.8  # correlation with the first channel


def check_shape(rate: int, channels: int) -> None:
    """Refuses absurd formats: at 1 Hz, a few bytes would become hours of audio."""
    if not MIN_RATE <= rate <= MAX_RATE:
        raise InputError(f"a sample rate of {rate} Hz is outside {MIN_RATE} to {MAX_RATE}")
    if channels > MAX_CHANNELS:
        raise InputError(f"{channels} channels are over the limit of {MAX_CHANNELS}")


class Resampler:
    """Converts one stream of frames, whose format may change on the way, as a broadcast's does."""

    def __init__(self) -> None:
        self._shape: tuple[str, str, int] | None = None
        self._converter: av.AudioResampler | None = None
        self._downmix = _Downmix(1)

    def feed(self, frame: av.AudioFrame) -> Samples:
        shape = (frame.format.name, frame.layout.name, frame.sample_rate)
        pieces = []
        if self._converter is None or shape != self._shape:
            check_shape(frame.sample_rate, frame.layout.nb_channels)
            pieces.append(self.flush())
            # The channels are kept: FFmpeg's own down-mix drops those it takes for a subwoofer's.
            self._converter = av.AudioResampler(format="flt", rate=SAMPLE_RATE, threads=1)
            self._downmix = _Downmix(frame.layout.nb_channels)
            self._shape = shape
        frame.pts = None
        return join([*pieces, *map(self._downmix, self._converter.resample(frame))])

    def flush(self) -> Samples:
        """The samples that the filter still holds. Feeding may start afresh afterwards."""
        converter, self._converter = self._converter, None
        return join([*map(self._downmix, converter.resample(None))] if converter else [])


class _Downmix:
    """The mean of all channels. One with inverted polarity is flipped, or it would cancel."""

    def __init__(self, channels: int) -> None:
        self._channels = channels
        self._with_first = np.zeros(channels)
        self._energy = np.zeros(channels)

    def __call__(self, frame: av.AudioFrame) -> Samples:
        interleaved = np.asarray(frame.to_ndarray(), np.float32).reshape(-1, self._channels)
        block: Samples = np.nan_to_num(interleaved, posinf=0, neginf=0)
        if self._channels == 1:
            return block[:, 0]
        self._with_first += (block * block[:, :1]).sum(axis=0)
        self._energy += (block * block).sum(axis=0)
        inverted = self._with_first < _INVERTED_BELOW * np.sqrt(self._energy * self._energy[0])
        mono: Samples = np.where(inverted, -block, block).mean(axis=1)
        return mono


class PcmDecoder:
    """Raw 16-bit little-endian mono at `rate`. How the bytes are cut never changes the samples."""

    def __init__(self, rate: int) -> None:
        check_shape(rate, 1)
        self._rate = rate
        self._resampler = Resampler()
        self._pending = b""
        # The filter always sees the same 10 ms blocks, so its output cannot depend on the cuts.
        self._block_bytes = 2 if rate == SAMPLE_RATE else 2 * (rate // 100)

    def feed(self, data: bytes) -> Samples:
        data = self._pending + data
        whole = len(data) - len(data) % self._block_bytes
        self._pending = data[whole:]
        if self._rate == SAMPLE_RATE:
            return np.frombuffer(data, "<i2", whole // 2).astype(np.float32) / np.float32(32768)
        starts = range(0, whole, self._block_bytes)
        return join([self._resample(data[start : start + self._block_bytes]) for start in starts])

    def flush(self) -> Samples:
        """What is still held back, less a last odd byte. Feeding may start afresh afterwards."""
        rest, self._pending = self._pending, b""
        pieces = [self._resample(rest)] if len(rest) >= 2 else []
        return join([*pieces, self._resampler.flush()])

    def _resample(self, data: bytes) -> Samples:
        values = np.frombuffer(data, "<i2", len(data) // 2).astype(np.int16)
        frame = av.AudioFrame.from_ndarray(values[None], format="s16", layout="mono")
        frame.sample_rate = self._rate
        return self._resampler.feed(frame)


def to_pcm(samples: Samples) -> bytes:
    """16-bit little-endian."""
    return np.rint(samples * 32768).clip(-32768, 32767).astype("<i2").tobytes()


def to_wav(samples: Samples) -> bytes:
    with wave.open(content := io.BytesIO(), "wb") as file:
        file.setparams((1, 2, SAMPLE_RATE, len(samples), "NONE", ""))
        file.writeframes(to_pcm(samples))
    return content.getvalue()


def join(pieces: list[Samples]) -> Samples:
    return np.concatenate(pieces) if pieces else np.zeros(0, np.float32)
