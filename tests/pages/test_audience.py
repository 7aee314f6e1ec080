"""The audience page, fed stored events."""

from playwright.sync_api import expect

from sst.events import LineEnd, Name, SessionWarning, Source, Target
from tests.pages.looking import MARKUP, PHONE, assert_markup_is_inert, visit

SHOWN = 60


def test_a_reader_gets_their_language_and_keeps_their_choices(new_page, stage, axe):
    talk = stage.talk(targets=("de", "ar"), speakers=True)
    talk.say("Speaker01", en=MARKUP, de="Guten Tag.", ar="مرحبا")
    talk.emit(Name(speaker="Speaker01", name=MARKUP), SessionWarning(code="gap", message=MARKUP))
    page = visit(new_page(locale="ar-EG", **PHONE), talk.url)
    expect(page.locator(".line p[lang=ar][dir=rtl]")).to_have_text("مرحبا")
    expect(page.locator(".speaker")).to_have_text(MARKUP)
    expect(page.locator(".gap")).to_be_visible()
    talk.emit(SessionWarning(code="unclear", message="Speech at 0:07 could not be made out."))
    expect(page.locator(".gap").last).to_have_text("Some speech could not be made out here")
    axe(page)

    page.get_by_label("Language").select_option("Deutsch")
    page.get_by_label("Both").check()
    page.get_by_role("button", name="Appearance").click()
    page.get_by_label("Text size").fill("3")
    page.get_by_label("Dark").check()
    axe(page)
    page.get_by_role("button", name="Done").click()
    expect(page.get_by_role("dialog")).to_be_hidden()
    page.reload()
    expect(page.locator(".line p")).to_have_text(["Guten Tag.", MARKUP])
    expect(page.locator(".line p").first).to_have_css("font-size", "48px")
    expect(page.locator("html")).to_have_css("color-scheme", "dark")
    assert page.locator(".lines-scroll").evaluate("box => box.scrollWidth <= box.clientWidth")
    assert_markup_is_inert(page)
    axe(page)


def test_a_two_way_talk_is_all_in_ones_own_language(new_page, stage):
    talk = stage.talk(source=None, targets=("en", "de"))
    talk.say(en="How are you?", de="Wie geht es?")
    talk.say(de="Gut, danke.", en="Fine, thanks.")
    talk.say(en="Never translated.")
    page = visit(new_page(locale="de-AT"), talk.url)
    expect(page.locator(".line p")).to_have_text(
        ["Wie geht es?", "Gut, danke.", "Never translated."]
    )
    expect(page.locator(".line p").last).to_have_attribute("lang", "en")


def test_only_new_and_whole_clauses_are_announced(new_page, stage):
    talk = stage.talk()
    talk.say(en="Old.", de="Alt.")
    page = visit(new_page(locale="de"), talk.url)
    talk.emit(Source(line=2, lang="en", text="Good morning, dear guests"))
    talk.emit(*(Target(line=2, lang="de", text=t) for t in ("Guten", " Morgen", ",", " liebe")))
    expect(page.locator("#lines")).to_contain_text("liebe")
    announced = page.get_by_role("log").locator("[lang=de]")
    expect(announced).to_have_text(["Guten Morgen,"])
    talk.emit(Target(line=2, lang="de", text=" Gäste"), LineEnd(line=2, reason="pause"))
    expect(announced).to_have_text(["Guten Morgen,", "liebe Gäste"])


def test_a_long_talk_stays_small_and_can_be_read_back(new_page, stage):
    talk = stage.talk(targets=())
    for number in range(1, 101):
        talk.say(en=f"L{number}")
    page = visit(new_page(**PHONE), talk.url)
    lines, back = page.locator(".line"), page.get_by_role("button", name="Back to live")
    talk.say(en="L101")
    expect(page.locator("[data-line='101']")).to_be_in_viewport()
    expect(lines).to_have_count(SHOWN)

    page.mouse.move(150, 300)
    page.mouse.wheel(0, -100_000)
    expect(back).to_be_visible()
    page.wait_for_function("() => document.querySelector('.lines-scroll').scrollTop === 0")
    reading = page.locator("[data-line='42']")
    place = reading.bounding_box()["y"]
    talk.say(en="L102")
    expect(lines).to_have_count(SHOWN + 1)
    page.get_by_role("button", name="Show earlier lines").click()
    expect(lines).to_have_text([f"L{number}" for number in range(1, 103)])
    assert abs(reading.bounding_box()["y"] - place) < 1

    back.click()
    talk.say(en="L103")
    expect(page.locator("[data-line='103']")).to_be_in_viewport()
    expect(lines).to_have_count(SHOWN)
    expect(back).to_be_hidden()
