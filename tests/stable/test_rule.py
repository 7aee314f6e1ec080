"""The policies, on a decoder whose every prediction is known."""

import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sst.asr.stream import SpeechPrefix
from sst.config import DecodingSettings
from sst.runtime.calls import complete
from sst.stable.decoder import GreedyDecoder, Prediction
from sst.stable.rule import StablePrefix, eased, write_draft
from sst.stable.search import GreedySearch
from sst.stable.vocabulary import Vocabulary, stops

SPELLINGS = [" the", " cat", " sat", " down", "s", ".", " dog", ""]
EOS = len(SPELLINGS) - 1
VOCABULARY = Vocabulary([spelling.encode() for spelling in SPELLINGS], EOS, spaced=True)


class Scripted:
    """Writes the tokens of `script`, each with its Δ, and then EOS."""

    def __init__(self, *script, gated=False):
        self.script, self.gated = script, gated

    def predict(self, tokens, guess):
        yield from ()
        return [self.at(len(tokens) + ahead) for ahead in range(len(guess) + 1)]

    def at(self, place):
        spelling, delta = self.script[place] if place < len(self.script) else (" the", -1)
        wait = (1 - delta) / 2
        eos = float(delta == -1) if self.gated else wait
        probs = np.zeros(len(SPELLINGS))
        probs[[SPELLINGS.index(spelling), EOS]] = 1 - eos, eos
        return Prediction(probs, wait if self.gated else None)


def advance(prefix, decoder, **options):
    return VOCABULARY.text(complete(prefix.advance(decoder, 50, **options)))


def prefix_with(**settings):
    return StablePrefix(VOCABULARY, DecodingSettings(**settings))


SENTENCE = (" the", 0.9), (" cat", 0.5), (" sat", 0.1), (" down", -0.3)


@pytest.mark.parametrize("gated", [False, True])
@pytest.mark.parametrize(
    ("settings", "committed"),
    [
        ({"tau": 0.95}, ""),
        ({"tau": 0.4}, " the cat"),
        ({"tau": 0}, " the cat sat"),
        ({"tau": -0.5}, " the cat sat down"),
        ({"tau": 0, "rollback": 1}, " the cat"),
        ({"policy": "suffix", "rollback": 2}, " the"),
        ({"policy": "wait-k", "k": 4}, " the cat"),
        ({"policy": "agreement"}, ""),
    ],
)
def test_policies(settings, committed, gated):
    decoder = Scripted(*SENTENCE, gated=gated)
    assert advance(prefix_with(**settings), decoder, units_read=5) == committed


def test_agreement_commits_what_two_steps_share():
    prefix = prefix_with(policy="agreement")
    advance(prefix, Scripted((" the", 1), (" dog", 1)))
    assert advance(prefix, Scripted(*SENTENCE)) == " the"


def test_half_a_word_waits():
    decoder = Scripted((" the", 0.9), (" cat", 0.9), ("s", 0.1), gated=True)
    assert advance(prefix_with(tau=0.5), decoder) == " the"


def test_a_committed_word_is_never_lengthened():
    prefix = prefix_with(tau=0)
    assert advance(prefix, Scripted((" cat", 1))) == " cat"
    assert not advance(prefix, Scripted((" cat", 1), ("s", 1))).startswith("s")


def test_ease_frees_a_doubtful_word():
    prefix = prefix_with(tau=0.8)
    assert advance(prefix, Scripted(*SENTENCE)) == " the"
    assert advance(prefix, Scripted(*SENTENCE), ease=1.5) == " cat"


@given(st.floats(-1, 1), st.floats(0, 1000), st.floats(0, 1000))
def test_more_ease_never_raises_tau(tau, ease, more):
    assert eased(tau, 0) == pytest.approx(tau)
    assert -1 <= eased(tau, ease + more) <= eased(tau, ease)
    assert eased(1, ease) == 1


def test_a_flush_ignores_the_gate():
    tokens = complete(prefix_with(tau=1).flush(Scripted(*SENTENCE, gated=True), 50))
    assert VOCABULARY.text(tokens) == " the cat sat down"


@pytest.mark.parametrize(("delta", "text"), [(0.2, ""), (0.8, " the cat")])
def test_input_that_may_be_noise_needs_a_likely_beginning(delta, text):
    decoder = Scripted((" the", -0.3), (" cat", delta))
    prefix = SpeechPrefix(VOCABULARY, DecodingSettings(tau=0.9))
    assert advance(prefix, decoder, ease=20) == text


def test_clear_words_are_flushed_whatever_the_gate_says():
    prefix = SpeechPrefix(VOCABULARY, DecodingSettings())
    tokens = complete(prefix.flush(Scripted((" the", -0.3), gated=True), 50))
    assert VOCABULARY.text(tokens) == " the"


@pytest.mark.behaviour(2)
def test_a_loop_is_broken():
    decoder = Scripted(*[(" the", 0.9), (" cat", 0.9)] * 25)
    assert len(complete(prefix_with().flush(decoder, 50))) == 10


scripts = st.lists(st.tuples(st.sampled_from(SPELLINGS[:-1]), st.floats(-0.9, 1)), max_size=8)


