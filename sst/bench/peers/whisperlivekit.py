"""WhisperLiveKit through its WebSocket, with AlignAtt and no voice activity controller."""

import asyncio
import json
import time
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from websockets.asyncio.client import ClientConnection, connect

from sst.audio import SAMPLE_RATE
from sst.audio.synthesis import write_wav
from sst.bench import Form, Row, live
from sst.bench.lag import lag_and_quality
from sst.bench.peers.environment import WHISPER, Peers
from sst.bench.processes import HOST, free_port, started
from sst.bench.rig import Rig
from sst.bench.talks import Talk, length_s
from sst.errors import ModelError

_WARM_UP = 3 * SAMPLE_RATE

Arrival = tuple[float, Form]


def whisperlivekit(rig: Rig, peers: Peers, talks: Sequence[Talk]) -> Row:
    """Recognition only, one session after another."""
    rig.say("WhisperLiveKit, one live session")
    port = free_port()
    log, health = rig.logs / "whisperlivekit.log", f"http://{HOST}:{port}/health"
    with TemporaryDirectory() as folder:
        write_wav(warm_up := Path(folder, "warm-up.wav"), talks[0].samples[:_WARM_UP])
        command = peers.command(
            "serve",
            *("--host", HOST, "--port", port, "--pcm-input", "--language", rig.source, "--no-vac"),
            *("--backend-policy", "simulstreaming", "--backend", "faster-whisper"),
            *("--encoder-model-path", peers.weights / "ctranslate2"),
            *("--decoder-model-path", peers.weights / "torch"),
            *("--warmup-file", warm_up, "--log-level", "WARNING"),
        )
        with started(command, log, rig.environment) as server:
            server.wait_for(health)  # a first start fills caches, and is not timed for ours either
        with started(command, log, rig.environment) as server:
            server.wait_for(health)
            logs = [live.against(server, _session(port, talk, rig.source)) for talk in talks]
            row = server.spent(length_s(talks))
    return lag_and_quality(logs, talks) | row | {"version": peers.version("whisperlivekit")}


async def _session(port: int, talk: Talk, language: str) -> list[Form]:
    async with connect(f"ws://{HOST}:{port}/asr", proxy=None, ping_interval=None) as socket:
        receiving = asyncio.create_task(_messages(socket))
        start = await live.speak(talk, socket.send)
        await socket.send(b"")  # tells it that the audio is over
        messages = await receiving
    return live.on_viewers_clock(events_of(messages, language), start)


async def _messages(socket: ClientConnection) -> list[Arrival]:
    messages: list[Arrival] = []
    while not messages or messages[-1][1].get("type") != "ready_to_stop":
        message = await asyncio.wait_for(socket.recv(), live.PATIENCE_S)
        messages.append((time.monotonic(), json.loads(message)))
    return messages


def events_of(messages: Iterable[Arrival], language: str) -> Iterator[Arrival]:
    """Each message holds all the lines anew. Its unconfirmed buffer is left out, as our tail is."""
    at, shown = 0.0, ""
    yield at, {"type": "session.start", "source": language, "models": {"asr": WHISPER}}
    for at, message in messages:
        if message.get("error"):
            raise ModelError(f"WhisperLiveKit reports: {message['error']}")
        lines = [line for line in message.get("lines", []) if line["text"]]
        if (text := " ".join(word for x in lines for word in x["text"].split())) and text != shown:
            shown, piece = (
                text,
                {"text": text, "replace": True, "end_s": _seconds(lines[-1]["end"])},
            )
            yield at, {"type": "source", "line": 1, "lang": language, **piece}
    yield at, {"type": "session.end"}


def _seconds(clock: str) -> float:
    hours, minutes, seconds = map(float, clock.split(":"))
    return 3600 * hours + 60 * minutes + seconds
