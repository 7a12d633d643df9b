"""The guide's page in Chromium, with a recording for a microphone."""

import re

import numpy as np
import pytest
import soundfile
from playwright.sync_api import sync_playwright
from support.programs import program

SLOW = 180_000  # milliseconds


@pytest.mark.long
def test_a_visitor_types_and_speaks_and_hears_the_answer_beside_its_source(
    guide_address, guide, question_aloud, tmp_path
):
    microphone = tmp_path / "question.wav"
    soundfile.write(microphone, np.pad(question_aloud, (16000, 48000)), 16000)
    flags = [
        "--use-fake-ui-for-media-stream",
        "--use-fake-device-for-media-stream",
        f"--use-file-for-fake-audio-capture={microphone}%noloop",
    ]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program("chromium"), args=flags)
        page, addresses, problems = browser.new_page(), [], []
        page.set_default_timeout(SLOW)
        page.on("request", lambda request: addresses.append(request.url))
        page.on("pageerror", lambda error: problems.append(error))
        page.on("console", lambda line: line.type == "error" and problems.append(line.text))
        page.goto(f"http://{guide_address}/")

        typed = "How tight should the wheel nuts be? <b>"
        expected, turn = guide.ask(typed), page.locator("article")
        page.get_by_label("Your question").fill(typed)
        page.keyboard.press("Enter")
        assert turn.locator(".question").text_content() == typed
        assert turn.locator(".answer").text_content() == expected.answer
        assert expected.sources[0].section.split(" > ")[-1] in turn.locator("aside").inner_text()
        page.wait_for_function("() => document.querySelector('audio').currentTime > 0.2")

        page.get_by_role("button", name="Speak").click()
        assert page.evaluate("() => document.querySelector('audio').paused")
        # A busy machine leaves gaps in the recording, which may cost a word.
        heard = turn.nth(1).locator(".question").text_content()
        assert re.search("tight|should|wheel|nuts", heard)
        page.wait_for_function("() => document.querySelector('audio').ended")
        turn.nth(1).get_by_role("button", name="Listen").wait_for()

        page.get_by_label("Your question").fill("stop")
        page.keyboard.press("Enter")
        page.wait_for_function("() => !document.querySelector('#question').value")
        assert turn.count() == 2
        browser.close()
    assert not problems
    assert all(
        url.removeprefix("blob:").startswith(f"http://{guide_address}/") for url in addresses
    )
