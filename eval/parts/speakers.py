"""Speaker labels and names, on spliced conversations and on real meetings."""

import resource
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory

from pyannote.core import Annotation, Segment

import sst
from eval.results import ROOT
from eval.workbench import BASE, Row, Rows, Workbench, audio_of, size_of
from sst.audio import Samples
from sst.audio.decode import load
from sst.captions.lines import lines_of
from sst.diar.engine import SpeakerEngine
from sst.diar.stream import Speakers
from sst.diar.tracker import STEP, STEP_S
from sst.evaluation.metrics import speakers as metrics
from sst.evaluation.reference import Reference
from sst.evaluation.runner import shared_engines
from sst.evaluation.scoring import score_all
from sst.events import Event, Speaker
from sst.runtime.calls import complete

TUNED_ON = ("trn00", "trn01", "trn07")  # of AMI
STRANGER = "2033"  # the one voice that is not enrolled: it is in the most conversations
TRACKERS = ("builtin", "diart")
LATENCY_S = 2 * STEP_S
MEETING_MINUTES = 60
_MODELS = ROOT / ".cache" / "speaker-models"

Runs = list[tuple[list[Event], Reference]]


def labels(bench: Workbench) -> Rows:
    meetings = [r for r in bench.speech("ami").references if r.name not in TUNED_ON]
    sets = {"spliced": bench.speech("spliced").references, "ami": meetings}
    rows: Rows = {}
    with TemporaryDirectory() as voices:
        for path in (bench.corpus / "speech" / "enrolment").glob("*.flac"):
            if path.stem != STRANGER:
                (Path(voices) / path.name).symlink_to(path.resolve())
        for tracker in TRACKERS:
            pipeline, engine = _loaded(tracker, voices)
            for name, references in sets.items():
                runs, row = _run(pipeline, references)
                rows[f"{name} {tracker}"] = row | _names(runs) | _tracker_alone(engine, references)
                if tracker == TRACKERS[0]:
                    alike = [(list(_as_one_speaker(events)), r) for events, r in runs]
                    rows[f"{name} one speaker"] = score_all(alike).to_dict()
            rows[f"noise {tracker}"] = _noise(bench, pipeline)
    plain = sst.Pipeline("en", ["de"], engines=shared_engines("cpu", 1))
    return rows | {"spliced without": _run(plain, sets["spliced"])[1]}


def _run(pipeline: "sst.Pipeline", references: Sequence[Reference]) -> tuple[Runs, Row]:
    audio, began = [load(audio_of(reference)) for reference in references], time.process_time()
    runs = [(list(pipeline.run(x)), r) for x, r in zip(audio, references, strict=True)]
    size = size_of(references)
    cost = round((time.process_time() - began) / size["audio_s"], 3)
    lines = [line for events, _ in runs for line in lines_of(events)]
    counts = {"lines": len(lines), "unlabelled": sum(not line.slot for line in lines)}
    return runs, score_all(runs).to_dict() | size | counts | {"cpu": cost}


def long_meeting(bench: Workbench) -> Rows:
    """The conversations over and over, through the tracker alone."""
    _, engine = _loaded(TRACKERS[0], "")
    speakers, position, sizes = Speakers(engine, 1), 0, []
    talks = [load(audio_of(reference)) for reference in bench.speech("spliced").references]
    pieces = cycle([piece for talk in talks for piece in _steps(talk)])
    for _ in range(1 if bench.is_trial else MEETING_MINUTES):
        for _ in range(round(60 / STEP_S)):
            speakers.add(next(pieces), position := position + STEP)
            complete(speakers.step())
        pages = int(Path("/proc/self/statm").read_text().split()[1])
        sizes.append(round(pages * resource.getpagesize() / 2**20, 1))
    return {"builtin": {"mb_by_minute": sizes, "slots": speakers.slots}}


def _loaded(tracker: str, voices: str) -> tuple["sst.Pipeline", SpeakerEngine]:
    chosen = {"enabled": True, "tracker": tracker, "models": str(_MODELS), "voices": voices}
    settings, engines = (
        sst.load_settings(None, {**BASE, "speakers": chosen}),
        shared_engines("cpu", 1),
    )
    pipeline = sst.Pipeline("en", ["de"], settings=settings, engines=engines)
    return pipeline, engines.speakers(settings.speakers)


def _steps(samples: Samples) -> list[Samples]:
    return [samples[start : start + STEP] for start in range(0, len(samples) - STEP + 1, STEP)]


def _tracker_alone(engine: SpeakerEngine, references: Sequence[Reference]) -> Row:
    """With no recogniser and no VAD. What it said of each moment `LATENCY_S` later is scored."""
    measures, cpu_s = [], 0.0
    for reference in references:
        speakers, guess = Speakers(engine, 1), Annotation()
        for count, piece in enumerate(_steps(load(audio_of(reference))), 1):
            began = time.process_time()
            speakers.add(piece, count * STEP)
            complete(speakers.step())
            cpu_s += time.process_time() - began
            start_s = count * STEP_S - LATENCY_S
            span = Segment(start_s, start_s + STEP_S)
            for turn in speakers.timeline.turns:
                if turn.slot is not None:
                    guess[span & Segment(turn.start_s, turn.end_s), turn.slot] = turn.slot
        truth = metrics.true_turns(reference)
        measures.append(
            metrics.compare(truth, guess.support(), reference.duration or reference.end)
        )
    first, *rest = (found["lenient_der"] for found in measures)
    cost = cpu_s / size_of(references)["audio_s"]
    return {"tracker_der": sum(rest, first).value(), "tracker_cpu": round(cost, 3)}


def _as_one_speaker(events: Sequence[Event]) -> Iterator[Event]:
    for event in events:
        if isinstance(event, sst.LineEnd):
            yield Speaker(line=event.line, speaker="Speaker01")
        if not isinstance(event, Speaker):
            yield event


def _names(runs: Runs) -> Row:
    """A slot belongs to the person who speaks most in its lines."""
    counts: Counter[str] = Counter(enrolled=0, named=0, misnamed=0)
    for events, reference in runs:
        truth, right = metrics.true_turns(reference), set()
        for named in (event for event in events if isinstance(event, sst.Name)):
            heard = Annotation()
            for line in lines_of(events):
                if line.slot == named.speaker:
                    heard.update(truth.crop(Segment(line.start_s, line.end_s)))
            if heard.argmax() == f"true {named.name}":
                right.add(named.name)
            else:
                counts["misnamed"] += 1
        counts["enrolled"] += len({segment.speaker for segment in reference.segments} - {STRANGER})
        counts["named"] += len(right)
    return dict(counts)


def _noise(bench: Workbench, pipeline: "sst.Pipeline") -> Row:
    paths = sorted((bench.corpus / "noise").glob("*.flac"))[: 2 if bench.is_trial else None]
    slots = 0
    for path in paths:
        session = pipeline.session()
        session.feed(load(path))
        session.finish()
        slots += session.slots
    return {"clips": len(paths), "slots": slots}
