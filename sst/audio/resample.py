"""Audio of any rate and sample format, turned into floats at 16 kHz, and back into PCM."""

import io
import wave

import av
import numpy as np

from sst.audio import SAMPLE_RATE, Samples
from sst.errors import InputError

MIN_RATE, MAX_RATE = 4_000, 768_000
MAX_CHANNELS = 64


def check_shape(rate: int, channels: int) -> None:
    """Refuses absurd formats: at 1 Hz, a few bytes would become hours of audio."""
    if not MIN_RATE <= rate <= MAX_RATE:
        raise InputError(f"a sample rate of {rate} Hz is outside {MIN_RATE} to {MAX_RATE}")
    if channels > MAX_CHANNELS:
        raise InputError(f"{channels} channels are over the limit of {MAX_CHANNELS}")


class Resampler:
    """Converts one stream of frames, whose format may change on the way, as a broadcast's does.

    It returns pieces of shape `[samples, channels]`.
    """

    def __init__(self) -> None:
        self._shape: tuple[str, str, int] | None = None
        self._converter: av.AudioResampler | None = None

    def feed(self, frame: av.AudioFrame) -> list[Samples]:
        shape = (frame.format.name, frame.layout.name, frame.sample_rate)
        pieces = []
        if self._converter is None or shape != self._shape:
            check_shape(frame.sample_rate, frame.layout.nb_channels)
            pieces = self.flush()
            # The channels are kept: FFmpeg's own down-mix drops those it takes for a subwoofer's.
            self._converter = av.AudioResampler(format="flt", rate=SAMPLE_RATE, threads=1)
            self._shape = shape
        frame.pts = None
        return [*pieces, *map(_as_array, self._converter.resample(frame))]

    def flush(self) -> list[Samples]:
        """The samples that the filter still holds. Feeding may start afresh afterwards."""
        converter, self._converter = self._converter, None
        return [*map(_as_array, converter.resample(None))] if converter else []


def _as_array(frame: av.AudioFrame) -> Samples:
    values = np.asarray(frame.to_ndarray(), np.float32).reshape(-1, frame.layout.nb_channels)
    return np.nan_to_num(values, posinf=0, neginf=0)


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
        return join([*pieces, *(piece[:, 0] for piece in self._resampler.flush())])

    def _resample(self, data: bytes) -> Samples:
        values = np.frombuffer(data, "<i2", len(data) // 2).astype(np.int16)
        frame = av.AudioFrame.from_ndarray(values[None], format="s16", layout="mono")
        frame.sample_rate = self._rate
        return join([piece[:, 0] for piece in self._resampler.feed(frame)])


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
