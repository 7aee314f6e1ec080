"""Voiceprints: making one from a recording, and matching a speaker to one."""

import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sst.audio import SAMPLE_RATE, Samples
from sst.audio.vad import BLOCK, Vad
from sst.diar.models import FRAME, SHORTEST_VOICE_S, Segmentation, SpeakerModels, unit
from sst.diar.tracker import Voice
from sst.errors import InputError

LEAST_SPEECH_S = 3
MOST_USED_S = 60  # of a recording
MAX_NAME_CHARACTERS = 80
_PIECE = 10 * SAMPLE_RATE
_EDGES_S = 0.2  # the soft start and end of speech, which the segmentation misses
_VOICED_SHARE = 0.8  # of fluent speech, at least
_LEAST_VOICED = 0.5  # the share of the segmentation's speech that the voice detector must confirm
_SILENT = 0.0005  # of the loudest frame. The segmentation can take muted gaps for speech
_SAME_PERSON = 0.55
_NOT_RECORDINGS = {".db", ".ini", ".json", ".md", ".rttm", ".txt"}


@dataclass(frozen=True)
class Voiceprint:
    name: str
    model: str  # `SpeakerModels.embedding_id`
    voice: Voice


def checked_name(name: str) -> str:
    """The name as one row of printable text. Raises `InputError` if it cannot be one."""
    name = unicodedata.normalize("NFC", " ".join(name.split()))
    if not 0 < len(name) <= MAX_NAME_CHARACTERS:
        raise InputError(f"a name must have 1 to {MAX_NAME_CHARACTERS} characters")
    if any(unicodedata.category(character) in ("Cc", "Cs") for character in name):
        raise InputError("a name must not hold control characters")
    return name


def voiceprint_of(name: str, samples: Samples, models: SpeakerModels) -> Voiceprint:
    """The voiceprint of the person who speaks most in `samples`."""
    name, samples = checked_name(name), samples[: MOST_USED_S * SAMPLE_RATE]
    pieces = np.array_split(samples, -(-len(samples) // _PIECE) or 1)
    found = [voice for piece in pieces if (voice := _main_voice(piece, models))]
    groups = [[b for b in found if a.centroid @ b.centroid >= _SAME_PERSON] for a in found]
    alike = max(groups, key=lambda group: sum(voice.seconds for voice in group), default=[])
    if (seconds := round(sum(voice.seconds for voice in alike), 1)) < LEAST_SPEECH_S:
        raise InputError(
            f"the recording of {name} holds {seconds:.1f} s of speech, "
            f"and at least {LEAST_SPEECH_S} s are needed to tell a voice"
        )
    centroid = unit(np.sum([voice.centroid * voice.seconds for voice in alike], axis=0))
    return Voiceprint(name, models.embedding_id, Voice(centroid, seconds))


def voiceprints_in(folder: str, models: SpeakerModels) -> tuple[Voiceprint, ...]:
    """A voiceprint for each `<Name>.<ext>` in `folder`."""
    from sst.audio.decode import decode

    try:
        paths = sorted(Path(folder).expanduser().iterdir())
    except OSError as error:
        raise InputError(f"cannot read the folder of voices {folder}: {error.strerror}") from None
    prints = []
    for path in paths:
        is_hidden = path.name.startswith(".")
        if path.is_file() and not is_hidden and path.suffix.lower() not in _NOT_RECORDINGS:
            samples = opening_of(decode(path))
            try:
                prints.append(voiceprint_of(path.stem, samples, models))
            except InputError as error:
                raise InputError(f"{path}: {error}") from None
    if not prints:
        raise InputError(f"{folder} holds no recordings: it needs one for each person, as Ada.wav")
    return tuple(prints)


def opening_of(audio: Iterable[Samples]) -> Samples:
    """The first `MOST_USED_S` seconds. The rest is never decoded."""
    pieces, length = [np.zeros(0, np.float32)], 0
    for piece in audio:
        pieces.append(piece)
        if (length := length + len(piece)) >= MOST_USED_S * SAMPLE_RATE:
            break
    return np.concatenate(pieces)


def _voiced_s(piece: Samples) -> float:
    """Seconds of speech by the voice detector. The segmentation alone takes a siren for a voice."""
    vad, blocks = Vad(), piece[: len(piece) // BLOCK * BLOCK].reshape(-1, BLOCK)
    return sum(vad.probability(block) > 0.5 for block in blocks) * BLOCK / SAMPLE_RATE


def _main_voice(piece: Samples, models: SpeakerModels) -> Voice | None:
    """The voice that speaks most in `piece`. Its seconds include short pauses."""
    length_s = len(piece) / SAMPLE_RATE
    if length_s < SHORTEST_VOICE_S:
        return None
    segmented = Segmentation(piece, activity := models.segment(piece), length_s)
    runs = [run for run in segmented.runs() if run.voice == activity.sum(0).argmax()]
    speech = np.concatenate([piece[:0], *map(segmented.clean_speech, runs)])
    frames = speech.reshape(-1, FRAME)
    loudness = frames.std(1)
    speech = frames[loudness > _SILENT * loudness.max(initial=0)].ravel()
    if (clean_s := len(speech) / SAMPLE_RATE) < SHORTEST_VOICE_S:
        return None
    if _voiced_s(piece) < _LEAST_VOICED * clean_s:
        return None
    span_s = min(runs[-1].end_s - runs[0].start_s + _EDGES_S, length_s)
    return Voice(models.embed(speech), min(span_s, clean_s / _VOICED_SHARE))


_SETTLED_S = 3.0
_MATCH = 0.63  # two people in one room score 0.4 ± 0.07, and one person 0.75 ± 0.06
_MARGIN = 0.12


def name_of(voice: Voice, prints: Iterable[Voiceprint]) -> str | None:
    """The enrolled name, only if the match is clear: a wrong name is worse than none."""
    if voice.seconds < _SETTLED_S:
        return None
    scored = [
        (float(known.voice.centroid @ voice.centroid), known.name)
        for known in prints
        if known.voice.centroid.shape == voice.centroid.shape
    ]
    best, name = max(scored, default=(-1.0, ""))
    runner_up = max((s for s, other in scored if other.casefold() != name.casefold()), default=-1)
    return name if best >= _MATCH and best - runner_up >= _MARGIN else None
