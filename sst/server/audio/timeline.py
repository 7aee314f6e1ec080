"""Lays the bodies and frames of a session's publishers end to end on its 16 kHz clock."""

from collections import deque
from typing import NamedTuple

import numpy as np

from sst.audio import SAMPLE_RATE, Samples
from sst.audio.decode import PcmDecoder
from sst.server.audio.encoding import DECODED, Encoding
from sst.server.records import Position


class _Stretch(NamedTuple):
    """Where unbroken audio at one rate starts, in the publisher's samples and on the clock."""

    raw: int
    clock: int
    rate: int


class Timeline:
    def __init__(self, position: Position, spoken_until_s: float = 0.0) -> None:
        """Audio before `spoken_until_s` is dropped as overlap, even after `position`."""
        self.clock = max(position.settled, round(spoken_until_s * SAMPLE_RATE))
        self._raw = position.ack + (self.clock - position.settled) * position.rate // SAMPLE_RATE
        self._append_at = position.received  # beyond _raw if a restart lost unsettled audio
        self._stretches = deque([_Stretch(self._raw, self.clock, position.rate)])
        self._encoding = DECODED
        self._decoder: PcmDecoder | None = None
        self._partial_sample = b""
        self._overlap_bytes = 0

    def begin(self, encoding: Encoding, offset: int | None) -> tuple[Samples, int]:
        """Starts a body. Returns what the last one still owes, and the clock samples lost since."""
        if offset is not None or encoding != self._encoding:
            self._partial_sample = b""
        start = max(self._raw, self._append_at) if offset is None else offset
        self._append_at = 0
        self._overlap_bytes = max(0, self._raw - start) * encoding.sample_bytes
        hole = max(0, start - self._raw)
        if not hole and encoding == self._encoding:
            return np.empty(0, np.float32), 0  # the resampler runs on, wherever the cut was
        owed = self.flush()
        lost = -(-hole * SAMPLE_RATE // encoding.rate)
        self._raw += hole
        self.clock += lost
        self._encoding = encoding
        self._stretches.append(_Stretch(self._raw, self.clock, encoding.rate))
        return owed, lost

    def take(self, data: bytes) -> Samples:
        dropped = min(self._overlap_bytes, len(data))
        self._overlap_bytes -= dropped
        data = self._partial_sample + data[dropped:]
        count = len(data) // self._encoding.sample_bytes
        whole = count * self._encoding.sample_bytes
        data, self._partial_sample = data[:whole], data[whole:]
        self._raw += count
        if self._encoding == DECODED:
            return self._counted(np.frombuffer(data, np.float32).copy())
        self._decoder = self._decoder or PcmDecoder(self._encoding.rate)
        return self._counted(self._decoder.feed(data))

    def flush(self) -> Samples:
        decoder, self._decoder = self._decoder, None
        return self._counted(decoder.flush() if decoder else np.empty(0, np.float32))

    def position(self, settled: int) -> Position:
        """The position when the words of `settled` clock samples are stored."""
        stretches = self._stretches
        while len(stretches) > 1 and stretches[1].clock <= settled:
            stretches.popleft()
        raw, clock, rate = stretches[0]
        settled = min(max(settled, clock), self.clock)
        end = stretches[1].raw if len(stretches) > 1 else self._raw
        all_settled = settled == self.clock and self._decoder is None
        ack = end if all_settled else min(end, raw + (settled - clock) * rate // SAMPLE_RATE)
        return Position(ack, settled, max(self._raw, self._append_at), stretches[-1].rate)

    def _counted(self, samples: Samples) -> Samples:
        self.clock += len(samples)
        return samples
