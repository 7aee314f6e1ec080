"""Runs in qwen-asr's own environment: its prompt ids and logits for each case in a folder."""

import json
import sys
from functools import partial
from pathlib import Path
from types import ModuleType

import numpy as np
import torch


def main(model, folder):
    import transformers  # noqa: F401  (first, or it would take the modules below for real ones)

    # They serve its forced aligner and its reading of files, and are not installed.
    sys.modules.update({name: ModuleType(name) for name in ("librosa", "nagisa", "soundfile")})
    from qwen_asr import Qwen3ASRModel

    asr = Qwen3ASRModel.from_pretrained(model, dtype=torch.float32, max_new_tokens=40)
    # Its default is the ids of the full-size vocabulary.
    eos = asr.model.generation_config.eos_token_id
    asr.model.generate = partial(asr.model.generate, eos_token_id=eos, pad_token_id=eos[0])
    for path in sorted(Path(folder).glob("*.json")):
        case, samples = json.loads(path.read_text("utf-8")), np.load(path.with_suffix(".npy"))
        prompt = asr._build_text_prompt(case["context"], case["language"]) + case["text"]
        inputs = asr.processor(text=[prompt], audio=[samples], return_tensors="pt", padding=True)
        with torch.no_grad():
            logits = asr.model.thinker(**inputs).logits[0]
        (heard,) = asr.transcribe((samples, 16000), case["context"], case["language"])
        np.savez(path.with_suffix(".npz"), ids=inputs.input_ids[0], logits=logits, text=heard.text)


if __name__ == "__main__":
    main(*sys.argv[1:])
