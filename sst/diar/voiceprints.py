"""A person's voice as a vector, and how one is made from a recording."""

import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sst.audio import SAMPLE_RATE, Samples
from sst.diar.models import SpeakerModels, unit
from sst.diar.runs import Segmented
from sst.diar.tracker import Voice
from sst.errors import InputError

LEAST_SPEECH_S = 3
MOST_USED_S = 60  # of a recording
MAX_NAME_CHARACTERS = 80
_PIECE = 10 * SAMPLE_RATE
_BREATH_S = 0.25  # on each side of a run, counted as speech
_NOT_RECORDINGS = {".db", ".ini", ".json", ".md", ".rttm", ".txt"}


@dataclass(frozen=True)
class Voiceprint:
    name: str
    model: str  # `SpeakerModels.embedding_id`
    voice: Voice


def checked_name(name: str) -> str:
    """One row of printable text."""
    name = unicodedata.normalize("NFC", " ".join(name.split()))
    if not 0 < len(name) <= MAX_NAME_CHARACTERS:
        raise InputError(f"a name must have 1 to {MAX_NAME_CHARACTERS} characters")
    if any(unicodedata.category(character) in ("Cc", "Cs") for character in name):
        raise InputError("a name must not hold control characters")
    return name


def voiceprint_of(name: str, samples: Samples, models: SpeakerModels) -> Voiceprint:
    """Of the voice that speaks most."""
    name, samples = checked_name(name), samples[: MOST_USED_S * SAMPLE_RATE]
    pieces = np.array_split(samples, -(-len(samples) // _PIECE) or 1)
    found = [_main_speech(piece, models) for piece in pieces if len(piece) >= SAMPLE_RATE // 2]
    if (seconds := round(sum(length for _, length in found), 1)) < LEAST_SPEECH_S:
        raise InputError(
            f"the recording of {name} holds {seconds:.1f} s of speech, "
            f"and at least {LEAST_SPEECH_S} s are needed to tell a voice"
        )
    speech = np.concatenate([speech for speech, _ in found])
    parts = np.array_split(speech, -(-len(speech) // _PIECE))
    return Voiceprint(
        name, models.embedding_id, Voice(unit(sum(map(models.embed, parts))), seconds)
    )


def voiceprints_in(folder: str, models: SpeakerModels) -> tuple[Voiceprint, ...]:
    """One for each `<Name>.<ext>`."""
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
    """As much as a voiceprint is made from. The rest is never decoded."""
    pieces, length = [np.zeros(0, np.float32)], 0
    for piece in audio:
        pieces.append(piece)
        if (length := length + len(piece)) >= MOST_USED_S * SAMPLE_RATE:
            break
    return np.concatenate(pieces)


def _main_speech(piece: Samples, models: SpeakerModels) -> tuple[Samples, float]:
    """The clean speech of the piece's main voice, and for how long it talks."""
    length_s, activity = len(piece) / SAMPLE_RATE, models.segment(piece)
    segmented = Segmented(piece, activity, length_s)
    runs = [run for run in segmented.runs() if run.voice == activity.sum(0).argmax()]
    seconds = reached_s = 0.0
    for run in runs:
        start_s = max(run.start_s - _BREATH_S, reached_s)
        reached_s = min(run.end_s + _BREATH_S, length_s)
        seconds += reached_s - start_s
    return np.concatenate([piece[:0], *map(segmented.clean_speech, runs)]), seconds
