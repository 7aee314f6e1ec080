"""Finds names of people, places and organisations by spelling and dictionaries. No model runs."""

import re
from contextlib import suppress
from functools import cache

from sst.assist.numbers.units import locale_of, months
from sst.assist.tokens import (
    LinePrefix,
    TaggedWord,
    Token,
    UndecidedError,
    is_han,
    is_word,
    segment,
    words,
)
from sst.assist.wordforms import lemmas

TITLES = words("mr mrs ms dr prof st mt sen gov gen rev mme")  # their full stop ends no sentence
_PARTICLES = words("van von de der den del della da di du dos la le bin al el ibn &")
_BEGINS_SENTENCE = frozenset(".!?…:\"“„«»‘'(¿¡–—-。！？")
_CLITIC = re.compile(r"['’](?:s|ll|d|ve|re|m)$")
_MOST_WORDS = 8
_LONGEST_WORD = 64


class CapitalisedNames:
    """Takes a run of capitalised words for a name. Three languages refine this below."""

    def __init__(self, language: str) -> None:
        self.language = language

    def read(self, line: LinePrefix, token: Token) -> tuple[int, bool]:
        """Where the name or other word that begins with `token` ends, and whether it is a name."""
        first = whole_word(line, token)
        if not (is_capitalised(first) and self.may_begin(line, first)):
            return (first if is_capitalised(token) else token).end, False
        name = [first]
        while len(name) < _MOST_WORDS and (word := self.next_word(line, name)):
            name.append(word)
        return (name[-1].end, True) if self.is_name(line, name) else (first.end, False)

    def trimmed(self, line: LinePrefix, end: int) -> int:
        """The end of a name, less the "'s" of "Obama's"."""
        clitic = _CLITIC.search(line.text, max(end - 3, 0), end)
        return clitic.start() if clitic else end

    def may_begin(self, line: LinePrefix, word: Token) -> bool:
        return not begins_sentence(line, word) or self.is_evident(word)

    def may_continue(self, name: list[Token], word: Token) -> bool:
        return True

    def is_name(self, line: LinePrefix, name: list[Token]) -> bool:
        return len(name) > 1 or len(bare(name[0]).rstrip(".")) > 1

    def links(self, name: list[Token]) -> frozenset[str]:
        """The small words that may stand between `name` and more of it."""
        return _PARTICLES

    def is_evident(self, word: Token) -> bool:
        """Whether it is a name wherever it stands: NATO, G7, iPhone, Kenya."""
        text = bare(word)
        parts = text.split("-")
        is_marked = any(part[1:] != part[1:].lower() for part in parts) and text != "OK"
        return is_marked or any(map(str.isdecimal, text)) or text in places(self.language)

    def next_word(self, line: LinePrefix, name: list[Token]) -> Token | None:
        last = name[-1]
        if _CLITIC.search(last.text) and not self.is_common(last):
            return None
        token = line.token(last.end)
        if token.text in (links := self.links(name)):
            link, token = token.text, line.token(token.end)
            if token.text in links or (link in _LINKS and token.text == "the"):  # "van der"
                token = line.token(token.end)
        word = whole_word(line, token)
        return word if is_capitalised(word) and self.may_continue(name, word) else None

    def is_common(self, word: Token) -> bool:
        """Whether it is also an ordinary word."""
        return False


def whole_word(line: LinePrefix, token: Token) -> Token:
    """The token and what is attached to it: COVID-19, Jean-Luc, AT&T, U.S., Dr."""
    if not token.text[:1].isalpha() or token.text.lower() == token.text.upper():
        return token
    last = token
    while last.end - token.start < _LONGEST_WORD and not token.text.islower():
        mark = line.character(last.end)
        is_initial = len(last.text) == 1 and last.text.isupper() and token.text != "I"
        is_initial &= not line.text.endswith("&", 0, last.start)  # the T of "AT&T."
        if mark.isdecimal() or (last.text[-1].isdecimal() and mark.isascii() and mark.isalpha()):
            last = line.token(last.end)
        elif mark in ("-", "&") or (mark == "." and (is_initial or last.key in TITLES)):
            part = line.token(last.end + 1)
            if part.start == last.end + 1 and (part.text[:1].isupper() or part.text.isdecimal()):
                last = part
            else:
                return _spanning(line, token.start, last.end + (mark == "."))
        else:
            break
    return _spanning(line, token.start, last.end)


