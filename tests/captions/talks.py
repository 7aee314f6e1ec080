"""Sessions' events, written out or drawn at random."""

from hypothesis import strategies as st

from sst.events import LineEnd, SessionStart, SessionWarning, Source, Speaker, Target
from sst.languages import is_spaced

MARKUP = ["<i>", "</v>", "<b>bold</b>", "{\\an8}", "-->", "&amp;", "R&D", "<00:00:01.000>", "NOTE"]
_WORDS = {
    "en": "the|a|and|of|because|budget|committee|well,|grew.|really?|3.5%|1|Dr.|(sic)|“so”",
    "de": "die|und|weil|Haushalt|wächst.|also,|3.|„ja“|Rindfleischetikettierungsüberwachung",
    "zh": "我们|今天|的|预算|因为|增长|，|。|百分之三|2024年|“|”|GDP|委员会",
}
_AWKWARD = [
    "x" * 100,
    "https://example.org/" + "a-b/" * 20,
    "one\n\ntwo",
    "👩‍👩‍👧",
    "\x00",
    *MARKUP,
]


def start(source="en", targets=("de",)):
    return SessionStart(source=source, targets=tuple(targets), models={})


def units(text, lang):
    return [f" {word}" for word in text.split(" ")] if is_spaced(lang) else list(text)


def said(number, text, at=0.0, lang="en", word_s=0.4, slot=None, ended=True, **translations):
    """One line, whose words follow each other from `at`."""
    events = []
    for index, unit in enumerate(units(text, lang)):
        start_s = at + index * word_s
        events.append(
            Source(line=number, lang=lang, text=unit, start_s=start_s, end_s=start_s + word_s)
        )
    for code, translation in translations.items():
        events += [Target(line=number, lang=code, text=unit) for unit in units(translation, code)]
    if slot:
        events.append(Speaker(line=number, speaker=slot))
    return [*events, LineEnd(line=number, reason="pause")] if ended else events


def damaged_talk():
    """Audio is lost in the first line, the second is never translated, and the end is unclear."""
    return [
        start(),
        *said(1, "We will not", ended=False, de="Wir werden"),
        SessionWarning(code="gap", message="", audio_s=9.0),
        SessionWarning(code="gap", message="", audio_s=9.0),
        *said(2, "Thank you.", at=10, ended=False),
        LineEnd(line=1, reason="interrupted"),
        SessionWarning(code="behind", message="", audio_s=11.0),
        LineEnd(line=2, reason="interrupted"),
        SessionWarning(code="unclear", message="", audio_s=20.0),
    ]


def texts(lang):
    words = st.sampled_from(_WORDS[lang].split("|") * 4 + _AWKWARD)
    first = st.sampled_from(_WORDS[lang].split("|")[:3])
    space = " " * is_spaced(lang)
    return st.builds(lambda a, b: space.join([a, *b]), first, st.lists(words, max_size=40))


@st.composite
def talks(draw):
    """(events, a language, each line's text in it). Some are two-way; the last line may be open."""
    first, second = draw(st.permutations(list(_WORDS)))[:2]
    is_two_way, lang = draw(st.booleans()), draw(st.sampled_from([first, second]))
    events = [start(None, [first, second]) if is_two_way else start(first, [second])]
    expected, at, count = [], 0.0, draw(st.integers(1, 4))
    for number in range(1, count + 1):
        spoken, other = (second, first) if is_two_way and draw(st.booleans()) else (first, second)
        text = {code: draw(texts(code)) for code in (spoken, other)}
        word_s = draw(st.sampled_from([0.0, 0.05, 0.3, 1.5, 9.0]))
        at = max(0.0, at + draw(st.sampled_from([-0.5, 0.0, 0.3, 4000.0])))
        ended = number < count or draw(st.booleans())
        events += said(
            number, text[spoken], at, spoken, word_s, None, ended, **{other: text[other]}
        )
        at += word_s * len(units(text[spoken], spoken))
        expected.append(text[lang])
    return events, lang, expected


def ink(text):
    """What can be seen of it."""
    return "".join(text.replace("\x00", "").split())
