"""The small words around numbers, in languages written with spaces."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from fractions import Fraction

from sst.assist.tokens import words

Words = frozenset[str]
_NONE: Words = frozenset()


@dataclass(frozen=True)
class Grammar:
    """A language with none of these words still has its digits, scales and units read."""

    articles: Words = _NONE  # they count as one before a scale or a fraction
    joiners: Words = _NONE  # within a number
    points: Words = _NONE
    zeros: Words = _NONE  # in a row of digits
    minus: Words = _NONE
    below_zero: tuple[Words, ...] = ()
    through: Words = _NONE  # between the ends of a range
    between: Words = _NONE  # makes a range of "x and y"
    origins: Words = _NONE  # before the start of a change, which may be a fall
    towards: Words = _NONE  # before its end
    of: Words = _NONE
    halves: Words = _NONE
    wholes_and_half: Mapping[str, Fraction] = field(default_factory=dict)
    denominators: Mapping[str, int] = field(default_factory=dict)
    ordinals: Mapping[str, int] = field(default_factory=dict)
    decades: Mapping[str, int] = field(default_factory=dict)
    scales: Mapping[str, int] = field(default_factory=dict)  # beside CLDR's
    vague: Words = _NONE  # before a scale: "several hundred"
    determiners: Words = _NONE  # after them "one" is a pronoun, and "half" a part of a match
    limiters: Words = _NONE  # after them "one" is a count
    labels: Words = _NONE  # after them a number names a thing, and begins no range of amounts
    clock: Words = _NONE  # before the hour of a time
    dating: Words = _NONE  # before a year
    fillers: Words = _NONE  # a speaker may hesitate before a scale
    definite: Words = _NONE  # before "nineties", "19." and "Hälfte"
    suffixes: Mapping[str, str] = field(default_factory=dict)  # the unit in "tenfold"
    idioms: tuple[str, ...] = ()  # that begin with a numeral, or with the word before it


def _numbered(listed: str, first: int, step: int = 1) -> dict[str, int]:
    return {word: first + step * index for index, word in enumerate(listed.split())}


_ORDINALS = _numbered(
    "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth "
    "fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth",
    1,
) | _numbered(
    "twentieth thirtieth fortieth fiftieth sixtieth seventieth eightieth ninetieth hundredth",
    20,
    10,
)
_PARTS = {word: n for word, n in _ORDINALS.items() if n > 2} | {"quarter": 4, "thousandth": 1000}

ENGLISH = Grammar(
    articles=words("a an"),
    joiners=words("and"),
    points=words("point"),
    zeros=words("oh o"),
    minus=words("minus negative"),
    below_zero=(words("below"), words("zero freezing")),
    through=words("to or"),
    between=words("between"),
    origins=words("from"),
    towards=words("to"),
    of=words("of"),
    halves=words("half"),
    denominators=_PARTS | {f"{word}s": n for word, n in _PARTS.items()} | {"half": 2},
    ordinals=_ORDINALS,
    decades=_numbered(
        "twenties thirties forties fifties sixties seventies eighties nineties", 20, 10
    ),
    scales={"dozen": 12, "hundred": 100, "lakh": 10**5, "crore": 10**7, "quadrillion": 10**15}
    | {"mn": 10**6, "bn": 10**9, "tn": 10**12},
    vague=words("few several couple many some of per multi"),
    determiners=words(
        "no the this that which any each every some another other first second last next past "
        "my your his her its our their"
    ),
    limiters=words("only just exactly than least number chapter page article section"),
    labels=words(
        "number chapter page article section paragraph clause annex part volume issue episode "
        "version release update model item table figure slide question phase stage step level "
        "room line route flight channel"
    ),
    clock=words("past"),
    dating=words("in since until by the"),
    fillers=words("uh um er erm"),
    definite=words("the early late mid"),
    suffixes={"fold": "times"},
    idioms=("cloud nine", "high five", "thanks a million", "fifty-fifty", "twenty-four seven"),
)

GERMAN = Grammar(
    articles=words("ein eine einen einem einer eines"),
    joiners=words("und"),
    points=words("komma"),
    minus=words("minus"),
    below_zero=(words("unter"), words("null")),
    through=words("bis oder"),
    between=words("zwischen"),
    origins=words("von um"),
    towards=words("auf"),
    halves=words("halbe halben halbes halber halbem"),
    ordinals={
        stem + ending: n
        for stem, n in (("erste", 1), ("dritte", 3), ("siebte", 7), ("achte", 8))
        for ending in ("", "n", "r", "m", "s")
    },
    wholes_and_half={"anderthalb": Fraction(3, 2), "dreiviertel": Fraction(3, 4)}
    | {"viertelmillion": Fraction(250_000), "dreiviertelmillion": Fraction(750_000)},
    denominators={
        word + ending: n
        for word, n in (
            _numbered("drittel viertel fünftel sechstel siebtel achtel neuntel zehntel", 3)
            | {"hundertstel": 100, "tausendstel": 1000}
        ).items()
        for ending in ("", "n", "s")
    },
    scales={"dutzend": 12, "hundert": 100, "tsd": 10**3, "mio": 10**6, "mrd": 10**9}
    | {"bio": 10**12, "billiarde": 10**15, "billiarden": 10**15},
    vague=words("paar einige einigen mehrere mehreren viele vielen etliche von pro"),
    limiters=words("nummer kapitel seite artikel platz"),
    labels=words("nummer kapitel seite artikel platz absatz teil version tabelle folie stufe"),
    clock=words("halb"),
    dating=words("jahr jahre"),
    fillers=words("äh ähm"),
    definite=words("der die das den dem des am im vom zum zur beim ins seinem ihrem seinen ihren"),
    suffixes={"mal": "times"}
    | {
        stem + ending: unit
        for stem, unit in (("fach", "times"), ("prozentig", "percent"), ("jährig", "year"))
        for ending in ("", "e", "en", "er", "es", "em")
    },
    idioms=(
        *("gib acht", "gebt acht", "acht geben", "acht zu geben", "tausend dank"),
        *("eins nach dem anderen", "eins nach dem andern", "alle viere"),
    ),
)

# Where "one" is also the article, it counts only before a scale or a unit.
GRAMMARS = {
    "en": ENGLISH,
    "de": GERMAN,
    "fr": Grammar(
        articles=words("un une"),
        joiners=words("et"),
        points=words("virgule"),
        through=words("à ou"),
        between=words("entre"),
        of=words("de"),
    ),
    "es": Grammar(
        articles=words("un una"),
        joiners=words("y"),
        points=words("coma"),
        through=words("a o"),
        between=words("entre"),
        of=words("de"),
    ),
}
