"""WhisperLiveKit through its WebSocket, with AlignAtt and no voice activity controller."""

import json
from collections.abc import Iterable, Iterator
from functools import partial

from websockets.sync.client import ClientConnection, connect

from eval import live
from eval.peers.environment import WHISPER, Peers
from eval.processes import HOST, free_port, started
from eval.workbench import Rows, Workbench, audio_of
from sst.errors import ModelError
from sst.evaluation.reference import Reference


def peer(bench: Workbench) -> Rows:
    peers, port = Peers(bench.work), free_port()
    warm_up = bench.warm_up_audio()
    command = peers.command(
        "serve",
        *("--host", HOST, "--port", port, "--pcm-input", "--language", "en", "--no-vac"),
        *("--backend-policy", "simulstreaming", "--backend", "faster-whisper"),
        *("--encoder-model-path", peers.weights / "ctranslate2"),
        *("--decoder-model-path", peers.weights / "torch"),
        *("--warmup-file", audio_of(warm_up), "--log-level", "WARNING"),
    )
    log, health = bench.work / "whisperlivekit.log", f"http://{HOST}:{port}/health"
    with started(command, log, bench.is_trial) as server:
        server.wait_for(health)  # a first start fills caches, and is not timed for ours either
    with started(command, log, bench.is_trial) as server:
        server.wait_for(health)
        row = live.measure(server, bench.live_recordings(), partial(_session, port))
    return {"whisperlivekit": row | {"version": peers.version("whisperlivekit")}}


def _session(port: int, reference: Reference) -> list[live.Form]:
    with connect(f"ws://{HOST}:{port}/asr", proxy=None, ping_interval=None) as socket:
        received = events_of(_messages(socket), reference.language)
        # An empty frame tells it that the audio is over.
        return live.speak_into(reference, socket.send, lambda: socket.send(b""), received)


def _messages(socket: ClientConnection) -> Iterator[live.Form]:
    while (message := json.loads(socket.recv(live.PATIENCE_S))).get("type") != "ready_to_stop":
        yield message


def events_of(messages: Iterable[live.Form], language: str) -> Iterator[live.Form]:
    """Each message holds all the lines anew. Its unconfirmed buffer is left out, as our tail is."""
    yield {"type": "session.start", "source": language, "models": {"asr": WHISPER}}
    shown = ""
    for message in messages:
        if message.get("error"):
            raise ModelError(f"WhisperLiveKit reports: {message['error']}")
        words = [word for line in message.get("lines", []) for word in (line["text"] or "").split()]
        if words and (text := " ".join(words)) != shown:
            shown = text
            yield {"type": "source", "line": 1, "lang": language, "text": text, "replace": True}
    yield {"type": "session.end"}
