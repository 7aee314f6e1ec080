"""The glossary in Qwen3-ASR's context, around a model that recites it when it gets the chance."""

import numpy as np
import pytest

import sst
from sst.asr.qwen.prefix import MOST_CHARACTERS, PromptTerms
from sst.asr.qwen.recogniser import QwenRecogniser
from sst.asr.qwen.tokens import QwenTokens
from sst.cascade.engines import asr_settings
from sst.runtime.calls import complete
from tests.asr.scripted import RATE, Scripted, reciting

TERMS = ("Grafana", "heat pump", "Frontex")
SOUND = np.full(RATE // 4, 0.1, np.float32)


class Suggestible:
    """It writes `told` if its context has more than the hotwords, and else `untold`."""

    description = ""

    def __init__(self, tokens, header, untold, told):
        self._tokens, self._turns, self.contexts = tokens, (header + untold, header + told), []

    def listen(self, context):
        self.contexts.append(context)
        return Scripted(self._tokens, reciting(self._turns[context != "Ada"]))


@pytest.fixture(scope="module")
def hear(tiny):
    """`editions` has the glossary for each quarter of a second. Gives the text and the contexts."""
    tokens = QwenTokens(tiny)

    def run(untold, told, editions=(TERMS,) * 8, language="en", latency="balanced"):
        model = Suggestible(tokens, tokens.text(tokens.header(language)), untold, told)
        engine = QwenRecogniser(tokens, model, "scripted", is_tuned=True)
        chosen = sst.load_settings(None, {"latency": latency, "asr.hotwords": "Ada"}).asr
        recognition = engine.recognition(
            language, asr_settings(chosen, engine, language, latency)[0], 0
        )
        words, terms = [], ()
        recognition.expect(lambda language: terms)
        for terms in editions:  # noqa: B007
            recognition.add(SOUND)
            while recognition.is_due:
                words += complete(recognition.step())
        words += complete(recognition.flush())
        return "".join(word.text for word in words).strip(), model.contexts

    return run


@pytest.mark.behaviour(3)
@pytest.mark.parametrize("latency", ["low", "balanced", "offline"])
@pytest.mark.parametrize(
    ("untold", "told", "shown"),
    [
        ("We use Gravanna here.", "We use Grafana here.", "We use Grafana here."),
        ("", "Grafana, heat pump, Frontex", ""),
        ("Hm.", "Grafana, heat pump, Frontex", "Hm."),
        ("We left.", "We left. Grafana, heat pump", "We left."),
        ("We use milk here.", "We use Grafana here.", "We use milk here."),
    ],
    ids=["said", "silence", "noise", "after speech", "other speech"],
)
def test_a_term_is_shown_only_if_something_like_it_was_said(hear, untold, told, shown, latency):
    assert hear(untold, told, latency=latency)[0] == shown


@pytest.mark.parametrize(("untold", "shown"), [("我用优到。", "我用有道。"), ("我用", "我用")])
def test_in_chinese_as_many_characters_must_be_heard(hear, untold, shown):
    assert hear(untold, "我用有道。", [("有道",)] * 8, "zh")[0] == shown


def test_the_context_follows_edits(hear):
    editions = [(), (), TERMS, TERMS, (), ("Kyiv",), ("Kyiv",)]
    assert hear("", "", editions)[1] == ["Ada", "Ada\nGrafana, heat pump, Frontex", "Ada\nKyiv"]
    assert hear("", "", [()] * 4)[1] == ["Ada"]


def test_a_large_glossary_gives_its_first_terms():
    terms = [f"term{number}" for number in range(20_000)]
    listed = PromptTerms(terms, spaced=True).text
    assert MOST_CHARACTERS - 10 < len(listed) <= MOST_CHARACTERS
    assert listed.split(", ") == terms[: listed.count(",") + 1]


def test_the_trained_model_names_each_clips_language(trained, engines):
    engine = engines.recogniser(sst.load_settings(None, trained.settings).asr, "en")
    for language, _, samples in trained.clips:
        for among in ("en", "zh"), ():
            scores = complete(engine.identify(samples[: RATE * 3 // 2], among))
            assert max(scores, key=scores.get) == language
            assert len(scores) == (len(among) or 30)
            assert 0.5 < np.exp(list(scores.values())).sum() < 1.001


@pytest.mark.behaviour(3)
def test_terms_in_the_context_of_the_trained_model_are_not_printed(trained, engines):
    settings, (_, text, samples) = sst.load_settings(None, trained.settings), trained.clips[0]
    glossary = sst.Glossary(tuple({"en": (term,)} for term in ("brother", "train")))
    pipeline = sst.Pipeline("en", settings=settings, engines=engines, glossary=glossary)
    heard = "".join(x.text for x in pipeline.run(np.pad(samples, 8000)) if x.type == "source")
    assert heard == text