@given(
    st.lists(scripts, max_size=5),
    st.sampled_from(["tau", "suffix", "agreement", "wait-k"]),
    st.floats(-0.9, 1),
)
def test_looking_ahead_changes_no_commit_by_tau_and_commits_only_grow(steps, policy, tau):
    plain, ahead = prefix_with(policy=policy, tau=tau), prefix_with(policy=policy, tau=tau)
    shown = ""
    for script in steps:
        text = advance(plain, Scripted(*script, gated=True))
        shown += text
        assert VOCABULARY.text(plain.tokens) == shown
        assert shown == text or not text.startswith("s")
        if policy == "tau":
            assert advance(ahead, Scripted(*script, gated=True), look_ahead=True) == text


class Serving(GreedyDecoder):
    """The same script, as a server gives it: its own greedy run, with the two likeliest tokens."""

    def __init__(self, *script):
        self.scripted = Scripted(*script)

    def run(self, tokens, most):
        yield from ()
        run = []
        for place in range(len(tokens), len(tokens) + most):
            probs = self.scripted.at(place).probs
            likeliest = {int(token): probs[token] for token in np.argsort(-probs)[:2]}
            run.append((Prediction.among(likeliest, len(SPELLINGS)), int(probs.argmax())))
            if probs.argmax() == EOS:
                break
        return run


@given(
    st.lists(
        st.lists(st.tuples(st.sampled_from(SPELLINGS[:-1]), st.sampled_from([-0.5, 0.25, 1])))
    ),
    st.sampled_from(["tau", "suffix", "agreement", "wait-k"]),
    st.sampled_from([-0.75, 0, 0.5]),
)
def test_a_greedy_decoder_commits_what_a_parallel_one_does(steps, policy, tau):
    parallel, greedy = prefix_with(policy=policy, tau=tau), prefix_with(policy=policy, tau=tau)
    for script in steps:
        assert advance(greedy, Serving(*script)) == advance(parallel, Scripted(*script))


def test_several_ends_count_together_and_mute_tokens_are_never_written():
    class Torn:
        def predict(self, tokens, guess):
            yield from ()
            return [Prediction(np.array([0.25, 0.15, 0.15, 0.45]), None)] * (len(guess) + 1)

    vocabulary = Vocabulary([b" a", b"", b"|", b""], [1, 2], spaced=True, mute=True)
    draft = complete(write_draft(GreedySearch(Torn(), vocabulary, [], [], 1), -1, to_the_end=False))
    assert (draft.tokens, draft.deltas) == ([0], [pytest.approx(-0.05)])


@pytest.mark.parametrize(("last", "committed"), [(".", " the cat."), (" sat", " the cat")])
def test_trusted_punctuation_is_not_rolled_back(last, committed):
    decoder = Scripted((" the", 1), (" cat", 1), (last, 1))
    assert advance(prefix_with(rollback=1), decoder, trust_punctuation=True) == committed


class Reciting(GreedyDecoder):
    """Is sure of each of `tokens`, and then of token 0, which is EOS."""

    def __init__(self, tokens, size):
        self.tokens, self.size = [*tokens, 0], size

    def run(self, tokens, most):
        yield from ()
        return [(Prediction.among({x: 1}, self.size), x) for x in self.tokens[len(tokens) :]]


def recited(parts, **options):
    spelt = [b"", *dict.fromkeys(part.encode() for part in [*parts, ".", '"'])]
    ends, closers = stops(spelt, re.compile(rb"\n"))
    vocabulary = Vocabulary(spelt, [0, *ends], spaced=True, closers=closers)
    prefix = StablePrefix(vocabulary, DecodingSettings(**options))
    decoder = Reciting([spelt.index(part.encode()) for part in parts], len(spelt))
    tokens = complete(prefix.advance(decoder, 80))
    assert not any(b"\n" in spelt[token] for token in tokens), "the next step would read on"
    return vocabulary.text(tokens)


@pytest.mark.parametrize(("stop", "text"), [(".\n", "ok."), ('."\n\n', 'ok."'), (" \n", "ok")])
def test_a_token_of_text_and_a_stop_gives_its_text_and_ends_the_draft(stop, text):
    assert recited(["ok", stop, " so", " bank"]) == text


@pytest.mark.parametrize("number", ["1,000,000,000,000", "1 000 000 000 000", "0.333333333333"])
def test_a_long_number_is_no_loop(number):
    assert recited(list(number)) == number


@pytest.mark.parametrize(("pattern", "most"), [(",", 10), ("1, ", 10), ("0", 40)])
def test_digits_and_punctuation_can_still_loop(pattern, most):
    vocabulary = Vocabulary([b"", *(c.encode() for c in pattern)], 0, spaced=True)
    decoder = Reciting(list(range(1, len(pattern) + 1)) * 60, len(vocabulary))
    search = GreedySearch(decoder, vocabulary, [], [], 99)
    assert len(complete(write_draft(search, 0, True)).tokens) == most


def test_the_tentative_text_has_the_token_that_only_tau_turned_down():
    prefix = prefix_with(tau=0.4)
    advance(prefix, Scripted(*SENTENCE, gated=True))
    assert (prefix.tail, VOCABULARY.text(prefix.tentative)) == ([], " sat")
    advance(prefix, Scripted(*SENTENCE[:2], gated=True))
    assert prefix.tentative == []
