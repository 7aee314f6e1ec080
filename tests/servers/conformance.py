"""Real servers on loopback, and how far their Δ and commits are from those made in process."""

import os
import signal
import subprocess
import time
from contextlib import suppress

import httpx

import sst
from sst.cascade import Engines
from sst.runtime.calls import complete
from sst.stable.rule import write_draft
from tests.server.programs import free_port

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
TALK = ["Good morning to you all.", "The train leaves at nine."]
# Every prefix of these is compared, with the first tokens of its translation forced.
PROBES = [("de", "We built three new schools."), ("zh", "谢谢 means thank you.")]
POLICIES = {
    "agreement": {},
    "tau": {"mt.adapter": "none", "mt.policy": "tau", "mt.tau": 0.2},
}
# Of Δ. Most of it is for the line breaks that a server leaves out of its likeliest tokens.
TOLERANCE = 0.02
KEY = "a-key-for-tests"
_START_S = 1800
_TOKENS = 10  # of each draft


class Process:
    """`command` takes the port."""

    def __init__(self, command, log, **environment):
        self.port, self._log = free_port(), log
        self._command, self._environment = command(self.port), os.environ | environment
        self.url = f"http://127.0.0.1:{self.port}"

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()

    def start(self):
        with self._log.open("a") as log:
            self._process = subprocess.Popen(
                self._command, stdout=log, stderr=log, env=self._environment, process_group=0
            )
        try:
            deadline = time.monotonic() + _START_S
            while not self._is_healthy():
                assert time.monotonic() < deadline, "the server did not start"
                time.sleep(0.5)
        except BaseException:
            self.kill()
            raise

    def kill(self):
        with suppress(ProcessLookupError):  # the group, since vLLM's engine is a child
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()

    def overrides(self, stage, model, **remote):
        remote = {"url": self.url, "api_key": KEY, "timeout_s": 300, **remote}
        return {f"{stage}.model": str(model)} | {
            f"{stage}.remote.{k}": x for k, x in remote.items()
        }

    def _is_healthy(self):
        assert self._process.poll() is None, self._log.read_text()[-4000:]
        try:
            return httpx.get(f"{self.url}/health", trust_env=False).is_success
        except httpx.TransportError:
            return False


def differences(local, remote, vocabulary, forced=0):
    """Δ and its difference at each token of two decoders' drafts, up to the first that waits."""
    given = complete(write_draft(local, vocabulary, [], [], forced, 0, False)).tokens
    given = given[: max(piece.first for piece in vocabulary.pieces(given))] if given else []
    written = complete(write_draft(local, vocabulary, given, [], _TOKENS, 0, False)).tokens
    budget = min(len(given) + len(written) + 1, _TOKENS)
    ours, theirs = (
        complete(write_draft(decoder, vocabulary, given, written, budget, -1, False))
        for decoder in (local, remote)
    )
    # Where it waits, the tokens that it turns down may all be next to impossible.
    assert theirs.tokens[: len(written)] == written, (ours, theirs)
    return [(a, abs(a - b)) for a, b in zip(ours.deltas, theirs.deltas, strict=True)]


def report(title, found):
    """Gives the largest difference."""
    deltas, gaps = zip(*found, strict=True)
    print(
        f"\n{title}: {len(gaps)} tokens, Δ from {min(deltas):.2f} to {max(deltas):.2f}; "
        f"difference {sum(gaps) / len(gaps):.5f} on average, {max(gaps):.5f} at most"
    )
    return max(gaps)


class Translators:
    """SmolLM2 in process, and on `server`."""

    def __init__(self, server):
        self._engines = Engines(sst.load_settings(None, {"device": "cpu"}))
        self._commits = {}
        self._sides = {"mt.model": MODEL}, server.overrides("mt", MODEL)

    def differences(self):
        found = []
        for target, sentence in PROBES:
            engines = [
                self._engines.translator(sst.load_settings(None, side).mt, "en", target)
                for side in self._sides
            ]
            readers, words = [engine.begin([]) for engine in engines], sentence.split()
            for count in range(1, len(words) + 1):
                text = " ".join(words[:count])
                decoders = [complete(reader.read(text, False))[0] for reader in readers]
                found += differences(*decoders, engines[0].vocabulary, forced=count)
        return found

    def commits(self, policy):
        """Of each side."""
        if policy not in self._commits:
            runs = (self.run(side | POLICIES[policy]) for side in self._sides)
            self._commits[policy] = [commits(events) for events in runs]
        return self._commits[policy]

    def run(self, overrides):
        settings = sst.load_settings(None, overrides)
        return sst.TextTranslator("en", ["fr"], settings=settings, engines=self._engines).run(TALK)


def commits(events):
    return [(e.line, e.read, e.text) for e in events if isinstance(e, sst.Target)]
