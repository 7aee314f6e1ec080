"""Starting a system as its users do, and reading what it costs."""

import socket
import subprocess
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Event, Lock, Thread
from typing import IO

import httpx
import psutil

from sst.bench import Row
from sst.errors import ModelError

HOST = "127.0.0.1"
_READY_WITHIN_S = 900  # a first start downloads the models
_SAMPLE_S = 0.05


class Process:
    """Memory is the resident set, in millions of bytes. CPU time is that of all its threads."""

    def __init__(self, child: "subprocess.Popen[str]", log: Path) -> None:
        self.child, self._log = child, log
        self._started = time.monotonic()
        self._watched, self._lock = psutil.Process(child.pid), Lock()
        self._cpu_s = self._cpu_before = self._mb = self._peak_mb = 0.0
        self.start_up_s = self.rest_mb = 0.0
        self.busy_mb = 0.0  # the most since it was ready

    def mark_ready(self) -> None:
        self.start_up_s = time.monotonic() - self._started
        self.restart_cpu_time()
        with self._lock:
            self.rest_mb = self.busy_mb = self._mb

    def restart_cpu_time(self) -> None:
        self._sample()
        self._cpu_before = self._cpu_s

    def busy_s(self) -> float:
        """CPU seconds since it was ready, or since the last restart of the count."""
        self._sample()
        return self._cpu_s - self._cpu_before

    def memory_mb(self) -> float:
        self._sample()
        return self._mb

    def spent(self, audio_s: float) -> Row:
        return {
            "audio_s": round(audio_s, 3),
            "cpu_per_audio_s": round(self.busy_s() / audio_s, 4),
            "peak_gb": round(self._peak_mb / 1000, 3),
            "start_up_s": round(self.start_up_s, 2),
        }

    def failure(self) -> ModelError:
        last = self._log.read_text("utf-8", "replace").strip().rpartition("\n")[2]
        cause = last.removeprefix("sst: error: ") or "it gave no reason"
        return ModelError(f"a measured process failed: {cause} (its messages are in {self._log})")

    def wait_for(self, url: str) -> None:
        with httpx.Client(trust_env=False) as client:
            while self.child.poll() is None and time.monotonic() < self._started + _READY_WITHIN_S:
                with suppress(httpx.TransportError):
                    if client.get(url).is_success:
                        return self.mark_ready()
                time.sleep(_SAMPLE_S)
        raise self.failure()

    def watch(self, done: Event) -> None:
        while not done.wait(_SAMPLE_S):
            self._sample()

    def _sample(self) -> None:
        with self._lock, suppress(psutil.Error):  # once it has ended, the last sample stands
            self._cpu_s = sum(self._watched.cpu_times()[:2])
            self._mb = self._watched.memory_info().rss / 1e6 or self._mb
            self.busy_mb, self._peak_mb = max(self.busy_mb, self._mb), max(self._peak_mb, self._mb)


@contextmanager
def started(
    command: Sequence[object], log: Path, environment: Mapping[str, str], piped: bool = False
) -> Iterator[Process]:
    log.parent.mkdir(parents=True, exist_ok=True)
    with log.open("w") as messages:
        out: int | IO[str] = subprocess.PIPE if piped else messages
        words, done = list(map(str, command)), Event()
        with subprocess.Popen(
            words, stdout=out, stderr=messages, env=environment, encoding="utf-8"
        ) as child:
            try:
                process = Process(child, log)
                Thread(target=process.watch, args=[done], daemon=True).start()
                yield process
            finally:
                done.set()
                child.terminate()
                with suppress(subprocess.TimeoutExpired):
                    child.wait(10)
                child.kill()


def free_port() -> int:
    with socket.create_server((HOST, 0)) as listener:
        port: int = listener.getsockname()[1]
        return port
