"""The system's default microphone, through PortAudio."""

import queue
from collections.abc import Generator
from typing import Any

from sst.audio import Samples
from sst.audio.resample import PcmDecoder
from sst.errors import InputError

BLOCK_S = 0.032
STALL_S = 5.0


class Microphone:
    """Opens the device at once, so that a missing one is known early; records while iterated."""

    def __init__(self) -> None:
        try:
            import sounddevice
        except OSError:
            raise InputError(
                "the microphone needs the PortAudio library (on Debian: apt install libportaudio2)"
            ) from None
        self._blocks: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._failure: type[Exception] = sounddevice.PortAudioError
        try:
            # Many devices refuse any rate but their own.
            self._rate = round(sounddevice.query_devices(kind="input")["default_samplerate"])
        except self._failure:
            raise InputError("no microphone found: the system has no default input") from None
        try:
            self._stream = sounddevice.RawInputStream(
                samplerate=self._rate,
                blocksize=round(self._rate * BLOCK_S),
                channels=1,
                dtype="int16",
                callback=self._keep,
            )
        except self._failure as error:
            raise InputError(f"cannot open the microphone: {error}") from None

    def __iter__(self) -> Generator[Samples, None, None]:
        decoder = PcmDecoder(self._rate)
        try:
            with self._stream:
                while True:
                    yield decoder.feed(self._blocks.get(timeout=STALL_S))
        except self._failure as error:
            raise InputError(f"cannot record from the microphone: {error}") from None
        except queue.Empty:
            raise InputError("the microphone stopped sending audio; was it unplugged?") from None

    def _keep(self, block: Any, *_: object) -> None:
        self._blocks.put(bytes(block))