def _spanning(line: LinePrefix, start: int, end: int) -> Token:
    return Token(line.text[start:end], start, end)


def bare(word: Token) -> str:
    return _CLITIC.sub("", word.text)


def is_capitalised(word: Token) -> bool:
    return word.text != word.text.lower() and len(word.text) <= _LONGEST_WORD


def begins_sentence(line: LinePrefix, word: Token) -> bool:
    before = line.before(word.start).text
    return not before or before in _BEGINS_SENTENCE


@cache
def places(language: str) -> dict[str, str]:
    """CLDR's code for each country and region, by its name in `language`."""
    territories = locale_of(language).territories
    return {name: code for code, name in territories.items() if code not in ("001", "ZZ")}


def in_language(name: str, source: str, target: str) -> str:
    """A country's name in the target language. Any other name stays as it was said."""
    code = places(source).get(name)
    return str(locale_of(target).territories.get(code, name)) if code else name


_FUNCTION_WORDS = words(
    "a an the this that these those some any all both each every no many most my your his her its "
    "our their i we you he she it they there here who what which when where why how and but or so "
    "if as because although though while since unless until whether then now also even only just "
    "yet still however perhaps maybe today yesterday tomorrow tonight in on at by for from to of "
    "with without about after before between during under over into across against among like "
    "is are was were am be do does did has have had can could shall should would might must not "
    "neither either nor none such several few other another whose whom once whereas whenever "
    "despite except besides unlike within through throughout toward towards upon beyond behind "
    "around along amid inside outside near via per meanwhile moreover furthermore nevertheless "
    "nonetheless therefore thus hence instead otherwise indeed again already always never often "
    "sometimes soon later earlier afterwards together overall anyway "
    "yes yeah okay ok oh um uh well hello hi dear please thanks gonna wanna gotta"
)
_DETERMINERS = words("a an the this that our their its new")
_LINKS = words("of for")


