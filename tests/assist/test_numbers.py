"""Number cues. In each sentence, [what is cued=its value] marks all the numbers there are."""

import re

import pytest

from tests.assist.cueing import cues_of

MARK = re.compile(r"\[([^]=]+)=([^]]+)]")

ENGLISH = """
Revenue rose [3.7 percent=3.7] to [$1.9 billion=1900000000] in [2023=2023].
It fell [-3.5%=-3.5], or [2 percentage points=2], to [EUR 4.2 million=4200000].
[three hundred million=300000000] people and [26.53 billion=26530000000]
[One hundred and one=101] dogs, [forty-two=42] cats and [twenty one=21] birds.
[one million two hundred thousand and five=1200005]
[Four hundred thousand=400000], [five hundred thousand=500000].
[twenty five hundred=2500] or so, and [twelve hundred and fifty=1250] more
[one and a half million=1500000], [two and a half thousand=2500], [two millions=2000000]
[a quarter of a million=250000], [half a dozen=6] and [a billion=1000000000] people
[three hundred ... million=300000000], then [five, uh, billion=5000000000]
[one point nine billion dollars=1900000000] and [nought point two=0.2]
[0.05%=0.05], [.5%=0.5], [-.5%=-0.5], [1,234,567.89=1234567.89] and [1 000 000=1000000]
[forty-five point six per cent=45.6] and [one tenth of a percent=0.1]
[minus forty degrees Celsius=-40], [negative 3.2=-3.2], [10 degrees below zero=-10], [−5°C=-5]
[+2.5%=2.5], [plus or minus 3=3], and [5=5] minus [3=3]
In [nineteen eighty-four=1984], [nineteen oh five=1905] and [twenty twenty-four=2024].
In [two thousand and eight=2008], the [1990s=1990] and the [nineties=90].
In [2020=2020] [300=300] people left. In [2020=2020] dollars.
On March [3rd=3], the [fourth=4] of July, in the [twenty-first=21] century.
[two thirds=0.666667] of them, [three-quarters=0.75], [3/4=0.75] and [1½ hours=1.5]
[half an hour=0.5], [half=0.5] of them, [two and three quarters=2.75]
from [5=5000000] to [10 million=10000000], between [two=2000] and [three thousand=3000]
from [20=20000000] to [10 million=10000000], but from [900=900] to [1.2 million=1200000]
[$5=5000000]-[10 million=10000000], [10=10]-[15%=15], [1950=1950]-[53=1953]
[£1.2bn=1200000000], [€500m=500000000], [$40k=40000], [US$5 billion=5000000000]
[three dollars and fifty cents=3.5], but [five dollars=5] [twenty years=20] ago
Give us [$5=5] for a [$2-billion=2000000000] deal.
a [25-year-old=25] at [100 km/h=100], [three times=3], [tenfold=10], at [10 am=10]
Only [one=1] came, [one=1] in [five=5], [one year=1] ago.
No one knows, one of them said, and one day we will help one another.
On the one hand, at one point, first of all, wait a second, the second half.
hundreds of people, tens of thousands, a few hundred, millions of dollars, dozens
COVID-19, G20, 5G, B2B, MP3, H1N1, 24/7, 9/11, version 3.2.1, 2024-03-05
Call 555-1234 or 0800 123 456 or +1 415 555 2671, at 3:30 or ten thirty.
Thanks a million, it is fifty-fifty in Formula One, a third option, 5m of it.
"""

