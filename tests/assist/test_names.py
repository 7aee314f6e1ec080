"""Name cues. In each sentence, [brackets] mark all the names there are."""

import re

import pytest

from tests.assist.cueing import cues_of

MARK = re.compile(r"\[([^]]+)]")

ENGLISH = """
[Angela Merkel] met [Barack Obama]'s team at the [United Nations] in [New York] on Monday.
Thank you. Good morning everyone. Welcome to the [World Economic Forum] in [Davos].
[Dr. Smith] and [Mr. van der Berg] of the [Bank of England] spoke to the [U.S. Senate].
We sued [AT&T]. [NATO] and the [EU] agreed. I think I'm fine, and I'll go.
Climate change is real. Today [Germany], [France] and [Spain] voted.
[President Macron] said that European, Belgian and Chinese firms met in January.
[Ursula von der Leyen] visited [São Paulo] and [Côte d'Ivoire].
So, [Maria], what do you think? Right. Sure. Look, [John] is here.
[COVID-19] hit the [G20] and [iPhone] sales. OK.
Revenue rose. Unemployment fell. Wow. Let's go. Gonna be fine.
Neither the [WHO] nor the [IMF] agreed. Despite [NATO], neither side moved.
Meanwhile [Kenya] told [Congress] the [Senate] and the [Friends of the Earth] agree.
THIS IS ALL IN CAPITALS AND LOUD
"""

GERMAN = """
[Angela Merkel] traf Präsident [Macron] in [Paris] und sprach mit der [Europäischen Union].
Frau [Müller] und Herr [Dr. Schmidt] von der [Deutschen Bank] fahren nach [München].
[Ursula von der Leyen] besuchte die [Vereinten Nationen] in [New York].
[Olaf Scholz] sagte der [NATO] in [Brüssel] Hilfe zu.
Der Umsatz der Firma stieg. Das Thema der Zukunft ist ein Gesetz zum Klimaschutz.
Vielen Dank, meine Damen und Herren. Können Sie mir Ihre Frage stellen?
Das Team hat ein Meeting. Es gibt etwas Neues: Wasser, Milch, Geld, Musik.
"""

CHINESE = """
[习近平]在[北京]会见了[美国]总统，[联合国]秘书长[古特雷斯]也在场。
我们今天讨论[阿里巴巴]在[深圳]的发展，[马云]说东西很好。
[清华大学]的[王小明]教授和[OpenAI]的[Sam Altman]去了[上海]和[纽约]。
[卡尔·马克思]和[迈克·彭斯]都来了。
大家好，谢谢，青少年，上半场，保持沉默，今年夏天，高兴，文明，明白。
"""

FRENCH = "Hier, [Emmanuel Macron] a visité [Lyon]. Nous sommes partis."


@pytest.mark.parametrize(
    ("language", "marked"),
    [
        (language, marked)
        for language, table in {"en": ENGLISH, "de": GERMAN, "zh": CHINESE, "fr": FRENCH}.items()
        for marked in table.strip().splitlines()
    ],
)
def test_the_names_of_a_sentence(language, marked):
    cues = cues_of(MARK.sub(r"\1", marked), language)
    assert [cue.source for cue in cues if cue.kind == "name"] == MARK.findall(marked)


def test_a_country_is_translated_and_any_other_name_is_kept():
    assert [cue.target for cue in cues_of("Merkel left Germany.", "en", "zh")] == ["Merkel", "德国"]
    assert [cue.target for cue in cues_of("他在法国", "zh", "de")] == ["Frankreich"]
