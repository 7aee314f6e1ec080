"""How many rare words the recogniser gets right with a glossary, and what else that changes."""

import random
import re
from collections import Counter
from collections.abc import Sequence

import jiwer

import sst
from eval.workbench import BASE, Row, Rows, Workbench, audio_of, size_of
from sst.assist.glossary import Glossary
from sst.audio.decode import load
from sst.evaluation.metrics.transcript import normaliser

_RECORDINGS = 2
_LARGE = 20_000  # terms
_WORD = re.compile(r"\b[a-z]{5,}\b")


def terms_heard(bench: Workbench) -> Rows:
    references = bench.speech("librispeech-other").references[:_RECORDINGS]
    said = [" ".join(segment.text or "" for segment in x.segments) for x in references]
    files = sorted((bench.corpus / "train" / "text").glob("*.en.txt"))
    usual = Counter(_WORD.findall(" ".join(file.read_text("utf-8") for file in files).lower()))
    words = dict.fromkeys(_WORD.findall(normaliser("en")(" ".join(said))))
    rare = [word for word in words if usual[word] <= 1]
    unsaid = [word for word, _ in reversed(usual.most_common()) if word not in words][:_LARGE]
    glossaries = {
        "no glossary": [],
        "the rare words": rare,
        "as many others": random.Random(0).sample(unsaid, len(rare)),
        "the rare words among many": [*rare, *unsaid][:_LARGE],
    }
    pipeline, rows = sst.Pipeline("en", settings=sst.load_settings(None, BASE)), {}
    for name, terms in glossaries.items():
        glossary, heard = Glossary(tuple({"en": (term,)} for term in terms)), []
        for reference in references:
            session = pipeline.session(glossary=glossary)
            events = session.feed(load(audio_of(reference))) + session.finish()
            heard.append(" ".join(x.text for x in events if isinstance(x, sst.Source)))
        rows[name] = _scores(said, heard, rare, terms) | size_of(references)
    return rows


def _scores(
    said: Sequence[str], heard: Sequence[str], rare: Sequence[str], terms: Sequence[str]
) -> Row:
    truth, found = ([normaliser("en")(text) for text in side] for side in (said, heard))
    due, written = (Counter(" ".join(side).split()) for side in (truth, found))
    return {
        "terms": len(terms),
        "rare_words": sum(due[word] for word in rare),
        "rare_words_right": sum(min(due[word], written[word]) for word in rare),
        "terms_not_said": sum(max(written[term] - due[term], 0) for term in terms),
        "wer": 100 * jiwer.wer(truth, found),
    }
