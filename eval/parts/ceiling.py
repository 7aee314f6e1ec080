"""Untuned Whisper offline, given each utterance whole: what a streaming system can hope for."""

from collections.abc import Iterator, Sequence

from eval.workbench import Rows, Workbench, audio_of, size_of
from sst.bench.peers import WHISPER, AudioSpan, Peers, transcribe
from sst.evaluation.reference import Reference
from sst.evaluation.scoring import score_all
from sst.events import Event, SessionEnd, SessionStart, Source


def ceiling(bench: Workbench) -> Rows:
    peers = bench.peers()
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
        AudioSpan(str(audio_of(r)), r.language, s.start, s.end)
        for r in references
        for s in r.segments
    ]
    texts = (transcript.text for transcript in transcribe(peers, clips))
    return {reference.name: list(_events(reference, texts)) for reference in references}


def _events(reference: Reference, texts: Iterator[str]) -> Iterator[Event]:
    yield SessionStart(source=reference.language, targets=(), models={"asr": WHISPER})
    for line, segment in enumerate(reference.segments, start=1):
        yield Source(line=line, lang=reference.language, text=next(texts), audio_s=segment.end)
    yield SessionEnd(reason="ended")