class EnglishNames(CapitalisedNames):
    """English capitalises names, but also sentences, days, months and nationalities."""

    def __init__(self, language: str) -> None:
        super().__init__(language)
        self._lemmas, locale = lemmas(language), locale_of(language)
        days = locale.days["format"]["wide"].values()
        self._unnamed = {*days, *months(language), *locale.languages.values(), "AM", "PM"}

    def may_begin(self, line: LinePrefix, word: Token) -> bool:
        text = bare(word)
        if self._is_shouted(line, word):
            return False
        if self.is_evident(word):
            return True
        if text.lower() in _FUNCTION_WORDS or text.endswith(("n't", "n’t")):
            return False
        if not begins_sentence(line, word) or not self.is_common(word):
            return True
        # It may still open a longer name, as "World" does, unless it is a verb or an adverb.
        lower = text.lower()
        is_verb = any(
            self._lemmas.get(stem + "ing") == lower
            for stem in (lower, lower[:-1], lower + lower[-1])
        )
        is_inflected = self._lemmas.get(lower, lower) != lower
        return (
            text in self._lemmas
            or self._opens_name(line, word)
            or not (is_verb or is_inflected or lower.endswith("ly"))
        )

    def may_continue(self, name: list[Token], word: Token) -> bool:
        is_day = word.text in self._unnamed and word.text.endswith("day")
        return self.is_evident(word) or not (is_day or bare(word).lower() in _FUNCTION_WORDS)

    def links(self, name: list[Token]) -> frozenset[str]:
        """Bank of England is one name, and Merkel of Germany two."""
        is_person = name[0].key.rstrip(".") in TITLES
        has_links = self._is_institution(name[-1]) and not is_person
        return super().links(name) | (_LINKS if has_links else frozenset())

    def is_name(self, line: LinePrefix, name: list[Token]) -> bool:
        word, text = name[0], bare(name[0])
        if len(name) > 1:
            return True
        if text in self._unnamed or text.lower().rstrip(".") in TITLES or self._is_people(text):
            return False
        is_ordinary = begins_sentence(line, word) and self.is_common(word)
        return super().is_name(line, name) and (self.is_evident(word) or not is_ordinary)

    def is_common(self, word: Token) -> bool:
        text = bare(word).split("-")[0]
        is_listed_as_name = text in self._lemmas and text.lower() + "s" not in self._lemmas
        return self._lemmas.get(text.lower(), "").islower() and not (
            is_listed_as_name and self._is_uninflected(text.lower())
        )

    def _is_shouted(self, line: LinePrefix, word: Token) -> bool:
        """Whether it is an ordinary word in text that is all capitals, and so no acronym."""
        if not (word.text.isupper() and word.key in self._lemmas):
            return False
        before = line.before(word.start).text
        return (len(before) > 1 and before.isupper()) or (
            word.key in _FUNCTION_WORDS and line.token(word.end).text.isupper()
        )

    def _is_uninflected(self, lower: str) -> bool:
        return self._lemmas[lower] == lower and not any(
            lower + ending in self._lemmas for ending in ("er", "r", "ed", "ly")
        )

    def _is_institution(self, word: Token) -> bool:
        return self.is_common(word) and not self.is_evident(word) and word.text not in self._unnamed

    def _opens_name(self, line: LinePrefix, word: Token) -> bool:
        """Whether it opens a name of ordinary words: "World Health", but not "Ask Obama"."""
        following = line.token(word.end)
        return word.text == "New" or (following.text.istitle() and self.is_common(following))

    def _is_people(self, text: str) -> bool:
        """Whether it names the people of a region: European, Kenyans."""
        stem = text.removesuffix("s")
        regions = (
            stem[:-1],
            stem[:-2],
            stem[:-3],
            f"{stem[:-3]}a",
            f"{stem[:-1]}s",
            f"{stem[:-2]}um",
        )
        return stem.endswith("an") and any(region in places("en") for region in regions)


_ADDRESSES = words("herr herrn frau")
_POLITE = words("Sie Ihnen Ihr Ihre Ihren Ihrer Ihres Ihrem")
_ARTICLES = words("der die das den dem des ein eine einen einem einer eines im am zum zur vom")
_ADJECTIVE_ENDINGS = ("e", "en", "er", "es", "em")
_PLURAL_ENDINGS = ("e", "en", "n", "er", "nen", "es")
_UMLAUTS = {"a": "ä", "o": "ö", "u": "ü", "au": "äu"}
_LAST_VOWEL = re.compile(r"(?:au|[aou])(?=[^aou]*$)")
_NOUN_ENDINGS = ("ung", "heit", "keit", "schaft", "ion", "tät")
_SHORTEST_PART = 4  # of a compound
_GERMAN_PARTICLES = words("van de da di &")


