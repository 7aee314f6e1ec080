"""A tiny Qwen3-ASR, and the adapter with which `sst train asr` overfits it on four clips."""

from dataclasses import dataclass
from pathlib import Path

from sst.audio.synthesis import write_wav
from sst.cli.main import main
from tests.asr.tiny_qwen import build

STEPS = 400
# Language, transcript, and what is spoken. There is no Chinese voice to be had, so an English one
# reads an imitation of the sounds. That tests the characters' path, and not Mandarin.
CLIPS = [
    ("en", "The weather is very nice today.", "The weather is very nice today."),
    ("en", "My brother takes the train to work.", "My brother takes the train to work."),
    ("zh", "你好，欢迎来到北京。", "Nee how, hwan ying lie dow bay jing."),
    ("zh", "我们明天去上海开会。", "Woe men ming tyen choo shang high kai hway."),
]


@dataclass(frozen=True)
class Trained:
    model: Path
    adapter: Path
    clips: list  # of (language, transcript, samples)

    @property
    def settings(self):
        return {"asr.model": str(self.model), "asr.adapter": str(self.adapter)}


def train(folder, speak, clips=None, steps=STEPS):
    clips = clips or [(language, text, speak(said)) for language, text, said in CLIPS]
    model = build(folder / "model", [text for _, text, _ in clips])
    rows = ["file\tlanguage\ttext"]
    for number, (language, text, samples) in enumerate(clips):
        (folder / "speech" / str(number)).mkdir(parents=True)  # or they would be joined
        write_wav(folder / "speech" / str(number) / "clip.wav", samples)
        rows.append(f"{number}/clip.wav\t{language}\t{text}")
    (folder / "speech" / "manifest.tsv").write_text("\n".join(rows), "utf-8")
    options = {"model": model, "out": folder / "adapter", "cache": folder / "labels"}
    flags = [f"--{name}={x}" for name, x in {**options, "steps": steps, "rank": 32}.items()]
    assert main(["train", "asr", str(folder / "speech"), *flags]) == 0
    return Trained(model, folder / "adapter", clips)