GERMAN = """
Der Umsatz stieg um [3,7 Prozent=3.7] auf [1,9 Milliarden Euro=1900000000].
[dreihundert Millionen=300000000] Menschen, [einundzwanzig=21] Länder, [zwo=2] Städte
[neunzehnhundertvierundachtzig=1984] und [zweitausendvierundzwanzig=2024]
[eine Million=1000000], [eine halbe Million=500000], [eine Billion=1000000000000]
[anderthalb Milliarden=1500000000], [zweieinhalb Jahre=2.5], eine [Viertelmillion=250000]
[zwei Millionen dreihunderttausend=2300000]
[drei Komma sieben Prozent=3.7], [null Komma null fünf=0.05], [minus fünf Grad=-5]
[ein Drittel=0.333333], [drei Viertel=0.75] und die [Hälfte=0.5]
[1.000 Euro=1000], [1.234.567,89 €=1234567.89], [10 000=10000] Leute, [5,- Euro=5]
[4,2 Mio. Euro=4200000] und [3 Mrd. EUR=3000000000]
[3.5 Millionen=3500000] und [1,000=1000] Leute
[drei Euro fünfzig=3.5], [ein Euro=1], [ein Prozent=1]
am [3.=3] Oktober [1990=1990], im [19.=19] Jahrhundert, am [ersten=1] Mai
im [zwanzigsten=20] Jahrhundert, die [90er=90] Jahre, in den [Achtzigern=80]
[fünf=5000000] bis [zehn Millionen=10000000], zwischen [20=20] und [30 Prozent=30]
von [5=5000000] auf [10 Millionen=10000000], Platz [3=3] auf [100 Meter=100]
[fünfprozentig=5], [dreimal=3], ein [25-jähriger=25] Mann
Ein Mann hat eine Frage, einer von uns, eins nach dem anderen, die zweite Hälfte.
Gib acht, er achte darauf, einmal, einfach, Achtung, Zweifel, tausend Dank.
hunderte Menschen, Tausende, ein paar hundert, mehrere Milliarden
um 14.30 Uhr, um 14:30 Uhr, um halb drei. Es starben 1918 Millionen Menschen.
"""

CHINESE = """
[1.23亿=123000000]，[2345万=23450000]，[265.3亿=26530000000]，[1.5万亿美元=1500000000000]
[一万零九=10009]，[一万五=15000]，[两万=20000]，[三萬=30000]，[五億=500000000]
[一百零五=105]，[一千零五十=1050]，[两百五=250]，[3万5千=35000]，[1亿2000万=120000000]
[十二亿三千四百五十六万七千八百九十=1234567890]
[一点二三亿=123000000]，[零点五=0.5]，[1,234.5万元=12345000]
[百分之三点五=3.5]，[百分之百=100]，[百分百=100]，[千分之三=3]，[两个百分点=2]
[三成=30]，[三成五=35]，[八折=20]，[七五折=25]
[三分之二=0.666667]，[万分之一=0.0001]，[一半=0.5]，[1/2=0.5]，[一个半小时=1.5]
[负三点五=-3.5]，[零下十度=-10]，[-3.5%=-3.5]，[14½=14.5]-[13½=13.5]
[二零二四年=2024]，[二〇〇八年=2008]，[九八年=1998]，[08年=2008]，[九十年代=90]
[2023年=2023][3月=3][5=5]日，[第十五=15]届，[第28=28]届
[三=30000]到[五万=50000]，[百分之二十=20]到[三十=30]，[1950=1950]-[53年=1953]
[二十多=20]个，[一百多万=1000000]，近[千万=10000000]人
[三块五=3.5]，[一米八=1.8]，[五十元=50][一天=1]，[三十度=30]一直不变
[两=2]个人，[三=3]个问题，[十分钟=10]，[五千克=5]，[三百千瓦=300]
千万不能，千万要小心，最近千万别来，万一下雨，十分重要，万万没想到
十几万，三五万，七八个，两三天，数百万，成千上万，三兆
一起，一定，一些，一个人，统一，唯一，之一，第一，有一天，下半年
三心二意，乱七八糟，五花八门，三番五次，十全十美，千方百计，独一无二
星期三，四川，百度，零食，零部件，十字路口，双十一，5G，3:30，三点半，三点二十
"""

SENTENCES = [
    (language, marked)
    for language, table in {"en": ENGLISH, "de": GERMAN, "zh": CHINESE}.items()
    for marked in table.strip().splitlines()
]


@pytest.mark.behaviour(19)
@pytest.mark.parametrize(("language", "marked"), SENTENCES)
def test_the_numbers_of_a_sentence_and_their_values(language, marked):
    cues = cues_of(MARK.sub(r"\1", marked), language)
    assert [(cue.source, cue.value) for cue in cues if cue.kind == "number"] == MARK.findall(marked)


