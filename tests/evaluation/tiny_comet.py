"""Writes a COMET checkpoint with tiny random weights. Runs in COMET's environment."""

import sys
from pathlib import Path

import pytorch_lightning
import torch
from comet.models import RegressionMetric
from transformers import AutoConfig, AutoTokenizer

ENCODER = "FacebookAI/xlm-roberta-base"

folder = Path(sys.argv[1])
AutoTokenizer.from_pretrained(ENCODER).save_pretrained(folder / "encoder")
sizes = {"num_hidden_layers": 2, "num_attention_heads": 2, "hidden_size": 32}
AutoConfig.from_pretrained(ENCODER, intermediate_size=64, **sizes).save_pretrained(
    folder / "encoder"
)
torch.manual_seed(0)
model = RegressionMetric(
    pretrained_model=str(folder / "encoder"), load_pretrained_weights=False, hidden_sizes=[16]
)
checkpoint = {
    "state_dict": model.state_dict(),
    "hyper_parameters": dict(model.hparams),
    "pytorch-lightning_version": pytorch_lightning.__version__,
}
(folder / "checkpoints").mkdir()
torch.save(checkpoint, folder / "checkpoints" / "model.ckpt")
(folder / "hparams.yaml").write_text("class_identifier: regression_metric\n")
