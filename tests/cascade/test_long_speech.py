"""Minutes of speech without a pause, through many rolls of the window."""

import itertools
import random

import jiwer
import pytest

import sst
from sst.audio import SAMPLE_RATE

WHO = ["the teacher", "my brother", "a young doctor", "the old farmer", "her mother", "the captain"]
DID = ["opened", "painted", "found", "carried", "wanted", "remembered"]
WHAT = ["the little window", "a yellow basket", "the heavy table", "another letter", "the garden"]
WHEN = ["in the morning", "after dinner", "last winter", "before the party", "on Sunday"]


@pytest.mark.parametrize(("latency", "clauses"), [("balanced", 52), ("offline", 26)])
def test_no_word_is_lost_or_doubled(engines, speak, text_of, check_contract, latency, clauses):
    chosen = random.Random(0).sample(list(itertools.product(WHO, DID, WHAT, WHEN)), clauses)
    sentences = [" and ".join(map(" ".join, chosen[i : i + 4])) for i in range(0, clauses, 4)]
    audio = speak(" ".join(f"{text.capitalize()}." for text in sentences), pause_s=0)
    assert len(audio) > clauses * 2.3 * SAMPLE_RATE

    settings = sst.load_settings(None, {"latency": latency, "endpoint.max_line_s": 8})
    events = list(sst.Pipeline("en", settings=settings, engines=engines).run(audio))
    check_contract(events)
    ends = [event for event in events if isinstance(event, sst.LineEnd)]
    assert "pause" not in {end.reason for end in ends}
    assert max(end.end_s - end.start_s for end in ends) <= 8

    heard = "".join(c for c in text_of(events).lower() if c.isalnum() or c == " ")
    result = jiwer.process_words(" ".join(sentences).lower(), heard)
    # A misheard "and" is no fault of the window; a roll that slips costs words at every roll.
    assert result.insertions + result.deletions <= 3
    assert result.wer <= 0.08
    assert all(first != second for first, second in itertools.pairwise(heard.split()))
