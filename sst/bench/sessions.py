"""Lag and memory under several live sessions, and the most that keep up."""

import asyncio
import math
from collections.abc import Mapping, Sequence

import psutil

from sst.bench import Form, Row, Rows, live
from sst.bench.client import Client, new_sessions
from sst.bench.lag import fell_behind, lag_and_quality
from sst.bench.rig import Rig
from sst.bench.talks import Talk, excerpts, length_s

LAG_LIMIT_S = 2.0
MOST_SESSIONS = 256
STAGGER = 0.05  # the share of a talk's length over which the starts are spread


def sessions(rig: Rig, talks: Sequence[Talk], seconds: float, counts: Sequence[int] = ()) -> Rows:
    """A row for each of `counts`. With none, it searches for the most within the limit."""
    rows: dict[int, Row] = {}
    while count := min(set(counts) - set(rows), default=0) if counts else next_count(rows):
        rig.say(f"live sessions at once: {count}")
        rows[count] = at_once(rig, excerpts(talks, count, seconds))
        rig.say(f"  their mean lag is {rows[count]['lag_s']:.2f} s")
    return {str(count): rows[count] for count in sorted(rows)}


def next_count(rows: Mapping[int, Row], cores: int | None = None) -> int:
    """It goes up to what the CPU time so far allows, and then bisects. 0 ends the search."""
    held = most_within_limit(list(rows.values()))
    if too_many := [count for count in rows if count > held]:
        return 0 if min(too_many) == held + 1 else (held + min(too_many)) // 2
    if held in (0, MOST_SESSIONS):
        return 0 if held else 1
    room = (cores or psutil.cpu_count() or 1) / max(rows[held]["cpu_per_audio_s"], 0.001)
    return min(max(int(room), math.ceil(held * 1.25)), MOST_SESSIONS)


def most_within_limit(rows: Sequence[Row]) -> int:
    """A count holds only if all smaller ones that were tried hold too."""
    least_over = min((r["sessions"] for r in rows if r["lag_s"] > LAG_LIMIT_S), default=math.inf)
    return max((int(row["sessions"]) for row in rows if row["sessions"] < least_over), default=0)


def summary(rows: Rows) -> Row:
    """Of what `sessions` gave. `each_mb` is what a further session adds to the fewest tried."""
    tried = list(rows.values())
    most = most_within_limit(tried)
    fewest, loaded = tried[0], rows[str(most)] if most > tried[0]["sessions"] else tried[-1]
    further = loaded["sessions"] - fewest["sessions"]
    return {
        "most": most,
        "is_exact": str(most + 1) in rows,  # else more may hold
        "rest_mb": fewest["rest_mb"],
        "each_mb": round((loaded["busy_mb"] - fewest["busy_mb"]) / further, 1) if further else None,
    }


def at_once(rig: Rig, talks: Sequence[Talk]) -> Row:
    """A session for each talk, all on one fresh server."""
    with rig.serve(len(talks)) as (server, port):
        logs = live.against(server, _together(rig, port, talks))
        row = server.spent(length_s(talks))
        row |= {"rest_mb": round(server.rest_mb), "busy_mb": round(server.busy_mb)}
    row |= {"sessions": len(talks), "behind": fell_behind(logs)}
    return lag_and_quality(logs, talks) | row


def in_turn(rig: Rig, talks: Sequence[Talk]) -> Row:
    """The same, but each begins when the last has ended."""
    with rig.serve(len(talks)) as (server, port):
        logs = [live.against(server, _together(rig, port, [talk]))[0] for talk in talks]
        row = server.spent(length_s(talks))
    return lag_and_quality(logs, talks) | row


async def _together(rig: Rig, port: int, talks: Sequence[Talk]) -> list[list[Form]]:
    apart_s = STAGGER * talks[0].seconds / len(talks)
    async with new_sessions(rig, port, len(talks)) as clients:
        return await asyncio.gather(
            *(_session(clients[n], talk, n * apart_s) for n, talk in enumerate(talks))
        )


async def _session(client: Client, talk: Talk, delay_s: float) -> list[Form]:
    viewer = await client.add_viewer()
    await asyncio.sleep(delay_s)
    start = await client.speak(talk)
    await client.end()
    return live.on_viewers_clock(viewer.arrivals(), start)
