"""R2T2's streaming step, around a model that follows a script."""

from itertools import pairwise, product

import numpy as np
import pytest
from hypothesis import Phase, example, given, settings
from hypothesis import strategies as st

import sst
from sst.asr.qwen.recogniser import QwenRecogniser
from sst.asr.qwen.stream import TokenBudget, is_repeating
from sst.asr.qwen.tokens import QwenTokens
from sst.cascade.engines import asr_settings
from sst.runtime.calls import complete
from tests.asr.scripted import RATE, Scripted, reciting, transcribing, utter

ENGLISH, CHINESE = "language English<asr_text>", "language Chinese<asr_text>"
WORDS = [" " + "".join(letters) for letters in product("bcdfghjk", "aeiouy", "qz")]
CHARACTERS = [chr(0x4E00 + 7 * number) for number in range(len(WORDS))]
SOUND = np.full(2 * RATE, 0.1, np.float32)


@pytest.fixture(scope="module")
def listen(tiny):
    """Gives the words of each step, those of the flush last, and the model."""
    tokens = QwenTokens(tiny)

    def run(answer, samples, language="en", is_tuned=True, latency="balanced", block=512, **asr):
        model = Scripted(tokens, answer)
        engine = QwenRecogniser(tokens, model, "scripted", is_tuned)
        chosen = sst.load_settings(None, {"latency": latency, "asr": asr}).asr
        recognition = engine.recognition(
            language, asr_settings(chosen, engine, language, latency)[0], 0
        )
        steps = []
        for start in range(0, len(samples), block):
            recognition.add(samples[start : start + block])
            if recognition.is_due:
                steps.append(complete(recognition.step()))
        model.recognition = recognition
        return [*steps, complete(recognition.flush())], model

    return run


def texts(steps):
    return ["".join(word.text for word in words) for words in steps]


@settings(max_examples=6, phases=[Phase.explicit, Phase.generate])
@given(
    seed=st.integers(0, 999),
    language=st.sampled_from(["en", "zh"]),
    asr=st.fixed_dictionaries({"step_ms": st.integers(300, 2000), "rollback": st.integers(0, 5)}),
    policy=st.sampled_from(["tau", "agreement", "wait-k"]),
)
@example(seed=0, language="en", asr={}, policy="tau")
@example(seed=1, language="zh", asr={"step_ms": 80}, policy="tau")
@example(seed=2, language="en", asr={"latency": "offline"}, policy="offline")
@example(seed=3, language="en", asr={"is_tuned": False}, policy="suffix")
@example(seed=4, language="en", asr={"block": 20 * RATE, "step_ms": 640}, policy="tau")
def test_rolls_lose_and_double_nothing(listen, seed, language, asr, policy):
    rng, words = np.random.default_rng(seed), (WORDS if language == "en" else CHARACTERS)[:45]
    samples, _ = utter(zip(rng.uniform(0.4, 0.7, 45), rng.choice([0, 0, 0.2], 45), strict=True))
    steps, model = listen(transcribing(words, "|"), samples, language, policy=policy, **asr)
    found = [word for step in steps for word in step]
    assert [word.text for word in found] == words
    assert all(a.start_s <= a.end_s <= b.start_s for a, b in pairwise(found))
    assert len(model.contexts) > 2, "it should have rolled twice"
    assert max(window.seconds for window in model.windows[:-1]) <= 16
    places = {word.strip(): place for place, word in enumerate(words)}
    for window, turn in model.asked:  # the text starts where the audio does
        opening = turn.partition("<asr_text>")[2].strip()[: len(words[0].strip())]
        assert abs(places.get(opening, window.first) - window.first) <= 3


def test_the_window_grows_by_whole_chunks_and_drops_8_s_once_past_16(listen):
    _, model = listen(reciting(ENGLISH), np.full(round(16.4 * RATE), 0.1, np.float32))
    heard_ms = [round(window.seconds * 1000) for window in model.windows[:-1]]
    assert heard_ms == [*range(320, 16001, 160), 8160, 8320]


def test_word_times_are_near_the_truth(listen):
    samples, times = utter([(0.4, 0.05), (0.4, 0.7)] * 6)
    steps, _ = listen(transcribing(WORDS), samples)
    found = [(word.start_s, word.end_s) for step in steps for word in step]
    np.testing.assert_allclose(found, times, atol=0.3)


def test_a_word_is_committed_one_token_late_and_the_flush_releases_the_last(listen):
    # The audio ends on a chunk's edge, where the released code's flush does not decode.
    turn = lambda s: ENGLISH + ("a" if s < 0.4 else "a b" if s < 0.6 else "a b c")  # noqa: E731
    assert texts(listen(reciting(turn), SOUND[:10240])[0]) == ["", " a", " b", " c"]


