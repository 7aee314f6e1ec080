"""One data folder, and the `sst serve` that is on it just now."""

import time

from tests.server.conftest import Api
from tests.server.programs import PATIENCE_S, SstServe, wait_until


class Server:
    def __init__(self, data):
        self._data, self._program = data, None
        self.api = None  # while it is up

    def when_up(self):
        return wait_until(lambda: self.api)

    def start(self):
        self._program = SstServe(self._data)
        self.api = Api(self._program.port_when_ready(), self._data)

    def kill(self):
        self.api = None
        if self._program:
            self._program.kill()

    def terminate(self):
        self.api = None
        self._program.process.terminate()
        status = self._program.process.wait(PATIENCE_S)
        assert status == 0, f"SIGTERM gave the exit status {status}"

    def kill_while_starting(self, after_s):
        """About when it ends the lines that the last kill left open."""
        self._program = SstServe(self._data)
        self._program.wait_for("Serving http")
        time.sleep(after_s)
        self.kill()
