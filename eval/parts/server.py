"""`sst serve` as a viewer sees it: audio in by WebSocket, stored events out by SSE."""

import json
from functools import partial
from tempfile import TemporaryDirectory

import httpx
from websockets.sync.client import connect

from eval import live
from eval.parts.cost import sst_command, warm_up
from eval.processes import HOST, free_port, started
from eval.workbench import Row, Rows, Workbench
from sst.evaluation.reference import Reference


def server(bench: Workbench) -> Rows:
    warm_up(bench)
    return {"transcript": _measure(bench, []), "cascade": _measure(bench, ["de"])}


def _measure(bench: Workbench, targets: list[str]) -> Row:
    port = free_port()
    with TemporaryDirectory() as data:
        options = ("--host", HOST, "--port", port, "--set", f"server.targets={json.dumps(targets)}")
        command = sst_command(bench, "serve", "--data", data, *options)
        with started(command, bench.work / "serve.log", bench.is_trial) as process:
            process.wait_for(f"http://{HOST}:{port}/healthz")
            return live.measure(process, bench.live_recordings(), partial(_session, port, targets))


def _session(port: int, targets: list[str], reference: Reference) -> list[live.Form]:
    sessions = f"{HOST}:{port}/v1/sessions"
    with httpx.Client(timeout=live.PATIENCE_S, trust_env=False) as client:
        wanted = {"source": reference.language, "targets": targets}
        created = client.post(f"http://{sessions}", json=wanted).raise_for_status().json()
        session = f"{sessions}/{created['id']}"
        bearer = {"Authorization": f"Bearer {created['token']}"}
        with (
            client.stream("GET", f"http://{session}/events") as stream,
            connect(
                f"ws://{session}/audio", additional_headers=bearer, proxy=None, max_queue=None
            ) as socket,
        ):

            def finish() -> None:
                socket.close()  # first, so that the end cannot overtake the last frames
                client.post(f"http://{session}/end", headers=bearer).raise_for_status()

            rows = stream.raise_for_status().iter_lines()
            received = (json.loads(row[5:]) for row in rows if row.startswith("data:"))
            return live.speak_into(reference, socket.send, finish, received)
