"""Starting a system as its users do, and reading what it costs from Linux's /proc."""

import os
import re
import socket
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

import httpx

from sst.errors import ModelError

HOST = "127.0.0.1"
_READY_WITHIN_S = 300


class Process:
    def __init__(self, child: "subprocess.Popen[str]", log: Path) -> None:
        self.child, self._log = child, log
        self._started = time.monotonic()
        self.start_up_s = self._cpu_when_ready = self.peak_gb = 0.0

    def mark_ready(self) -> None:
        self.start_up_s = time.monotonic() - self._started
        self._cpu_when_ready = self._cpu_s()

    def busy_s(self) -> float:
        """CPU seconds since it was ready, over all its threads."""
        return self._cpu_s() - self._cpu_when_ready

    def note_memory(self) -> None:
        """The peak so far. It cannot be read once the process has ended."""
        if peak := re.search(r"VmHWM:\s*(\d+) kB", self._proc("status")):
            self.peak_gb = int(peak[1]) * 1024 / 1e9

    def failure(self) -> ModelError:
        return ModelError(f"a measured process failed; its messages are in {self._log}")

    def wait_for(self, url: str) -> None:
        with httpx.Client(trust_env=False) as client:
            while self.child.poll() is None and time.monotonic() < self._started + _READY_WITHIN_S:
                with suppress(httpx.TransportError):
                    if client.get(url).is_success:
                        return self.mark_ready()
                time.sleep(0.05)
        raise self.failure()

    def _cpu_s(self) -> float:
        user, system = self._proc("stat").rpartition(")")[2].split()[11:13]
        return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")

    def _proc(self, name: str) -> str:
        return Path("/proc", str(self.child.pid), name).read_text()


@contextmanager
def started(
    command: Sequence[object], log: Path, is_trial: bool, piped: bool = False
) -> Iterator[Process]:
    """Outside a trial the process chooses its own threads, whatever this shell has set."""
    environment = {k: v for k, v in os.environ.items() if is_trial or k != "OMP_NUM_THREADS"}
    log.parent.mkdir(parents=True, exist_ok=True)
    with log.open("w") as messages:
        out: int | IO[str] = subprocess.PIPE if piped else messages
        words = list(map(str, command))
        with subprocess.Popen(
            words, stdout=out, stderr=messages, env=environment, encoding="utf-8"
        ) as child:
            try:
                yield Process(child, log)
            finally:
                child.terminate()
                with suppress(subprocess.TimeoutExpired):
                    child.wait(10)
                child.kill()


def free_port() -> int:
    with socket.create_server((HOST, 0)) as listener:
        port: int = listener.getsockname()[1]
        return port
