"""The real models, on a sound card that is simulated so that no test depends on the clock."""

from collections import deque
from concurrent.futures import wait

import numpy as np
import pytest
from support.cabin import device_with

from jumpseat.assistant.assistant import Assistant
from jumpseat.assistant.turn_taking import TurnState, TurnTaker
from jumpseat.device.assistant_source import open_source
from jumpseat.text.languages import LANGUAGES
from jumpseat.voice.audio.recording import SAMPLE_RATE
from jumpseat.voice.audio.vad import CHUNK

LOCKS, NUTS = "How do I turn on the child locks?", "What is the torque for the lug nuts?"


class Car:
    """Its microphone hears its speaker, and its time stops while the guide works."""

    rate, input_delay, output_delay, seconds_behind = SAMPLE_RATE, 0, 0, 0

    def __init__(self, source, **options):
        self.queued, self.answers, self.seconds_played = deque(), [], 0
        self.states = []
        self._air = deque(np.zeros((4, CHUNK), np.float32))
        self.taker = TurnTaker(source, self, self.answers.append, **options)

    def say(self, samples=(), then=1.0):
        sound = np.pad(np.float32(samples) / 2, (0, int(then * SAMPLE_RATE)))
        for self._driver in np.pad(sound, (0, -len(sound) % CHUNK)).reshape(-1, CHUNK):
            self.taker.step()
            if self.states[-1:] != [state := self.taker.state]:
                self.states.append(state)
            wait([self.taker._work])
            while (making := self.taker._playback._synthesis) and len(self.queued) < CHUNK:
                if wait([making], 0.01).done:
                    break

    def read(self):
        played = np.float32([self.queued.popleft() if self.queued else 0 for _ in range(CHUNK)])
        self.seconds_played += played.any() * CHUNK / SAMPLE_RATE
        self._air.append(played)
        yield self._driver + self._air.popleft(), played

    def play(self, samples):
        self.queued.extend(samples)

    def clear(self):
        self.queued.clear()

    def wake_reader(self):
        pass

    @property
    def seconds_to_play(self):
        return len(self.queued) / SAMPLE_RATE

    def is_silent(self):
        before = self.seconds_played
        self.say(then=0.5)
        return self.seconds_played == before

    def heard(self):
        return [answer.question.lower().strip(".?!") for answer in self.answers]


@pytest.fixture(scope="module")
def assistant(sample_bundle):
    return Assistant(sample_bundle, hears=True, speaks=True, converses=True)


@pytest.fixture
def car(assistant, sample_bundle):
    cars = []

    def start(folder=sample_bundle, **options):
        cars.append(Car(open_source(folder, lambda _: assistant), **options))
        return cars[-1]

    yield start
    for each in cars:
        each.taker._playback.stop()


def test_the_driver_interrupts_and_stops_it_and_it_never_answers_itself(car, spoken):
    guide = car()
    guide.say(spoken(LOCKS), then=3)
    assert guide.answers[0].sources[0].section.endswith("Child locks")
    assert len(guide.answers) == 1 and not guide.is_silent()
    guide.say(spoken(NUTS), then=1.5)
    assert "lug nuts" in guide.heard()[1] and not guide.is_silent()
    guide.say(spoken("Stop."), then=0.6)
    assert guide.is_silent()
    assert guide.heard()[2:] == ["stop"]


def test_a_pause_does_not_cut_a_question_or_record_its_first_half(car, spoken):
    guide, recorded = car(), []
    guide.taker._source.record = recorded.append
    guide.say(spoken("How do I open the,"), then=0.7)
    guide.say(spoken("charge port?"))
    (heard,) = guide.heard()
    assert heard.startswith("how do i open") and heard.endswith("charge port")
    assert recorded == guide.answers and recorded[0].evidence.retrieval


def test_a_wake_phrase_is_needed_before_or_with_the_question(car, spoken):
    guide = car(wake="hey jumpseat")
    guide.say(spoken(LOCKS))
    guide.say(spoken("Hey jumpseat."))
    assert not guide.answers and not guide.seconds_played
    guide.say(spoken(LOCKS), then=2.5)
    guide.say(spoken(f"Hey jumpseat, {NUTS}"))
    assert "child locks" in guide.heard()[0] and guide.heard()[1].startswith("what")


def test_the_button_opens_the_microphone_and_cuts_an_answer(car, spoken):
    guide = car(push=True)
    guide.say(spoken(LOCKS))
    assert not guide.answers
    guide.taker.press()
    guide.say(spoken(LOCKS))
    assert len(guide.answers) == 1 and not guide.is_silent()
    guide.taker.press()
    assert guide.is_silent()
    guide.say(then=8)
    assert [answer.answer for answer in guide.answers[1:]] == [LANGUAGES["en"].phrases.not_heard]


def test_a_turn_by_the_button_goes_through_every_state(car, spoken):
    guide = car(push=True)
    guide.say(then=0.1)
    guide.taker.press()
    guide.say(spoken("Who won the football game last night?"), then=5)
    assert list(dict.fromkeys(guide.states)) == list(TurnState)
    assert guide.states[-2:] == [TurnState.SPEAKING, TurnState.IDLE]


def test_a_new_release_is_announced_once(car, assistant, sample_bundle, tmp_path):
    device = device_with(sample_bundle, tmp_path / "car")
    news = np.concatenate(list(assistant.voice.speak(LANGUAGES["en"].phrases.updated)))
    for seconds in (len(news) / assistant.voice.rate, 0):
        guide = car(device)
        guide.say(then=seconds + 3)
        assert guide.seconds_played == pytest.approx(seconds, abs=0.8)
        assert not guide.answers