@pytest.mark.parametrize(
    ("source", "said", "target", "shown"),
    [
        ("zh", "1.23亿", "en", "123 million"),
        ("zh", "2345万", "en", "23.45 million"),
        ("zh", "三万亿元", "en", "3 trillion yuan"),
        ("zh", "八折", "en", "20% off"),
        ("zh", "三分之二", "en", "2/3"),
        ("zh", "一百多万", "en", ">1 million"),
        ("zh", "60周年", "en", "60 years"),
        ("zh", "第二十二", "en", "22nd"),
        ("zh", "一万零九", "de", "10.009"),
        ("en", "26.53 billion", "zh", "265.3亿"),
        ("en", "123 million", "zh", "1.23亿"),
        ("en", "$1.9 billion", "zh", "19亿美元"),
        ("en", "123,456,789", "zh", "123,456,789"),
        ("en", "nineteen eighty-four", "zh", "1984年"),
        ("en", "$1.9 billion", "de", "1,9 Milliarden $"),
        ("en", "a $2 billion deal", "de", "2 Milliarden $"),
        ("en", "A$2", "de", "2 A$"),
        ("en", "$3.50", "de", "3,50 $"),
        ("en", "-3.5%", "de", "-3,5 %"),
        ("en", "plus or minus 3", "de", "±3"),
        ("en", "2 percentage points", "de", "2 Prozentpunkte"),
        ("en", "sixty miles per hour", "de", "60 mph"),
        ("de", "eine Billion", "en", "1 trillion"),
        ("de", "4,2 Mio. Euro", "en", "€4.2 million"),
        ("fr", "3,5 milliards de dollars", "en", "$3.5 billion"),
        ("ja", "3億5000万", "en", "350 million"),
    ],
)
def test_a_number_is_written_as_the_target_language_writes_it(source, said, target, shown):
    assert [cue.target for cue in cues_of(said, source, target) if cue.value] == [shown]


RANGES_AND_UNITS = """
en | five to ten million euros | 5 Millionen €; 10 Millionen €
en | Subscribers rose 8% to 230 million. | 8 %; 230 Millionen
en | It rose from 2 billion euros in 2019 to 3 billion euros. | 2 Milliarden €; 2019; 3 Milliarden €
en | It grew in 2000 to 3000 tons. | 2000; 3000 Tonnen
en | We paid 300 euros to 2,000 workers. | 300 €; 2000
en | We paid $300 to 2,000 workers. | 300 $; 2000
en | We gave $5 to 10 million people. | 5 $; 10 Millionen
en | It costs $5 to 10 million as planned. | 5 Millionen $; 10 Millionen $
en | We sent chapter 3 to 10 million readers. | 3; 10 Millionen
en | It went out on May 3 to 10 million homes. | 3; 10 Millionen
en | They showed Apollo 11 to 20 million viewers. | 20 Millionen
en | between two and three hundred thousand euros | 200.000 €; 300.000 €
en | between 2 and 300,000 euros | 200.000 €; 300.000 €
en | a hundred to two hundred thousand | 100.000; 200.000
en | fifty to three hundred thousand | 50.000; 300.000
en | two hundred to three hundred million | 200 Millionen; 300 Millionen
en | 20 to 30,000 people | 20.000; 30.000
en | five or six hundred dollars | 500 $; 600 $
en | two to three hundred people | 200; 300
en | twelve to fifteen hundred | 1200; 1500
en | We grew from 3 to 500 people. | 3; 500
en | groups of 5 to 500, or 1 to 200 | 5; 500; 1; 200
en | from 1950 to 2000 euros | 1950 €; 2000 €
en | five gigawatt hours, 2 terawatt-hours, 3 MWh | 5 GWh; 2 TWh; 3 MWh
en | 10 meters per second, 4 m/s, 9 metres per second squared | 10 m/s; 4 m/s; 9 m/s²
en | five to ten kilometers a second | 5 km/s; 10 km/s
en | 20 cents per kilowatt hour, $15 an hour, 5 mg per kg | 20 Cent/kWh; 15 $/h; 5 mg/kg
en | 30 miles per gallon, 9 euros a month | 30 Meilen/Gallone; 9 €/Monat
en | 9 euros a year ago, 9 euros per person | 9 €; 9 €
en | 5 mW, not 5 MW | 5; 5 MW
de | zwei bis dreihunderttausend Euro | €200,000; €300,000
de | zwanzig bis dreißigtausend | 20,000; 30,000
de | Es stieg um 5 % auf 10 Millionen. | 5%; 10 million
de | fünf Gigawattstunden, 10 Meter pro Sekunde | 5 GWh; 10 m/s
zh | 三到五百人，两到三百万 | 300; 500; 2 million; 3 million
zh | 增长百分之八到两亿，10米每秒 | 8%; 200 million; 10 m/s
th | ระยะ 25 กิโลเมตร | 25 km
"""


@pytest.mark.parametrize("row", RANGES_AND_UNITS.strip().splitlines())
def test_a_figure_has_its_own_scale_and_unit_and_no_other(row):
    source, said, shown = row.split(" | ")
    cues = cues_of(said, source, "de" if source == "en" else "en")
    assert "; ".join(cue.target for cue in cues if cue.value) == shown
