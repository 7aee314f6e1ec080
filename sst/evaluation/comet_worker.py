"""Runs inside COMET's environment, where `sst` is not installed.

Arguments: a model, a JSON file of `{src, mt, ref}` objects, and a file for their scores.
"""

import json
import sys
from pathlib import Path


def main(model: str, samples: Path, scores: Path) -> None:
    import torch
    from comet import download_model, load_from_checkpoint

    checkpoint = model if Path(model).is_file() else download_model(model)
    prediction = load_from_checkpoint(checkpoint).predict(
        json.loads(samples.read_text("utf-8")), batch_size=16, gpus=int(torch.cuda.is_available())
    )
    scores.write_text(json.dumps(list(prediction.scores)))


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]))
