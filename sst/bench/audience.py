"""One live session with many viewers, beside the same session with one."""

from collections.abc import Sequence

import numpy as np

from sst.audio import SAMPLE_RATE
from sst.audio.pacing import PIECE
from sst.bench import Form, Row, Rows, live
from sst.bench.client import new_sessions
from sst.bench.lag import lag_and_quality
from sst.bench.processes import Process
from sst.bench.rig import Rig
from sst.bench.talks import Talk
from sst.bench.viewer import Viewer
from sst.config import ServerSettings
from sst.server.open_files import make_room_for_viewers

# The server's clock starts when the first frame arrives, and that is sent once it has been spoken.
_FIRST_FRAME_S = PIECE / SAMPLE_RATE


def audience(rig: Rig, talk: Talk, viewers: int) -> Rows:
    """`lag_s` is taken at the commit, so that it is the recogniser's alone."""
    make_room_for_viewers(ServerSettings(max_viewers=viewers, max_sessions=1))  # at this end too
    return {"alone": _watched(rig, talk, 1), "watched": _watched(rig, talk, viewers)}


def delays_ms(arrivals: Sequence[tuple[float, Form]], start: float) -> list[float]:
    """From commit to receipt. They err on the long side, by the first frame's way to the model."""
    return [
        1000 * (at - start - _FIRST_FRAME_S - form["wall_s"])
        for at, form in arrivals
        if form.get("wall_s")  # what came before the first audio has no time
    ]


def _watched(rig: Rig, talk: Talk, count: int) -> Row:
    rig.say(f"viewers of one session: {count}")

    async def session(server: Process, port: int) -> tuple[list[Viewer], float]:
        async with new_sessions(rig, port, 1) as (client,):
            viewers = [await client.add_viewer() for _ in range(count)]
            server.restart_cpu_time()  # joining is paid once, however long the talk
            start = await client.speak(talk)
            await client.end()
        return viewers, start

    with rig.serve(viewers=count) as (server, port):
        viewers, start = live.against(server, session(server, port))
        row = server.spent(talk.seconds)
    received = [list(viewer.arrivals()) for viewer in viewers]
    events = [form for _, form in max(received, key=len)]
    delays = [delay for arrivals in received for delay in delays_ms(arrivals, start)]
    committed = [form | {"wall_s": form["wall_s"] + _FIRST_FRAME_S} for form in events]
    row |= {
        "viewers": count,
        "events": len(events),
        "complete": sum([form for _, form in arrivals] == events for arrivals in received),
        "receipt_median_ms": round(float(np.median(delays)), 1),
        "receipt_p99_ms": round(float(np.percentile(delays, 99)), 1),
    }
    return lag_and_quality([committed], [talk]) | row
