"""The guide's page in Chromium, on the smallest phone, with a recording for a microphone."""

import re
from contextlib import ExitStack, contextmanager
from copy import copy
from dataclasses import replace

import numpy as np
import pytest
import soundfile
from playwright.sync_api import expect, sync_playwright
from support.programs import program
from support.serving import in_thread

from jumpseat.serve.routes import create_guide_app

pytestmark = pytest.mark.slow
SLOW = 180_000  # milliseconds
WHEEL = "How do I change a wheel?"
UNSURE = "What does the manual say about the buckle?"
RATE = 16000
expect.set_options(timeout=SLOW)

# Renders samples through the page's own meter, and returns the second at which it would stop.
FIND_END = """async ([samples, rate]) => {
  const { Endpointer, measureLevels } = await import("./endpoint.js");
  const context = new OfflineAudioContext(1, samples.length, rate);
  const buffer = context.createBuffer(1, samples.length, rate);
  buffer.copyToChannel(Float32Array.from(samples), 0);
  const source = new AudioBufferSourceNode(context, { buffer });
  const endpointer = new Endpointer();
  return new Promise(async (resolve) => {
    await measureLevels(source, (level) => {
      const ended = endpointer.feed(level);
      if (ended || endpointer.seconds > buffer.duration - 0.1) resolve(endpointer.seconds);
    });
    source.start();
    context.startRendering();
  });
}"""


@pytest.fixture(scope="module")
def chromium():
    with sync_playwright() as playwright:
        yield lambda *flags: playwright.chromium.launch(
            executable_path=program("chromium"), args=flags
        )


@pytest.fixture(scope="module")
def browser(chromium):
    with chromium() as browser:
        yield browser


@contextmanager
def opened(browser, address):
    """The page must throw nothing, keep to its security policy, and call no other host."""
    with browser.new_page(viewport={"width": 320, "height": 568}) as page:
        addresses, problems = [], []
        page.set_default_timeout(SLOW)
        page.on("request", lambda request: addresses.append(request.url))
        page.on("pageerror", lambda error: problems.append(error))
        page.on("console", lambda line: "Policy" in line.text and problems.append(line.text))
        page.goto(f"http://{address}/")
        yield page
    assert not problems
    assert all(url.removeprefix("blob:").startswith(f"http://{address}/") for url in addresses)


@pytest.fixture
def visit(browser, illustrated_worker):
    def visit(key=None):
        address = stack.enter_context(in_thread(create_guide_app(illustrated_worker, "x", key)))
        return stack.enter_context(opened(browser, address))

    with ExitStack() as stack:
        yield visit


@contextmanager
def answered(page):
    count = page.locator("article").count()
    yield
    page.locator("article").nth(count).wait_for()


def submit(page, question):
    page.get_by_label("Your question").fill(question)
    page.keyboard.press("Enter")


def ask(page, question):
    with answered(page):
        submit(page, question)
    return page.locator("article").last


def press(page, name):
    """By keyboard. Returns the text of the answer."""
    with answered(page):
        page.get_by_role("button", name=name, exact=True).press("Enter")
    return page.locator(".answer").last.text_content()


def overflows(page):
    return page.evaluate(
        "() => [...document.querySelectorAll('body *')]"
        ".some((each) => each.getBoundingClientRect().right > innerWidth)"
    )


def test_steps_go_on_after_other_input_and_after_a_reload(visit, guide):
    conversation, page = guide.conversation(), visit("secret")
    expected = [conversation.ask(turn).answer for turn in (WHEEL, *["next"] * 3)]
    for key in ("wrong", "secret"):
        expect(page.get_by_role("status")).to_contain_text("API key")
        page.get_by_label("API key").fill(key)
        page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text("Orvane Tessel")

    turn = ask(page, WHEEL)
    assert turn.locator(".answer").text_content() == expected[0]
    assert turn.get_by_role("note", name="Warning").count()
    assert "Page 7-3" in turn.locator(".sources").inner_text()
    expect(turn.get_by_alt_text("The <i>wheel</i>")).to_have_js_property("naturalWidth", 900)
    assert press(page, "Next") == expected[1]
    expect(page.get_by_role("button", name="Next")).to_be_focused()

    markup = f"Who painted the <b>Mona Lisa</b>? {'x' * 60}"
    assert ask(page, markup).locator(".question").text_content() == markup
    assert press(page, "Next") == expected[2]
    ask(page, UNSURE)
    page.reload()
    expect(page.locator("article")).to_have_count(5)
    assert press(page, "Next") == expected[3]
    assert press(page, "Back") == expected[2]
    assert re.fullmatch(r"Step [\d–]+ of \d+", page.locator("#place").inner_text())
    assert not overflows(page)
    assert not page.locator("article i, .question b").count()

    ask(page, UNSURE)
    press(page, "Child locks")
    expect(page.locator("article").last).to_be_focused()
    assert "Child locks" in page.locator(".sources").last.inner_text()
    assert not page.locator(".choices button").count()

    ask(page, "The car is on fire!")
    expect(page.get_by_role("alert")).to_contain_text("Emergency")
    expect(page.get_by_role("navigation")).to_be_hidden()
    assert not overflows(page)
    page.get_by_role("button", name="New conversation").click()
    expect(page.locator("article")).to_have_count(0)


