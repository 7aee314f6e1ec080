"""`sst serve` under load, English to German: many sessions, many viewers, and many hours."""

from collections.abc import Sequence

import sst
from eval.parts.quality import spoken_talks
from eval.workbench import Rows, Workbench, talks_of
from sst.bench.load import ROUND_MINUTES, at_once, audience, long_session
from sst.bench.load import sessions as search
from sst.bench.talks import Talk, excerpts
from sst.evaluation.scoring import score_all

SESSIONS = 6
SECONDS = 60  # of each session
VIEWERS = 1000
MINUTES = 180


def sessions(bench: Workbench) -> Rows:
    return search(bench.rig(), _readers(bench), SECONDS, [1, 2] if bench.is_trial else [])


def recognition(bench: Workbench) -> Rows:
    return _loaded_and_alone(bench, _readers(bench))


def translation(bench: Workbench) -> Rows:
    return _loaded_and_alone(bench, talks_of(spoken_talks(bench).references))


def viewers(bench: Workbench) -> Rows:
    return audience(bench.rig(), talks_of(bench.live_recordings())[0], VIEWERS)


def three_hours(bench: Workbench) -> Rows:
    (talk,) = excerpts(_readers(bench), 1, 60 * ROUND_MINUTES)
    return long_session(bench.rig(), talk, 0.2 if bench.is_trial else MINUTES)


def _readers(bench: Workbench) -> list[Talk]:
    return talks_of(bench.speech("librispeech-other").references)


def _loaded_and_alone(bench: Workbench, speech: Sequence[Talk]) -> Rows:
    """The text of a session that is alone does not depend on its pace, so those run flat out."""
    rig, talks = bench.rig(), excerpts(speech, SESSIONS, SECONDS)
    loaded = at_once(rig, talks)
    pipeline = sst.Pipeline(rig.source, rig.targets, settings=rig.settings())
    alone = score_all((pipeline.run(t.samples), t.reference) for t in talks if t.reference)
    return {"loaded": loaded, "alone": alone.to_dict()}
