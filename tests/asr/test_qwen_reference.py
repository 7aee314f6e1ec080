"""Our prompt ids and logits against those of the qwen-asr package: `make test-qwen-reference`."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

import sst
from sst.runtime.calls import complete

PYTHON = os.environ.get("SST_TEST_QWEN_PYTHON")
pytestmark = pytest.mark.skipif(not PYTHON, reason="needs `make test-qwen-reference`")


def test_prompt_ids_and_logits_are_those_of_qwen_asr(trained, engines, tmp_path):
    from sst.asr.qwen.tokens import LANGUAGES

    english, chinese = trained.clips[0], trained.clips[2]
    # Up to 8 s: without FlashAttention, the package lets attention cross its encoder's spans.
    cases = [
        *(("", language, text, np.pad(x, (0, 8000))) for language, text, x in trained.clips),
        ("", "en", "", english[2][:5120]),
        ("", None, "", chinese[2][:20011]),
        ("Ada Lovelace, 北京\n3.5%", *chinese),
        ("\n weather", "en", english[1], np.resize(english[2], 8 * 16000)),
    ]
    for number, (context, language, text, samples) in enumerate(cases):
        case = {"context": context, "language": LANGUAGES.get(language), "text": text}
        (tmp_path / f"{number}.json").write_text(json.dumps(case))
        np.save(tmp_path / f"{number}.npy", samples)
    merged, script = trained.adapter / "merged", Path(__file__).with_name("qwen_reference.py")
    subprocess.run([PYTHON, script, merged, tmp_path], check=True)

    engine, gaps = engines.recogniser(sst.load_settings(None, trained.settings).asr, "en"), []
    for number, (context, language, text, samples) in enumerate(cases):
        theirs = np.load(tmp_path / f"{number}.npz")
        answer = [*engine.tokens.header(language), *engine.tokens.encode(text)] if language else []
        decoder = engine.backend.listen(context).hear(samples)
        ours = np.log([prediction.probs for prediction in complete(decoder.predict([], answer))])
        assert decoder.kept.tokens == theirs["ids"].tolist()
        logits = theirs["logits"][-len(ours) :]
        gaps.append(np.abs(ours - logits + np.logaddexp.reduce(logits, 1, keepdims=True)).max())
        if number < len(trained.clips):
            assert theirs["text"] == text
    print(f"{len(cases)} cases, largest gap in log-probability {max(gaps):.1e}")
    assert max(gaps) < 5e-3