class GermanNames(CapitalisedNames):
    """German capitalises every noun, so the dictionary and the context must decide."""

    def __init__(self, language: str) -> None:
        super().__init__(language)
        self._german, self._english = lemmas("de"), lemmas("en")

    def may_begin(self, line: LinePrefix, word: Token) -> bool:
        is_ordinary = begins_sentence(line, word) and word.key in self._german
        if word.text in _POLITE:
            return False
        if word.key.rstrip(".") in TITLES or self._is_addressed(line, word):
            return True
        if self.is_evident(word) or self._is_adjective(line, word):
            return True
        if is_ordinary and word.text not in self._german:
            return False
        return self._is_proper(bare(word)) or self._is_given_name(line, word)

    def may_continue(self, name: list[Token], word: Token) -> bool:
        last = name[-1]
        if word.text in _POLITE:
            return False
        if last.text.endswith(".") or self._has_adjective_form(last.text):
            return True
        if self._is_proper(word.text) or word.text.isupper():
            return last.text not in places("de")
        # A surname may be a noun, as Müller is. After "Merkels" or "die EU" comes a real one.
        is_genitive = self._german.get(last.text, last.text) != last.text or (
            last.text.endswith("s") and last.text not in self._german
        )
        is_inflected = self._german.get(word.text, word.text) != word.text
        return (
            len(name) == 1
            and not (is_genitive or is_inflected or self.is_evident(last))
            and not (self._has_townsfolk(last.text) or word.text.endswith(_NOUN_ENDINGS))
            and word.text in self._german
        )

    def links(self, name: list[Token]) -> frozenset[str]:
        return _GERMAN_PARTICLES

    def next_word(self, line: LinePrefix, name: list[Token]) -> Token | None:
        """Ursula von der Leyen goes on, since no noun follows the article."""
        if (at := line.after(name[-1].end, {"von"})) is None:
            return super().next_word(line, name)
        word = whole_word(line, line.token(line.after(at, {"der"}) or at))
        is_unknown = word.text.istitle() and word.text not in self._german
        return word if is_unknown and self._is_proper(word.text) else None

    def is_name(self, line: LinePrefix, name: list[Token]) -> bool:
        word = name[0]
        if len(name) > 1:
            return True
        is_proper = self.is_evident(word) or self._is_proper(bare(word))
        is_title = word.key.rstrip(".") in TITLES
        return (
            super().is_name(line, name)
            and not is_title
            and (is_proper or self._is_addressed(line, word))
        )

    def _is_addressed(self, line: LinePrefix, word: Token) -> bool:
        """Whether a form of address precedes it: Frau Koch, but not "seine Frau Blumen"."""
        address = line.before(word.start)
        before = line.before(address.start).key
        return address.key in _ADDRESSES and not before.endswith(("eine", "einer", "die", "ihre"))

    def _is_given_name(self, line: LinePrefix, word: Token) -> bool:
        """Whether it has no article and no plural, and a name follows: Angela Merkel."""
        if self._german.get(word.text) != word.text or self._has_plural(word.text):
            return False
        if line.before(word.start).key in _ARTICLES or word.text in months("de"):
            return False
        following = line.token(word.end).text
        if not following.istitle() or following in places("de"):
            return False
        is_uncounted = self._german.get(following) == following and not self._has_plural(following)
        return self._is_proper(following) or (is_uncounted and word.key in self._english)

    def _has_plural(self, lemma: str) -> bool:
        umlauted = _LAST_VOWEL.sub(lambda vowel: _UMLAUTS[vowel[0]], lemma)
        plurals = [stem + ending for stem in (lemma, umlauted) for ending in _PLURAL_ENDINGS]
        plurals += [umlauted, f"{lemma[:-1]}en"]  # Gärten, Firmen
        return any(plural != lemma and self._german.get(plural) == lemma for plural in plurals)

    def _has_townsfolk(self, lemma: str) -> bool:
        return f"{lemma}erin" in self._german and f"{lemma.lower()}en" not in self._german

    def _is_adjective(self, line: LinePrefix, word: Token) -> bool:
        """Only a name gives an adjective a capital: das Rote Kreuz."""
        return not begins_sentence(line, word) and self._has_adjective_form(word.text)

    def _has_adjective_form(self, text: str) -> bool:
        lower = text.lower()
        stems = [lower.removesuffix(end) for end in _ADJECTIVE_ENDINGS if lower.endswith(end)]
        return any(f"{stem}em" in self._german and f"{stem}es" in self._german for stem in stems)

    def _is_proper(self, text: str) -> bool:
        if "-" in text:
            return all(map(self._is_proper, text.split("-")))
        if text in months("de") or len(text) < 3:
            return False
        lemma = self._german.get(text)
        if lemma is None:
            return text.lower() not in self._german and not self._is_compound(text)
        if lemma not in (text, text[:-1]) or (lemma != text and text[-1] != "s"):
            return False
        if lemma in places("de"):
            return True
        is_english_name = (
            lemma in self._english and not self._english.get(lemma.lower(), "").islower()
        )
        if self._has_plural(lemma):
            return (
                is_english_name
                and self._english.get(lemma.lower(), lemma) == lemma
                and lemma.lower() in self._english
            )
        return (
            is_english_name
            or self._has_townsfolk(lemma)
            or (
                lemma.lower() not in self._german
                and lemma.lower() not in self._english
                and len(lemma) <= 7
                and self._is_bare(lemma)
            )
        )

    def _is_bare(self, lemma: str) -> bool:
        """Whether no verb or adjective is made from it, as they are from Milch and Wasser."""
        lower = lemma.lower()
        stem = lower.removesuffix("e")
        return not any(
            stem + ending in self._german for ending in ("en", "n", "ig", "lich", "isch", "los")
        )

    def _is_compound(self, text: str) -> bool:
        return any(
            text[cut:].capitalize() in self._german
            for cut in range(_SHORTEST_PART - 1, len(text) - _SHORTEST_PART + 1)
        )


