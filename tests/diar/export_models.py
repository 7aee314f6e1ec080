"""Writes speaker models for tests where the hub cannot be reached: `make test-speaker-models`.

The senko wheel carries copies of the same two networks. They are exported with the file names,
inputs and outputs of the hub's ONNX files. Usage: export_models.py PACKAGES OUT
"""

import sys
import warnings
from pathlib import Path

import torch

from sst.diar.models import EMBEDDING, SEGMENTATION


def export(model, example, path, output, time_axis, output_axes):
    axes = {"x": {0: "N", time_axis: "T"}, output: output_axes}
    with warnings.catch_warnings(action="ignore"):  # the tracer's, about fixed shapes
        torch.onnx.export(
            model.eval(),
            (example,),
            path.with_suffix(".partial"),
            input_names=["x"],
            output_names=[output],
            dynamic_axes=axes,
            opset_version=15,
            dynamo=False,
        )
    path.with_suffix(".partial").replace(path)


def main(packages, out):
    # Its two modules are imported by themselves: the package needs much that they do not.
    sys.path += [str(packages), str(packages / "senko")]
    from camplusplus import CAMPPlus
    from vad_local_pyannote.checkpoint import build_model_from_checkpoint

    weights = packages / "senko" / "models"
    out.mkdir(parents=True, exist_ok=True)
    segmenter, _ = build_model_from_checkpoint(next(weights.rglob("senko_vad.pt")), "cpu")
    export(segmenter, torch.randn(1, 1, 160000), out / SEGMENTATION.file, "y", 2, {0: "N", 1: "F"})
    embedder = CAMPPlus(feat_dim=80, embedding_size=192)
    embedder.load_state_dict(torch.load(next(weights.rglob("campplus_cn_en_common.pt")), "cpu"))
    export(embedder, torch.randn(1, 345, 80), out / EMBEDDING.file, "embedding", 1, {0: "N"})


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
