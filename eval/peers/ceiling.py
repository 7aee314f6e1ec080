"""Untuned Whisper offline, given each utterance whole: what a streaming system can hope for."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from eval.peers.environment import WHISPER, Peers, run
from eval.workbench import Rows, Workbench, audio_of, size_of
from sst.evaluation.reference import Reference
from sst.evaluation.scoring import score_all
from sst.events import Event, SessionEnd, SessionStart, Source


def ceiling(bench: Workbench) -> Rows:
    peers = Peers(bench.work)
    english = bench.speech("librispeech-other").references
    sets = {
        "librispeech-other": english,
        "live": bench.live_recordings(),
        "fleurs-de": bench.speech("fleurs", "de").references,
        "fleurs-fr": bench.speech("fleurs", "fr").references,
    }
    logs = _transcribe(peers, list({r.name: r for each in sets.values() for r in each}.values()))
    about = {"version": peers.version("faster-whisper")}
    return {
        name: score_all((logs[r.name], r) for r in references).to_dict()
        | size_of(references)
        | about
        for name, references in sets.items()
    }


def _transcribe(peers: Peers, references: Sequence[Reference]) -> dict[str, list[Event]]:
    clips = [
        {"audio": str(audio_of(r)), "language": r.language, "start": s.start, "end": s.end}
        for r in references
        for s in r.segments
    ]
    with TemporaryDirectory() as scratch:
        request, reply = Path(scratch, "clips.json"), Path(scratch, "texts.json")
        request.write_text(json.dumps(clips))
        run(peers.command("transcribe", peers.weights, request, reply))
        texts = iter(json.loads(reply.read_text()))
    return {reference.name: list(_events(reference, texts)) for reference in references}


def _events(reference: Reference, texts: Iterator[str]) -> Iterator[Event]:
    yield SessionStart(source=reference.language, targets=(), models={"asr": WHISPER})
    for line, segment in enumerate(reference.segments, start=1):
        yield Source(line=line, lang=reference.language, text=next(texts), audio_s=segment.end)
    yield SessionEnd(reason="ended")