_CONTEXT = 3  # characters after a word, before it is taken as cut rightly
_LONGEST = 16
_PEOPLE = frozenset({"nr", "nrt", "nrfg"})
_DIVISIONS = ("市", "省", "州", "县")
_HALVES = ("上半", "下半")  # the dictionary takes the half of a match for a place
_SURNAMES = frozenset(
    "王李张刘陈杨黄赵吴周徐孙马朱胡郭何林高罗郑梁谢宋唐许韩邓冯曹彭曾肖田董潘袁蔡蒋余于杜叶程魏苏"
    "吕丁任卢姚沈钟姜崔谭陆范汪廖石金韦贾夏付方邹熊白孟秦邱侯江尹薛闫雷龙黎史陶贺毛郝顾龚邵万钱严"
    "武戴莫孔向汤习温鲁屠乔安易欧司诸"
)
# The characters in which foreign names are spelled by sound.
_SOUNDS = frozenset(
    "阿埃艾爱安昂奥巴拜班邦保鲍贝本比彼宾波伯博布查茨达戴黛丹道德登迪蒂丁杜顿多俄厄恩尔法范菲费芬"
    "夫弗福盖冈戈哥格根古圭哈海汉豪赫亨华霍基吉加贾杰捷金卡凯坎康考柯科克肯库奎拉莱赖兰朗劳勒雷蕾"
    "里利莉丽林琳隆卢鲁伦罗洛马玛迈麦曼梅门蒙米缪摩莫默姆穆纳娜奈内尼妮涅纽努诺欧帕潘佩彭皮珀普奇"
    "齐乔切琴琼丘瑞萨塞赛桑瑟森沙莎舍什施史舒斯丝苏索塔泰坦汤特提图托瓦万威韦维温文沃乌伍西希锡谢"
    "思肖辛休逊雅亚扬耶伊因尤约泽扎詹兹佐"
)
_DOTS = ("·", "•", "・")  # between the parts of a foreign name


class ChineseNames(CapitalisedNames):
    """Chinese has no capitals, so its names come from jieba's part-of-speech tags."""

    def read(self, line: LinePrefix, token: Token) -> tuple[int, bool]:
        if not is_han(token.text):
            return super().read(line, token)
        word = _first_word(line, token.start)
        end, is_name = word.end, _is_chinese_name(line.text[word.start : word.end], word.tag)
        first = word.start
        if (sounded := _sounded_end(line, first)) > end and (is_name or end == token.end):
            is_name = is_name or sounded - first > 2
            end = sounded if is_name else end
        while end - first < _LONGEST and line.character(end) in _DOTS:
            if not is_han(line.character(end + 1)):
                break
            word, sounded = _first_word(line, end + 1), _sounded_end(line, end + 1)
            is_guess = not is_word(line.text[word.start : word.end])  # it may hold the next word
            end = sounded if is_guess and sounded > end + 2 else max(sounded, word.end)
            is_name = True
        return end, is_name

    def may_begin(self, line: LinePrefix, word: Token) -> bool:
        return self.is_evident(word) or bool(is_han(line.before(word.start).text))


def _sounded_end(line: LinePrefix, start: int) -> int:
    """Where a foreign name that is spelt by sound ends. The 加 of 加入 is no part of it."""
    end = start
    while end - start < _LONGEST and line.character(end) in _SOUNDS:
        end += 1
    if end > start + 1 and is_han(after := line.character(end)):
        return end - is_word(line.text[end - 1] + after)
    return end


