"""One log beside its reference: the alignments, and every measure that applies to the pair."""

from functools import cached_property

from sst.errors import InputError
from sst.evaluation.log import Clock, Log
from sst.evaluation.metrics import latency, source_lag, stream
from sst.evaluation.metrics.measure import Measures
from sst.evaluation.metrics.quality import quality
from sst.evaluation.metrics.resegment import Cut, by_line, resegment
from sst.evaluation.metrics.transcript import error_rate
from sst.evaluation.metrics.words import WordPair, pair_words
from sst.evaluation.reference import Reference
from sst.languages import english_name


class Analysis:
    """`target` defaults to the first language of the log that the reference also has."""

    def __init__(self, log: Log, reference: Reference, target: str | None = None) -> None:
        if log.source not in (None, reference.language):
            raise InputError(
                f"{log.name} is from {english_name(log.source or '')}, "
                f"but the reference {reference.name} is in {english_name(reference.language)}"
            )
        if target is not None and target not in log.targets:
            raise InputError(f"{log.name} has no translation into {english_name(target)}")
        candidates = [target, *filter(reference.translates_into, log.targets), *log.targets]
        self.log, self.reference = log, reference
        self.target = next(filter(None, candidates), None)
        self.is_judged = self.target is not None and reference.translates_into(self.target)

    @cached_property
    def pairs(self) -> list[WordPair]:
        return pair_words(self.log, self.reference) if self.log.is_recognised else []

    @cached_property
    def cuts(self) -> list[Cut]:
        if self.target is not None and self.log.is_text:
            return by_line(self.log, self.reference, self.target)
        if self.target is not None and self.is_judged:
            return resegment(self.log, self.reference, self.target)
        return []

    def measures(self, paced: bool) -> Measures:
        """`paced` says that the audio came at the speed of speech, so wall times are lags."""
        if not paced:
            return self._measures
        return self._measures | {f"wall_{key}": lag for key, lag in self._lags("wall_s").items()}

    @cached_property
    def _measures(self) -> Measures:
        log, target = self.log, self.target
        found: Measures = {}
        if log.is_recognised:
            found |= error_rate(log, self.reference)
        if target and self.is_judged:
            found |= quality(self.cuts, target)
        if not log.is_text:
            found |= self._lags("audio_s")
        elif target:
            found |= latency.short_form(self.cuts, target)
        if target:
            found |= latency.simultaneity(log, target)
        if log.is_recognised:
            found |= source_lag.commit_size(log) | stream.real_time_factor(log) | self._speakers()
        return found | stream.erasure(log, target)

    def _lags(self, clock: Clock) -> Measures:
        found: Measures = {}
        if any(segment.words for segment in self.reference.segments):
            found |= source_lag.source_lag(self.pairs, clock)
        elif clock == "audio_s" and self.log.is_recognised:
            found |= source_lag.estimated_lag(self.log)
        if self.target:
            found |= latency.long_form(self.cuts, self.target, clock)
            found |= latency.without_reference(self.log, self.target, clock)
        return found

    def _speakers(self) -> Measures:
        is_labelled = "speakers" in self.log.models or any(
            line.speaker for line in self.log.lines.values()
        )
        if not is_labelled or not any(segment.speaker for segment in self.reference.segments):
            return {}
        from sst.evaluation.metrics import speakers  # pyannote takes seconds to import

        found = speakers.diarization_error(self.log, self.reference) | speakers.label_delay(
            self.log
        )
        return found | speakers.word_speaker_error(self.log, self.reference, self.pairs)
