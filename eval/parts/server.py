"""One session at a time as a viewer sees it, of `sst serve` and of WhisperLiveKit."""

from eval.workbench import Rows, Workbench, talks_of
from sst.bench.peers.whisperlivekit import whisperlivekit
from sst.bench.sessions import in_turn


def server(bench: Workbench) -> Rows:
    talks = talks_of(bench.live_recordings())
    return {"transcript": in_turn(bench.rig([]), talks), "cascade": in_turn(bench.rig(), talks)}


def peer(bench: Workbench) -> Rows:
    rig, talks = bench.rig(warm=False), talks_of(bench.live_recordings())
    return {"whisperlivekit": whisperlivekit(rig, bench.peers(), talks)}
