"""One session of hours, fed faster than life: whether its end costs what its start did."""

import asyncio
from dataclasses import replace

import numpy as np

from sst.audio import SAMPLE_RATE
from sst.audio.resample import to_pcm
from sst.bench import Row, Rows, live
from sst.bench.client import Client, new_sessions
from sst.bench.lag import is_word
from sst.bench.processes import Process
from sst.bench.rig import Rig, Server
from sst.bench.talks import Talk

ROUND_MINUTES = 10


def long_session(rig: Rig, talk: Talk, minutes: float) -> Rows:
    """A row for each round, by its number. Every round is the same audio, so they compare.

    A machine's speed drifts in half an hour. So a second server, unused until then, takes a
    first round while this one takes its last: that is the last row's `fresh_cpu_per_audio_s`.
    """
    rounds = max(round(minutes / ROUND_MINUTES), 2)
    one_round = Talk(np.resize(talk.samples, round(minutes * 60 / rounds * SAMPLE_RATE)))
    with (
        replace(rig, logs=rig.logs / "long").serve() as server,
        replace(rig, logs=rig.logs / "fresh").serve() as fresh,
    ):
        rows = live.against(server.process, _session(rig, server, fresh, one_round, rounds))
    return {str(number): row for number, row in enumerate(rows, start=1)}


async def _session(rig: Rig, server: Server, fresh: Server, talk: Talk, rounds: int) -> list[Row]:
    rows = []
    async with new_sessions(rig, server.port, 1) as (client,):
        viewer = await client.add_viewer()
        for number in range(1, rounds + 1):
            rig.say(f"a long session: round {number} of {rounds}")
            this_round = _round(server.process, client, talk)
            if number < rounds:
                rows.append(await this_round)
            else:
                last, first = await asyncio.gather(this_round, _first_round(rig, fresh, talk))
                rows.append(last | {"fresh_cpu_per_audio_s": first["cpu_per_audio_s"]})
        await client.end()
    for _, form in viewer.arrivals():
        if is_word(form):
            rows[min(int(form["end_s"] / talk.seconds), rounds - 1)]["words"] += 1
    return rows


async def _first_round(rig: Rig, server: Server, talk: Talk) -> Row:
    async with new_sessions(rig, server.port, 1) as (client,):
        await client.add_viewer()
        row = await _round(server.process, client, talk)
        await client.end()
    return row


async def _round(server: Process, client: Client, talk: Talk) -> Row:
    before_s = server.busy_s()
    await client.upload(to_pcm(talk.samples))
    return {
        "audio_s": round(talk.seconds, 3),
        "cpu_per_audio_s": round((server.busy_s() - before_s) / talk.seconds, 4),
        "memory_mb": round(server.memory_mb()),
        "words": 0,  # a session that has gone deaf would be cheap
    }
