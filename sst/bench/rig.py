"""What is measured: the languages and settings, and the commands that run with them."""

import json
import os
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from sst.bench.processes import HOST, Process, free_port, started
from sst.config import Settings, load_settings

SST = (sys.executable, "-m", "sst")


class Server(NamedTuple):
    process: Process
    port: int


@dataclass(frozen=True, kw_only=True)
class Rig:
    source: str
    targets: Sequence[str]
    logs: Path  # for the messages of the measured processes
    config: str | None = None
    overrides: Sequence[str] = ()  # each is KEY=VALUE
    environment: Mapping[str, str] = field(default_factory=lambda: dict(os.environ))
    say: Callable[[str], object] = lambda progress: None

    def settings(self, *overrides: str) -> Settings:
        return load_settings(self.config, [*self.overrides, *overrides])

    def run(
        self, command: str, *arguments: object, piped: bool = False
    ) -> AbstractContextManager[Process]:
        """An `sst` command. A `--set` among its `arguments` wins over the rig's."""
        settings = [word for override in self.overrides for word in ("--set", override)]
        settings += ["--config", self.config] if self.config else []
        environment = {k: v for k, v in self.environment.items() if k != "SST_API_KEY"}
        words = [*SST, command, *settings, *arguments]
        return started(words, self.logs / f"{command}.log", environment, piped)

    @contextmanager
    def serve(self, sessions: int = 1, viewers: int = 0) -> Iterator[Server]:
        """A server on loopback, once it is ready. Its store is its own, whatever the settings."""
        own = {
            "source": self.source,
            "targets": json.dumps(list(self.targets)),
            "store_url": '""',
            "max_sessions": sessions,
            "max_new_per_minute": sessions,
            "max_viewers": sessions + viewers,
        }
        options = [word for key in own for word in ("--set", f"server.{key}={own[key]}")]
        port = free_port()
        with (
            TemporaryDirectory() as data,
            self.run("serve", "--host", HOST, "--port", port, "--data", data, *options) as process,
        ):
            process.wait_for(f"http://{HOST}:{port}/healthz")
            yield Server(process, port)