@pytest.mark.parametrize(
    ("language", "early", "late", "steps"),
    [
        ("en", "a b", "a bc d.", [" a", " bc d.", ""]),
        ("en", "a 3.", "a 3.5 b", [" a", " 3.5", " b"]),
        ("zh", "用iP", "用iPad好", ["用", "iPad好", ""]),
    ],
)
def test_without_rollback_a_wait_inside_a_word_does_not_end_it(
    listen, language, early, late, steps
):
    header = ENGLISH if language == "en" else CHINESE
    answer = reciting(lambda seconds: header + (early if seconds < 1 else late) + "|")
    found, _ = listen(answer, SOUND[:23040], language, latency="low", step_ms=640)
    assert texts(found) == steps


@pytest.mark.parametrize(
    ("turn", "text"), [("a b | c d", " a b"), ("a b.| c", " a b."), ("|a", "")]
)
def test_text_ends_at_the_first_bar(listen, turn, text):
    assert "".join(texts(listen(reciting(ENGLISH + turn), SOUND)[0])) == text


def test_punctuation_can_be_trusted_at_once(listen):
    for is_trusted, last in (False, "."), (True, ""):
        steps, _ = listen(reciting(ENGLISH + "so be it."), SOUND, trust_punctuation=is_trusted)
        assert texts(steps)[-1] == last


def test_the_budget_paces_a_model_that_runs_ahead_and_stalls_no_long_word(listen):
    steps, _ = listen(reciting(ENGLISH + "1,2,3,4,5,6,7,8,9,0 1 2 3 4 5"), SOUND)
    counts = [len(text) for text in texts(steps)[:-1]]
    assert counts[:4] == [0] * 4
    assert max(counts) >= 20, "the word came before the flush"


def test_the_budget_follows_r2t2():
    budget, seen = TokenBudget(2560, 2560), []
    for has_committed, said in [(True, "a"), *[(False, "a")] * 5, (True, "a"), (True, "好。")]:
        seen.append(budget.tokens)
        budget.after_step(has_committed, said)
    assert [*seen, budget.tokens] == [4, 2, 2, 3, 3, 4, 4, 2, 4]


@pytest.mark.behaviour(12)
def test_chinese_is_tidied_and_comes_a_character_at_a_time(listen):
    steps, _ = listen(reciting(CHINESE + "你 好,我用iPhone。\ufffd行!"), SOUND, "zh")
    found = [word.text for step in steps for word in step]
    assert "".join(found) == "你好，我用iPhone.行！"
    assert [x for x in found if sum(map(str.isalpha, x)) > 1] in (["iPhone"], ["iPhone."])


def test_a_detected_language_is_forced_once_it_has_words(listen):
    def turn(seconds):
        return "language None<asr_text>x y z" if seconds < 0.5 else CHINESE + "你好吗"

    steps, model = listen(
        reciting(turn), SOUND, detect_language=True, hotwords=["Ada", "<asr_text>"]
    )
    assert "".join(texts(steps)) == "你好吗"
    assert model.recognition.language == "zh"
    assert all(turn.startswith(CHINESE) for window, turn in model.asked if window.seconds > 1)
    assert model.contexts == ["Ada, < asr_text>"]


@pytest.mark.behaviour(2)
def test_a_loop_is_forgotten_with_its_audio(listen):
    loop = "thank you, Thank you. thank you! THANK YOU; thank You then"
    steps, model = listen(reciting(ENGLISH + loop), np.tile(SOUND, 3))
    assert len(model.contexts) == 2
    restart = next(
        n for n, (a, b) in enumerate(pairwise(model.asked)) if b[0].seconds < a[0].seconds
    )
    assert model.asked[restart + 1][1] == ENGLISH
    assert "".join(texts(steps)).startswith(" " + loop.removesuffix(" then"))


@pytest.mark.parametrize(
    ("said", "expected"),
    [("好" * 5, True), ("好" * 4, False), (" no" * 5, True), ("100000", False), ("a.....", False)],
)
def test_what_counts_as_a_loop(said, expected):
    assert is_repeating(said) == expected


def test_the_plain_model_waits_4_s_and_withholds_five_tokens(listen):
    steps, model = listen(reciting(ENGLISH + "a" + " a e" * 3), np.tile(SOUND, 3), is_tuned=False)
    assert [window.seconds for window in model.windows[:-1]] == [4, 6]
    assert len(model._tokens.encode(texts(steps)[-1])) >= 5


@pytest.mark.parametrize(
    ("options", "message"), [({"step_ms": 2001}, "at most 2000"), ({"language": "zu"}, "Zulu")]
)
def test_what_it_cannot_do_is_refused(listen, options, message):
    with pytest.raises(sst.ConfigError, match=message):
        listen(reciting(""), SOUND, **options)
