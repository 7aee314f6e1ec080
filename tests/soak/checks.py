"""What must hold after any faults. Each check gives its findings in words."""

import re
from collections import Counter
from itertools import groupby, pairwise

import jiwer

STRETCH = 3  # words. The recogniser drops or adds one now and then, and a crash's seam may too.


def faults_of_log(events):
    for place, event in enumerate(events, 1):
        if event["id"] != place:
            yield f"event {event['id']} is in place {place}"
            break
    marks = [(n, e["type"]) for n, e in enumerate(events, 1) if e["type"].startswith("session.")]
    if marks != [(1, "session.start"), (len(events), "session.end")]:
        yield f"the session does not begin and end once: {marks}"
    elif events[-1]["reason"] != "ended":
        yield f"the session failed: {events[-1]}"
    for one, other in pairwise(events):
        if one["audio_s"] > other["audio_s"] or one["wall_s"] > other["wall_s"]:
            yield f"a clock runs backwards at event {other['id']}"
    yield from (f"a gap: {event}" for event in events if event.get("code") == "gap")
    yield from _faults_of_lines(events)


def _faults_of_lines(events):
    last = max((event.get("line", 0) for event in events), default=0)
    for line in range(1, last + 1):
        own = [event for event in events if event.get("line") == line]
        kinds = Counter(event["type"] for event in own)
        if not kinds["source"]:
            yield f"line {line} has no words"
        elif kinds["line.end"] != 1:
            yield f"line {line} ends {kinds['line.end']} times"
        elif own[-1]["type"] != "line.end":
            yield f"line {line} goes on after its end"
        elif own[-1]["reason"] != "interrupted" and not kinds["target"]:
            yield f"line {line} was not translated"


def faults_of_view(seen, events, stayed=True):
    """`seen` is all that one viewer got, over every connection. One who left has only the start."""
    for place, event in enumerate(seen):
        if events[place : place + 1] != [event]:
            yield f"a viewer saw {event} where the store has {events[place : place + 1]}"
            return
    if stayed and len(seen) < len(events):
        yield f"a viewer never got the events after {len(seen)}"


def faults_of_speech(sentences, events):
    for said, heard in slips(sentences, events):
        if abs(len(said) - len(heard)) >= STRETCH:
            kind = "lost" if len(said) > len(heard) else "doubled"
            yield f"speech was {kind}: {' '.join(said)!r} became {' '.join(heard)!r}"


def slips(sentences, events):
    """The words said and heard, for each run of words in which they differ."""
    said = words_of(sentences)
    heard = words_of(event["text"] for event in events if event["type"] == "source")
    (chunks,) = jiwer.process_words(" ".join(said), " ".join(heard)).alignments
    for is_equal, run in groupby(chunks, lambda chunk: chunk.type == "equal"):
        if not is_equal:
            first, last = (run := list(run))[0], run[-1]
            yield (
                said[first.ref_start_idx : last.ref_end_idx],
                heard[first.hyp_start_idx : last.hyp_end_idx],
            )


def words_of(texts):
    return re.findall(r"\w+", " ".join(texts).lower())
