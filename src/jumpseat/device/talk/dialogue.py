"""Taking turns. One thread follows the microphone, and a second recognises and searches."""

import logging
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace

from jumpseat.device.guides import Guides
from jumpseat.device.talk.attempt import Attempt
from jumpseat.device.talk.intents import USUAL_WAKE_PHRASE, Kind, Moment, seconds_to_wait
from jumpseat.errors import JumpseatError
from jumpseat.guide.answer import Answer, milliseconds_since
from jumpseat.voice.audio import Samples, flaw_of
from jumpseat.voice.listening import CHUNK_SECONDS, Ear
from jumpseat.voice.mouth import Mouth, Speech
from jumpseat.voice.sound import DeviceLostError, Sound

log = logging.getLogger(__name__)

# All in seconds.
_PAUSE = 0.06  # of quiet, after which work on the reply starts
_GLANCE = 1.3  # of a turn spoken over the guide, after which it is checked for an interruption
_LONGEST_TURN = 28
_ATTENTION = 8  # that the guide waits for a question once called, and for "next" after an answer
_BETWEEN_CHECKS = 1  # for a new release, or for a lost device


class Dialogue:
    """With neither a `wake` phrase nor `push`, everything said is taken for a question."""

    def __init__(
        self,
        guides: Guides,
        sound: Sound,
        show: Callable[[Answer], None],
        wake: str | None = None,
        push: bool = False,
    ) -> None:
        self._guides, self._sound, self._show = guides, sound, show
        self._open = not (wake or push)
        self._wake_phrase = wake or (USUAL_WAKE_PHRASE if self._open else None)
        self._assistant = guides.current()
        self._ear, self._mouth = Ear(), Mouth(sound)
        self._worker = ThreadPoolExecutor(1)
        self._work: Future[None] = self._worker.submit(lambda: None)
        self._attempt: Attempt | None = None
        self._presses = 0
        self._may_be_muted = True
        self._released = False  # by a second press, which ends the turn
        self._now = 0.0  # in seconds of sound, as are the next three
        self._called_until = self._answered_until = self._next_check = 0.0
        self._spoke_at = 0.0  # by the performance counter
        self._news: str | None = None
        self._restart = False

    def press(self) -> None:
        """The talk button. Any thread or signal handler may call this."""
        self._presses += 1

    def run(self) -> None:
        """Returns only when a new release needs the program to start again."""
        self._restart = False
        try:
            while not self._restart or self._ear.last_speech or self._mouth.busy:
                try:
                    self.step()
                except DeviceLostError as error:
                    self._recover(error)
        finally:
            self._mouth.hush()

    def step(self) -> None:
        ear, sound, now = self._ear, self._sound, self._now
        if self._mouth.busy:
            self._answered_until = now + _ATTENTION
        if self._presses:
            self._presses = 0
            self._pressed()
        listens = self._wake_phrase or now < max(self._called_until, self._answered_until)
        for heard, played in sound.read():
            self._now += CHUNK_SECONDS
            self._watch_microphone(heard)
            if listens or ear.last_speech:
                ear.hear(heard, played)
            if ear.last_speech and not ear.quiet_seconds:
                self._spoke_at = time.perf_counter() - sound.input_delay - sound.seconds_behind
        if self._work.done():
            self._work.result()  # raises what the work raised
        if ear.last_speech:
            self._follow_turn()
        else:
            self._idle(now)

    def _watch_microphone(self, heard: Samples) -> None:
        """Warns once of a microphone that has given nothing but zeros since the start."""
        if self._may_be_muted and (heard.any() or self._now > _ATTENTION):
            self._may_be_muted = False
            if not heard.any():
                log.warning("The microphone's signal %s", flaw_of(heard))

    def _pressed(self) -> None:
        if self._called_until and self._ear.last_speech:
            self._released = True
            return
        self._mouth.hush()
        self._end_turn()
        self._called_until = self._now + self._sound.seconds_behind + _ATTENTION
        log.warning("Ask your question.")

    def _follow_turn(self) -> None:
        ear, attempt = self._ear, self._attempt
        over = self._released or ear.seconds > _LONGEST_TURN
        if attempt and attempt.intent and attempt.intent.kind != Kind.NOTHING:
            self._mouth.hush()
        if attempt and attempt.last_speech != ear.last_speech and not (over and attempt.final):
            attempt.outdated.set()
        if not self._work.done() or self._sound.seconds_behind:
            return
        if attempt and attempt.intent and not attempt.outdated.is_set():
            if over or ear.quiet_seconds >= seconds_to_wait(attempt.intent):
                self._reply(attempt)
        elif over or ear.quiet_seconds >= _PAUSE:
            self._try(final=over)
        elif self._mouth.busy and ear.seconds >= _GLANCE + (attempt.seconds if attempt else 0):
            self._try(final=False)

    def _try(self, final: bool) -> None:
        ear = self._ear
        moment = Moment(
            self._wake_phrase,
            attending=self._open or bool(self._called_until),
            answered=self._now - ear.seconds < self._answered_until,
            saying=self._mouth.text if ear.overlapped else "",
            called=bool(self._called_until),
        )
        self._attempt = Attempt(self._assistant, ear.turn(), moment, ear.last_speech, final)
        self._work = self._worker.submit(self._attempt.run)
        self._work.add_done_callback(lambda _: self._sound.nudge())

    def _reply(self, attempt: Attempt) -> None:
        assert attempt.intent
        self._end_turn()
        if attempt.intent.kind == Kind.NOTHING:
            return
        self._called_until = 0
        if attempt.intent.kind == Kind.WAKE:
            self._pressed()
            return
        if attempt.speech:
            self._mouth.say(attempt.speech)
            attempt.clock["first_audio"] = time.perf_counter() + self._sound.output_delay
        clock = attempt.clock
        clock.setdefault("first_sentence", clock["heard"])
        clock["total"] = max(clock.values())
        timings = {name: milliseconds_since(self._spoke_at, at) for name, at in clock.items()}
        answer = replace(attempt.assistant.answer(attempt.intent.text), timings_ms=timings)
        self._guides.record(answer)
        self._show(answer)
        if flaw := flaw_of(attempt.samples):
            log.warning("The microphone's sound %s", flaw)

    def _end_turn(self) -> None:
        if self._attempt:
            self._attempt.outdated.set()
        self._ear.end_turn()
        self._attempt, self._released = None, False

    def _idle(self, now: float) -> None:
        self._attempt = None  # the ear may have dropped a turn as echo
        if self._mouth.busy or not self._work.done():
            return
        if 0 < self._called_until < now:
            self._called_until = 0
            self._show(answer := self._assistant.answer(""))
            self._say(answer.answer)
        elif self._news and not self._called_until:
            announcement = self._assistant.guide.knowledge.announcement
            log.warning("Release %s. %s", self._news, announcement)
            self._news = None
            self._say(announcement)
        elif now > self._next_check:
            self._next_check = now + _BETWEEN_CHECKS
            self._work = self._worker.submit(self._follow_release)

    def _follow_release(self) -> None:
        self._assistant = self._guides.current()
        self._news = self._guides.news() or self._news
        with suppress(JumpseatError, OSError):  # `current` has reported it
            self._restart = self._guides.needs_restart

    def _say(self, text: str) -> None:
        assert self._assistant.voice
        self._mouth.say(Speech(self._assistant.voice, text))

    def _recover(self, error: DeviceLostError) -> None:
        log.warning("%s Waiting for it to come back.", error)
        self._mouth.hush()
        self._end_turn()
        while not self._sound.reopen():
            time.sleep(_BETWEEN_CHECKS)
        log.warning("The audio device is back.")
