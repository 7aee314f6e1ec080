import json
import shutil

import pytest

import sst
from sst.models.adapter import SHIPPED


def translator(engines, adapter, target="de"):
    settings = sst.load_settings(None, {"mt.adapter": str(adapter)})
    return sst.TextTranslator("en", [target], settings=settings, engines=engines)


def test_shipped_adapters_are_small_finished_and_credited():
    assert sum(path.stat().st_size for path in SHIPPED.rglob("*.*")) <= 40_000_000
    cards = [json.loads(path.read_bytes()) for path in SHIPPED.glob("*/card.json")]
    assert len(cards) >= 2
    assert all(card["credit"] and card["validation"] for card in cards)


def test_an_adapter_for_another_model_is_refused(engines):
    with pytest.raises(sst.ModelError, match="is for openai/whisper-base"):
        translator(engines, SHIPPED / "whisper-base")


def test_an_adapter_for_another_language_is_refused(engines):
    with pytest.raises(sst.ModelError, match="translates en to de, not en to fr"):
        translator(engines, SHIPPED / "t5-small-en-de", "fr")


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("card.json", '{"format": 99}', "newer version"),
        ("card.json", "[]", "cannot read the adapter"),
        ("card.json", '{"format": 1}', "cannot read the adapter"),
        ("adapter.safetensors", "", "cannot read the adapter"),
    ],
)
def test_a_damaged_adapter_is_named(engines, tmp_path, file, content, message):
    folder = shutil.copytree(SHIPPED / "t5-small-en-de", tmp_path / "adapter")
    (folder / file).write_text(content)
    with pytest.raises(sst.ModelError, match=message):
        translator(engines, folder)
