"""What a step of Qwen3-ASR-0.6B costs 8 to 16 s into its window, against encoding it all again.

The weights are random: only their sizes matter. Times are CPU time on one thread.
"""

import time
from argparse import ArgumentParser
from pathlib import Path
from statistics import mean
from types import SimpleNamespace
from typing import Any, cast

import numpy as np
import torch
from transformers import Qwen3ASRConfig, Qwen3ASRForConditionalGeneration

from eval.results import conditions
from sst.asr.qwen import features
from sst.asr.qwen.local import LocalBackend, LocalListener
from sst.asr.qwen.stream import ROLL, WINDOW
from sst.asr.qwen.tokens import QwenTokens
from sst.audio import SAMPLE_RATE, Samples
from sst.audio.decode import load
from sst.runtime.calls import complete

_PARAMETERS = 782_426_112
_STEP = 2560
_ENDS = range(ROLL + _STEP, WINDOW + 1, _STEP)  # from one roll to the next
_COMPARED = slice(2, None, 5)  # evenly spread, so that their mean is that of all
_TOKENS_PER_S, _HEADER = 3.5, 3


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("audio", type=Path, nargs="+", help="speech; the first is timed for 16 s")
    recordings = [load(path) for path in parser.parse_args().audio]
    if len(recordings[0]) < WINDOW:
        parser.error("the first recording must last 16 s")
    torch.set_num_threads(1)
    backend = _backend()
    listener, cached, pairs = backend.listen(""), [], []
    _step(backend.listen(""), recordings[0][:SAMPLE_RATE])  # warms up
    print("| window, s | cached, s | all again, s | ratio |\n|--:|--:|--:|--:|")
    for end in _ENDS:
        cached.append(_step(listener, recordings[0][:end]))
        if end in _ENDS[_COMPARED]:
            ours, whole = cached[-1], _step(backend.listen(""), recordings[0][:end])
            pairs.append((ours, whole))
            print(f"| {end / SAMPLE_RATE:.2f} | {ours:.2f} | {whole:.2f} | {ours / whole:.2f} |")
    ours, whole = map(mean, zip(*pairs, strict=True))
    print(f"| mean | {ours:.2f} | {whole:.2f} | {ours / whole:.2f} |")
    print(f"| all {len(cached)} steps | {mean(cached):.2f} | | {mean(cached) / whole:.2f} |")
    spoilt = [is_spoilt for samples in recordings for is_spoilt in _spoilt_steps(samples)]
    print(f"A new peak spoils the cache in {sum(spoilt)} of {len(spoilt)} steps.\n{conditions()}")


def _backend() -> LocalBackend:
    audio = {"d_model": 896, "encoder_layers": 18, "encoder_attention_heads": 14}
    text = {"hidden_size": 1024, "intermediate_size": 3072, "num_hidden_layers": 28}
    heads = {"num_attention_heads": 16, "num_key_value_heads": 8, "head_dim": 128}
    config = Qwen3ASRConfig(
        audio_config={**audio, "encoder_ffn_dim": 3584, "output_dim": 1024},
        text_config={**text, **heads, "vocab_size": 151936, "tie_word_embeddings": True},
    )
    network: Any = Qwen3ASRForConditionalGeneration(config)
    assert network.num_parameters() == _PARAMETERS
    # The real prompt has nine tokens before the audio, and six after it.
    prompt = [*range(9), config.audio_token_id, *range(6)]
    tokens = SimpleNamespace(audio=config.audio_token_id, prompt=lambda *_: prompt)
    return LocalBackend(cast(QwenTokens, tokens), network.eval())


def _step(listener: LocalListener, samples: Samples) -> float:
    """Features, a pass that checks two guessed tokens, and a pass for one new token."""
    text = list(range(_HEADER + round(len(samples) / SAMPLE_RATE * _TOKENS_PER_S)))
    started = time.process_time()
    decoder = listener.hear(samples)
    complete(decoder.predict(text, [1, 2]))
    complete(decoder.predict([*text, 1, 2, 3], []))
    return time.process_time() - started


def _spoilt_steps(samples: Samples) -> list[bool]:
    """For each step of a rolling window, whether its finished span's features have changed."""
    spoilt = []
    for start in range(0, len(samples) - WINDOW, ROLL):
        heard, span = features.Features(), ROLL // SAMPLE_RATE
        spans = np.array([heard.blocks(samples[start : start + end])[:span] for end in _ENDS])
        spoilt += (spans[1:] != spans[:-1]).any((1, 2, 3)).tolist()
    return spoilt


if __name__ == "__main__":
    main()
