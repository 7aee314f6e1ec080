"""Scoring any saved log against a reference, and running whole data sets.

from sst.evaluation.datasets import read_reference
from sst.evaluation.scoring import score

scores = score(pipeline.run("talk.flac"), read_reference("talk.json"))
scores["wer"], scores.intervals["wer"]
"""
