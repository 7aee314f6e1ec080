"""`sst serve` on loopback, and the other programs of a cluster with configs/cluster's files."""

import grp
import os
import pwd
import re
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

import redis

CONFIGS = Path(__file__).parents[2] / "configs" / "cluster"
PATIENCE_S = 180  # only stops a hang; nothing is asserted about time


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE_S
    while not (result := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.05)
    return result


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class SstServe:
    """Its log lies beside `data`."""

    def __init__(self, data, *options, **more):
        environment = {name: value for name, value in os.environ.items() if name != "SST_API_KEY"}
        command = [sys.executable, "-m", "sst", "serve", "--port", "0", "--data", str(data)]
        self.log = data.with_name(f"{time.monotonic_ns()}.log")
        with self.log.open("w") as output:
            self.process = subprocess.Popen(
                [*command, *options], stdout=output, stderr=output, env=environment | more
            )

    def wait_for(self, message):
        wait_until(lambda: message in self.log.read_text() or self.process.poll() is not None)
        assert self.process.poll() is None, self.log.read_text()

    def port_when_ready(self):
        self.wait_for("models are ready")
        return int(re.search(r"0\.1:(\d+)", self.log.read_text())[1])

    def kill(self):
        self.process.kill()
        self.process.wait()


class Valkey:
    program = shutil.which("valkey-server") or shutil.which("redis-server")
    password = "open-sesame"

    def __init__(self, folder, *options):
        self.folder, self.port, self.options = folder, free_port(), options
        self.url = f"redis://:{self.password}@127.0.0.1:{self.port}/0"
        self.client = redis.Redis.from_url(self.url, decode_responses=True)
        self.start()

    def start(self):
        command = [self.program, CONFIGS / "valkey.conf", "--dir", self.folder]
        command += ["--port", str(self.port), "--logfile", "valkey.log", *self.options, "-"]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, text=True)
        with self.process.stdin as more_settings:
            more_settings.write(f"requirepass {self.password}\n")
        wait_until(self._answers)

    def kill(self):
        self.process.kill()
        self.process.wait()
        self.client.close()

    def contents(self):
        return {key: self.client.dump(key) for key in self.client.scan_iter()}

    def _answers(self):
        assert self.process.poll() is None
        try:
            return self.client.ping()
        except redis.ConnectionError:
            return False


class Nginx:
    """Only the three ports differ from the shipped file."""

    def __init__(self, folder, gateway_ports):
        self.folder, self.port = folder, free_port()
        text = (CONFIGS / "nginx.conf").read_text()
        for shipped, port in zip((8080, 8101, 8102), (self.port, *gateway_ports), strict=True):
            assert text.count(f"127.0.0.1:{shipped};") == 1
            text = text.replace(f"127.0.0.1:{shipped};", f"127.0.0.1:{port};")
        (folder / "nginx.conf").write_text(text)
        command = ["nginx", "-p", folder, "-e", "stderr", "-c", folder / "nginx.conf"]
        if os.geteuid() == 0:  # some builds default to the group "nobody", which Debian lacks
            command += ["-g", f"user nobody {grp.getgrgid(pwd.getpwnam('nobody').pw_gid).gr_name};"]
        with (folder / "error.log").open("w") as errors:
            self.process = subprocess.Popen(command, stderr=errors)
        wait_until(lambda: (folder / "nginx.pid").exists() or self.process.poll() is not None)
        assert self.process.poll() is None, self.logs()

    def stop(self):
        self.process.terminate()
        self.process.wait()

    def logs(self):
        return "".join(path.read_text() for path in self.folder.glob("*.log"))
