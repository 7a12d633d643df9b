import pytest
from playwright.sync_api import expect, sync_playwright
from support.dashboard import PASSWORD, event, store
from support.programs import program

pytestmark = pytest.mark.slow

MARKUP = '<img src=x onerror="document.title=1"></textarea>{{ 7 * 7 }}' + "long" * 40


def test_a_reviewer_works_by_keyboard_on_a_narrow_screen(board):
    board.enroll()
    board.publish_edition("1", {"Seats": "Never do that."})
    board.roll_out("1")
    expect.set_options(timeout=120_000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program("chromium"))
        page, trouble, asked = browser.new_page(viewport={"width": 360, "height": 700}), [], []
        page.set_default_timeout(120_000)
        page.on("console", lambda message: trouble.append(message.text))  # as the policy refuses
        page.on("pageerror", lambda error: trouble.append(error))
        page.on("request", lambda request: asked.append(request.url))

        def fits():
            return page.evaluate("document.documentElement.scrollWidth") <= 360

        page.goto(board.url)
        page.get_by_label("Name").fill("ann")
        page.get_by_label("Password").fill(PASSWORD)
        page.keyboard.press("Enter")
        expect(page.get_by_text("No answers yet")).to_be_visible()
        store(board.fleet, [event(MARKUP, "declined")] * 2 + [event("Who won?", "declined")])
        expect(page.locator("#answers")).to_have_text("3")
        page.locator("#chart-answers .plot").press("ArrowLeft")
        expect(page.locator("#chart-answers output")).to_contain_text(":")
        assert fits()

        board.show()
        page.goto(f"{board.url}/review")
        expect(page.locator("article h2")).to_have_text([MARKUP, "Who won?"])
        assert fits()
        page.keyboard.type("jjd")
        expect(page.get_by_role("button", name="Undo")).to_be_visible()
        page.wait_for_load_state()
        page.keyboard.type("ja")
        expect(page.get_by_label("Questions")).to_have_value(MARKUP)
        page.wait_for_load_state()
        page.get_by_label("Answer").fill("That is fine.")
        expect(page.get_by_text("It says never.")).to_be_visible()
        page.get_by_label("Answer").fill("Ask your dealer.")
        page.keyboard.press("Control+Enter")
        expect(page.get_by_text("All caught up")).to_be_visible()

        page.goto(f"{board.url}/corrections")
        page.get_by_role("button", name="Build, validate and publish").press("Enter")
        expect(page.get_by_text("Release 2 is published")).to_be_visible()
        assert fits()
        page.get_by_role("link", name="Roll it out").press("Enter")
        expect(page.locator("#asked")).to_contain_text("1 of 2 get another answer")
        assert fits()
        page.get_by_role("button", name="Start").press("Enter")
        expect(page.get_by_text("The rollout has started.")).to_be_visible()
        browser.close()
    assert not trouble
    assert all(url.startswith(board.url) for url in asked)
