"""A session's text in one language as subtitles: SubRip and WebVTT."""

from collections.abc import Iterable, Iterator
from html import escape

from sst.captions.breaks import Break, Word, row_width, words_of
from sst.captions.layout import lay_out
from sst.captions.lines import Line
from sst.captions.plain import one_row, without_markup
from sst.captions.talk import Talk
from sst.captions.timing import Span, SpeechClock, Subtitle, clock_time, scheduled
from sst.events import Event


def as_srt(events: Iterable[Event], lang: str | None = None) -> Iterator[str]:
    """Without `lang`, in the first target language, or the spoken one if there is none."""
    for number, subtitle in enumerate(subtitles(events, lang, names_in_text=True), 1):
        text = without_markup("\n".join(subtitle.rows))
        yield f"{number}\n{_times(subtitle).replace('.', ',')}\n{text}\n\n"


def as_vtt(events: Iterable[Event], lang: str | None = None) -> Iterator[str]:
    yield "WEBVTT\n\n"
    for subtitle in subtitles(events, lang):
        text = escape("\n".join(subtitle.rows), quote=False)
        if subtitle.speaker:
            text = f"<v {escape(subtitle.speaker, quote=False)}>{text}</v>"
        yield f"{_times(subtitle)}\n{text}\n\n"


def subtitles(
    events: Iterable[Event], lang: str | None = None, names_in_text: bool = False
) -> Iterator[Subtitle]:
    """With `names_in_text`, each line begins with its speaker, who then takes room in its rows."""
    talk = Talk.of(events)
    return scheduled(_as_spoken(talk.lines, lang or talk.main_language, names_in_text))


def _times(subtitle: Subtitle) -> str:
    return f"{clock_time(subtitle.start_s)} --> {clock_time(subtitle.end_s)}"


def _as_spoken(lines: Iterable[Line], lang: str, names_in_text: bool) -> Iterator[Subtitle]:
    until_s = 0.0
    for line in lines:
        if not (text := one_row(line.text(lang))):
            continue
        words, clock = words_of(text, lang), SpeechClock(line, len(text), until_s)
        times = [clock.span(word.first, word.stop) for word in words]
        until_s, speaker = times[-1].end_s, one_row(line.speaker)
        if names_in_text and speaker:
            text, words = _with_prefix(f"{speaker}: ", text, words, lang)
            times = [Span(times[0].start_s, times[0].start_s)] * (len(words) - len(times)) + times
        for first, middle, stop in lay_out(words, times, row_width(lang)):
            parts = filter(None, (words[first:middle], words[middle:stop]))
            rows = tuple(text[part[0].first : part[-1].stop] for part in parts)
            yield Subtitle(times[first].start_s, times[stop - 1].end_s, rows, speaker)


def _with_prefix(prefix: str, text: str, words: list[Word], lang: str) -> tuple[str, list[Word]]:
    name = [word._replace(cost=max(word.cost, Break.IN_PHRASE)) for word in words_of(prefix, lang)]
    moved = [Word(first + len(prefix), stop + len(prefix), cost) for first, stop, cost in words]
    moved[0] = moved[0]._replace(cost=Break.IN_PHRASE)
    return prefix + text, name + moved
