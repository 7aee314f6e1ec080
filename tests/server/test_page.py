"""The page in a real Chromium, whose microphone plays synthetic speech."""

from playwright.sync_api import expect


def open_page(page, api):
    page.goto(str(api.base_url))
    expect(page.get_by_role("button", name="Choose a file")).to_be_enabled()


def assert_shows_the_stored_text(page, api):
    expect(page.locator("#status")).to_have_text("Finished")
    for lang in ("en", "de"):
        stored = api.get(f"{page.locator('#download').get_attribute('href')}&lang={lang}").text
        assert stored
        shown = page.locator(f"#lines [lang={lang}]").all_text_contents()
        assert [text.strip() for text in shown if text] == stored.splitlines()


def test_the_microphone_is_translated_while_it_runs(page, api):
    open_page(page, api)
    page.get_by_label("Show unconfirmed words").check()
    page.get_by_role("button", name="Use the microphone").click()
    expect(page.locator("#lines")).to_contain_text("Wetter")
    page.get_by_role("button", name="Stop").click()
    assert_shows_the_stored_text(page, api)


def test_a_file_is_translated_on_a_server_with_a_key(page, serve, recording):
    api = serve(api_key="secret")
    open_page(page, api)
    page.locator("#file").set_input_files(recording)
    expect(page.get_by_role("alert")).to_contain_text("API key")
    page.get_by_label("API key").fill("secret")
    page.locator("#file").set_input_files(recording)
    assert_shows_the_stored_text(page, api)
    assert "weather" in page.locator("#lines").inner_text()


def test_a_bad_file_is_explained_and_markup_stays_text(page, api):
    open_page(page, api)
    file = {"name": "<b>notes.mp3", "mimeType": "audio/mpeg", "buffer": b"only text " * 99}
    page.locator("#file").set_input_files(file)
    expect(page.get_by_role("alert")).to_contain_text("<b>notes.mp3 is not audio")
    expect(page.locator("#status")).to_have_text("Stopped")
    page.evaluate("""async () => {
        const { Lines } = await import("./static/lines.js");
        const lines = new Lines(document.getElementById("lines"), ["en"]);
        for (const type of ["source", "tentative"]) {
            lines.show({ type, line: 1, lang: "en", text: "<b>" });
        }
    }""")
    expect(page.locator("#lines")).to_have_text("<b><b>")
    assert page.locator("b").count() == 0


def test_the_api_reference_loads_nothing_from_elsewhere(page, api):
    page.goto(f"{api.base_url}/docs")
    expect(page.get_by_text("Create Session")).to_be_visible()