def _first_word(line: LinePrefix, start: int) -> TaggedWord:
    end = start + 1
    while True:
        is_last = end - start >= _LONGEST or not is_han(line.character(end))
        end += not is_last
        if is_last or end - start > _CONTEXT:
            word = segment(line.text, start, end, guess=True)[0]
            if is_last or end - word.end >= _CONTEXT:
                return word


def _is_spelled_as_person(text: str) -> bool:
    return (text[0] in _SURNAMES and len(text) <= 3) or all(sound in _SOUNDS for sound in text)


def _is_chinese_name(text: str, tag: str) -> bool:
    """The tag alone does not do for two characters: many such ordinary words have it."""
    if text in places("zh") or (tag == "nt" and len(text) > 2):
        return True
    if text.endswith(("人", "语", "語")) or not (tag == "ns" or _is_spelled_as_person(text)):
        return False
    if text.startswith(_HALVES):
        return False
    if tag == "ns":
        return len(text) > 2 or (len(text) == 2 and any(is_word(text + d) for d in _DIVISIONS))
    return tag in _PEOPLE and (len(text) > 2 or (len(text) == 2 and not is_word(text)))


@cache
def _rules_of(language: str) -> CapitalisedNames:
    rules = {"en": EnglishNames, "de": GermanNames, "zh": ChineseNames}
    return rules.get(language, CapitalisedNames)(language)


class NameReader:
    """Gives each name of a line as soon as no later word can lengthen it."""

    def __init__(self, language: str) -> None:
        self._names, self._decided = _rules_of(language), 0

    def skip_to(self, at: int) -> None:
        self._decided = at

    def advance(self, line: LinePrefix) -> list[tuple[int, int]]:
        """The start and end of each new name."""
        found = []
        with suppress(UndecidedError):
            while (token := line.token(self._decided)).text:
                self._decided, is_name = self._names.read(line, token)
                if is_name:
                    found.append((token.start, self._names.trimmed(line, self._decided)))
        return found


def is_lone_name(text: str, language: str) -> bool:
    """Whether text with no sentence around it is a name, and not a heading such as "Key Terms"."""
    if text in places(language):  # it has a translation
        return False
    line = f"a {text}"  # so that it begins no sentence
    found = NameReader(language).advance(LinePrefix(line, len(line), is_closed=True))
    known = lemmas(language)
    if language == "de":  # where a capital on an adjective shows a name only within a sentence
        is_adjective = known.get(text.split()[0].lower(), "").islower() if found else False
        return any(start == 2 for start, _ in found) and not is_adjective
    return found == [(2, len(line))] and any(
        not word.islower() and (word in known or word.lower() not in known)
        for word in re.findall(r"\w+", text)
    )


def is_part_of_name(line: LinePrefix, start: int, end: int, language: str) -> bool:
    """Whether ordinary words are here a part of a name: Bill Carter, the White House."""
    said, before = line.text[start:end], line.before(start)
    title = line.before(before.start) if before.text == "." else before
    if language == "de":  # whose nouns all have capitals
        return title.key in _ADDRESSES | TITLES and line.before(title.start).key not in _ARTICLES
    if not said[:1].isupper() or said.isupper():
        return False
    if (title.key in TITLES and title.text.istitle()) or _may_be_in_name(before):
        return True
    after = line.token(end)
    if after.text == "of":
        after = line.token(line.after(after.end, {"the"}) or after.end)
    return _may_be_in_name(after)


def is_given_name(line: LinePrefix, start: int, end: int, language: str) -> bool:
    """Whether a word is a name by itself here: "we met Bill", but not "the Bill"."""
    said, before = line.text[start:end], line.before(start)
    is_bare = before.text.isalpha() and before.key not in _DETERMINERS
    return language == "en" and is_bare and said.istitle() and said in lemmas(language)


def _may_be_in_name(word: Token) -> bool:
    return word.text[:1].isupper() and bare(word).lower() not in _FUNCTION_WORDS