def test_a_failed_request_gets_plain_words_and_can_be_tried_again(visit):
    page = visit()
    expect(page).to_have_title("Orvane Tessel · Ask the manual")
    page.clock.install()
    failures = {
        "cannot be reached": lambda route: route.abort(),
        "is busy": lambda route: route.fulfill(status=429),
        "went wrong": lambda route: route.fulfill(status=404, body="<html>A proxy's page"),
        "too long": lambda route: (page.clock.fast_forward(31_000), route.abort()),
    }
    for words, failure in failures.items():
        page.route("**/completions", failure, times=1)
        submit(page, "hello")
        expect(page.get_by_role("status")).to_contain_text(words)
    assert press(page, "Try again") == "Hello."


def test_next_does_not_go_on_with_the_steps_of_another_edition(visit, illustrated):
    page = visit()
    ask(page, WHEEL)
    illustrated.active = copy(illustrated.active)
    bundle = illustrated.active.bundle
    bundle.manifest = replace(bundle.manifest, models={})
    page.get_by_role("button", name="Next").click()
    expect(page.get_by_role("status")).to_contain_text("has been updated")
    expect(page.locator(".answer")).to_have_text(["Ask me something about the manual first."])


def add_noise(speech, decibels, before, after):
    """Pads speech by some seconds, and adds a steady rumble and hiss that is `decibels` weaker."""
    padded = np.pad(speech, (int(before * RATE), int(after * RATE)))
    white = np.random.default_rng(0).standard_normal(len(padded))
    noise = np.convolve(white, 0.9 ** np.arange(64), "same")
    return (padded + noise / noise.std() * speech.std() * 10 ** (-decibels / 20)) / 3


def test_the_end_of_speech_is_found_whatever_the_noise_floor(visit, question_aloud):
    page, loud = visit(), np.flatnonzero(abs(question_aloud) > 0.05)
    speech = question_aloud[loud[0] : loud[-1]]
    speech = np.concatenate([speech[:RATE], np.zeros(RATE // 2), speech[RATE:]])  # a hesitation
    for decibels, before, gain in ((60, 1, 0.02), (10, 0, 1), (5, 2, 1)):
        samples = gain * add_noise(speech, decibels, before, 3)
        end = page.evaluate(FIND_END, [samples[::2].tolist(), RATE // 2])
        assert 0.5 < end - before - len(speech) / RATE < 2, decibels


@pytest.mark.long
def test_a_visitor_speaks_in_noise_and_hears_the_answer(
    chromium, guide_address, question_aloud, tmp_path
):
    microphone = tmp_path / "question.wav"
    soundfile.write(microphone, add_noise(question_aloud, 15, 1, 40), RATE)
    flags = [
        "--use-fake-ui-for-media-stream",
        "--use-fake-device-for-media-stream",
        f"--use-file-for-fake-audio-capture={microphone}%noloop",
    ]
    with chromium(*flags) as browser, opened(browser, guide_address) as page:
        turn = ask(page, "How tight should the wheel nuts be?")
        page.wait_for_function("() => document.querySelector('audio').currentTime > 0.2")
        with answered(page):
            page.get_by_role("button", name="Speak").click()
            assert page.evaluate("() => document.querySelector('audio').paused")
        # A busy machine leaves gaps in the recording, which may cost a word.
        assert re.search("tight|should|wheel|nuts", turn.locator(".question").text_content())
        page.wait_for_function("() => document.querySelector('audio').ended")
        turn.get_by_role("button", name="Listen").wait_for()

        submit(page, "stop")
        expect(page.get_by_label("Your question")).to_be_empty()
        assert page.locator("article").count() == 2
