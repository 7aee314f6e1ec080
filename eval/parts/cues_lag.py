"""From the end of a spoken number or name to its cue, in audio consumed.

The ends come from the synthesiser's own phoneme durations, not from the recogniser.
"""

import re
from collections.abc import Iterator
from decimal import Decimal
from itertools import accumulate, cycle
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

import sst
from eval.workbench import BASE, Row, Rows, Workbench
from sst.audio import SAMPLE_RATE, Samples
from sst.audio.resample import PcmDecoder, join
from sst.audio.synthesis import REPOSITORY, VOICES
from sst.events import Cue

if TYPE_CHECKING:
    from piper import PiperVoice

# [a name], or [a number=its value]. Many end their sentence, where a cue has no next word to go by.
SENTENCES = (
    "Sales in [Germany] rose by [three point seven percent=3.7] last year.",
    "The company paid [one point nine billion dollars=1900000000] to [Microsoft].",
    "Our first office opened in [London] in [nineteen eighty-four=1984].",
    "Today we employ [four hundred and twenty=420] people in [twelve=12] countries.",
    "[Angela Merkel] met the head of the [World Bank] in [Paris].",
    "The bridge is [two and a half kilometers=2.5] long, and cost [sixty million euros=60000000].",
    "By [twenty thirty=2030], [China] wants to cut its emissions by [forty percent=40].",
    "The number of visitors to [New York] reached [half a million=500000].",
    "It was [minus fifteen degrees=-15] in [Canada], and [eighty=80] flights were cancelled.",
    "[Barack Obama] spoke for [forty-five minutes=45] at the [United Nations].",
    "We ordered [three hundred thousand=300000] masks, but received only [nine hundred=900].",
    "Prices in [Japan] have fallen for [seven years=7], according to [Google].",
)
_ITEM = re.compile(r"\[([^]=]+)(?:=([^]]+))?]")
_PAUSES_S = (0.3, 0.6, 1.5)  # the last is long enough to end a line by itself
_EARLIEST_S, _LATEST_S = -1.0, 6.0  # a cue further from an item belongs to another


class Item(NamedTuple):
    said: str
    value: str | None
    end_s: float


def cues_lag(bench: Workbench) -> Rows:
    pipeline = sst.Pipeline("en", ["de"], settings=sst.load_settings(None, BASE))
    lags: dict[str, list[float]] = {"number": [], "name": []}
    spoken = dict.fromkeys(lags, 0)
    for voice in VOICES[: 1 if bench.is_trial else 2]:  # the third voice is slow to synthesise
        samples, items = _talk(_aligning(voice), SENTENCES[: 2 if bench.is_trial else None])
        cues = [event for event in pipeline.run(samples) if isinstance(event, Cue)]
        for item in items:
            kind = "number" if item.value else "name"
            spoken[kind] += 1
            delays = ((cue.audio_s or 0) - item.end_s for cue in cues if _is_for(cue, item))
            lags[kind] += [delay for delay in delays if _EARLIEST_S < delay < _LATEST_S][:1]
    every = lags["number"] + lags["name"]
    row: Row = {f"p{q}_s": round(float(np.percentile(every, q)), 2) for q in (50, 90, 100)}
    for kind, own in lags.items():
        row |= {f"{kind}s": spoken[kind], f"{kind}s_cued": len(own)}
        row[f"{kind}_p90_s"] = round(float(np.percentile(own, 90)), 2) if own else None
    return {"balanced": row}


def _is_for(cue: Cue, item: Item) -> bool:
    if item.value is None:
        return cue.kind == "name" and cue.source.split()[-1] == item.said.split()[-1]
    return cue.value is not None and Decimal(cue.value) == Decimal(item.value)


def _aligning(voice: str) -> "PiperVoice":
    from huggingface_hub import hf_hub_download
    from piper import PiperVoice

    file = f"en/{voice.replace('-', '/')}/{voice}.onnx"
    model, config = (hf_hub_download(REPOSITORY, name) for name in (file, f"{file}.json"))
    return PiperVoice.load(model, config, include_alignments=True)


def _talk(voice: "PiperVoice", sentences: tuple[str, ...]) -> tuple[Samples, list[Item]]:
    from piper import SynthesisConfig

    steady = SynthesisConfig(noise_scale=0.0, noise_w_scale=0.0, volume=0.7)
    pieces: list[Samples] = []
    items: list[Item] = []
    for marked, pause_s in zip(sentences, cycle(_PAUSES_S)):
        start_s = sum(map(len, pieces)) / SAMPLE_RATE
        (audio,) = voice.synthesize(_ITEM.sub(r"\1", marked), steady, include_alignments=True)
        phonemes = [(each.phoneme, each.num_samples) for each in audio.phoneme_alignments or []]
        ends = list(_word_ends(phonemes))
        for found in _ITEM.finditer(marked):
            (so_far,) = voice.phonemize(_ITEM.sub(r"\1", marked[: found.end()]))
            end = ends[len("".join(so_far).split()) - 1]
            items.append(Item(found[1], found[2], start_s + end / audio.sample_rate))
        decoder = PcmDecoder(audio.sample_rate)
        pause = np.zeros(round(pause_s * SAMPLE_RATE), np.float32)
        pieces += [decoder.feed(audio.audio_int16_bytes), decoder.flush(), pause]
    return join(pieces), items


def _word_ends(phonemes: list[tuple[str, int]]) -> Iterator[int]:
    """In samples. The silence of a comma or a full stop is no part of the word before it."""
    times = accumulate(samples for _, samples in phonemes)
    for (phoneme, _), (following, _), end in zip(phonemes, phonemes[1:], times, strict=False):
        if phoneme not in " ,.^" and following in " ,.$":
            yield end
