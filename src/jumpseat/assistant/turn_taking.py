"""Taking turns with a live microphone. One thread follows the sound, and a second speculates.

IDLE ── button or wake phrase ──► PROMPTED ── no question in time ──► SPEAKING
  │                                  │
  └──────────── speech ──────────────┴──► LISTENING ◄──► THINKING
                                             ▲   │ the turn is over
                               speech over it│   ▼
                                            SPEAKING ── the reply ends ──► IDLE
"""

import logging
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from enum import Enum, auto

from jumpseat.assistant.intents import (
    DEFAULT_WAKE_PHRASE,
    IntentKind,
    UtteranceContext,
    choose_endpoint_seconds,
)
from jumpseat.assistant.source import AssistantSource
from jumpseat.assistant.speculation import Speculation
from jumpseat.assistant.turn import Turn
from jumpseat.errors import JumpseatError
from jumpseat.guide.answer import Answer
from jumpseat.voice.audio.capture import CHUNK_SECONDS, Capture
from jumpseat.voice.audio.device import AudioDevice, DeviceLostError
from jumpseat.voice.audio.playback import Playback
from jumpseat.voice.audio.recording import Samples, describe_audio_flaw

log = logging.getLogger(__name__)

# All in seconds.
_PAUSE = 0.06  # of quiet, after which work on the reply starts
_BARGE_IN_CHECK = 1.3  # of a turn spoken over the guide, after which its words are checked
_LONGEST_TURN = 28
_ATTENTION = 8  # that the guide waits for a question once called, and for "next" after an answer
_BETWEEN_CHECKS = 1  # for a new release, or for a lost device


class TurnState(Enum):
    """Whose turn it is. A reply keeps playing under LISTENING and THINKING until the words spoken
    over it prove to be meant for the guide."""

    IDLE = auto()
    PROMPTED = auto()  # the button or the wake phrase has asked for a question
    LISTENING = auto()  # the driver's turn is under way
    THINKING = auto()  # so it is, and a reply to the words so far is being worked out
    SPEAKING = auto()


class TurnTaker:
    """Holds a spoken conversation: it finds the end of each question, and plays the reply.

    With neither a `wake` phrase nor `push`, everything said is taken for a question.
    """

    def __init__(
        self,
        source: AssistantSource,
        audio: AudioDevice,
        show: Callable[[Answer], None],
        wake: str | None = None,
        push: bool = False,
    ) -> None:
        self._source, self._audio, self._show = source, audio, show
        self._open_microphone = not (wake or push)
        self._wake_phrase = wake or (DEFAULT_WAKE_PHRASE if self._open_microphone else None)
        self._assistant = source.current()
        self._capture, self._playback = Capture(), Playback(audio)
        self._worker = ThreadPoolExecutor(1)
        self._work: Future[None] = self._worker.submit(lambda: None)
        self._speculation: Speculation | None = None
        self._presses = 0
        self._may_be_muted = True
        self._ended_by_button = False  # by a second press
        self._now = 0.0  # in seconds of sound, as are the next three
        self._prompted_until = self._answered_until = self._next_check = 0.0
        self._spoke_at = 0.0  # by the performance counter
        self._new_release: str | None = None
        self._restart = False

    @property
    def state(self) -> TurnState:
        if self._capture.last_speech:
            return TurnState.LISTENING if self._work.done() else TurnState.THINKING
        if self._playback.busy:
            return TurnState.SPEAKING
        return TurnState.PROMPTED if self._prompted_until else TurnState.IDLE

    def press(self) -> None:
        """Presses the talk button. Any thread or signal handler may call this."""
        self._presses += 1

    def run(self) -> None:
        """Returns only when a new release needs the program to start again."""
        self._restart = False
        try:
            while not (self._restart and self.state in (TurnState.IDLE, TurnState.PROMPTED)):
                try:
                    self.step()
                except DeviceLostError as error:
                    self._recover(error)
        finally:
            self._playback.stop()

    def step(self) -> None:
        """Reads the sound that has arrived, and does what the state then calls for."""
        now = self._now
        if self._playback.busy:
            self._answered_until = now + _ATTENTION
        if self._presses:
            self._presses = 0
            self._prompt()
        self._read_microphone()
        state, free = self.state, self._work.done()
        if free:
            self._work.result()  # raises what the work raised
        if state not in (TurnState.LISTENING, TurnState.THINKING):
            self._speculation = None  # the capture may have dropped a turn as echo
        match state:
            case TurnState.THINKING:
                self._review_speculation()
            case TurnState.LISTENING:
                self._review_speculation()
                self._speculate_or_reply()
            case TurnState.PROMPTED if free and self._prompted_until < now:
                self._say_nothing_was_heard()
            case TurnState.IDLE if free and self._new_release:
                self._announce_release()
            case TurnState.IDLE | TurnState.PROMPTED if free and now > self._next_check:
                self._next_check = now + _BETWEEN_CHECKS
                self._work = self._worker.submit(self._check_release)

    def _read_microphone(self) -> None:
        capture, audio = self._capture, self._audio
        listens = self._wake_phrase or self._now < max(self._prompted_until, self._answered_until)
        for heard, played in audio.read():
            self._now += CHUNK_SECONDS
            self._warn_if_muted(heard)
            if listens or capture.last_speech:
                capture.feed(heard, played)
            if capture.last_speech and not capture.quiet_seconds:
                self._spoke_at = time.perf_counter() - audio.input_delay - audio.seconds_behind

    def _warn_if_muted(self, heard: Samples) -> None:
        """Warns once of a microphone that has given nothing but zeros since the start."""
        if self._may_be_muted and (heard.any() or self._now > _ATTENTION):
            self._may_be_muted = False
            if not heard.any():
                log.warning("The microphone's signal %s", describe_audio_flaw(heard))

    def _prompt(self) -> None:
        if self._prompted_until and self._capture.last_speech:
            self._ended_by_button = True
            return
        self._playback.stop()
        self._end_turn()
        self._prompted_until = self._now + self._audio.seconds_behind + _ATTENTION
        log.warning("Ask your question.")

    @property
    def _must_end(self) -> bool:
        return self._ended_by_button or self._capture.seconds > _LONGEST_TURN

    def _review_speculation(self) -> None:
        """Stops the guide for words that are meant for it, and outdates a reply to half a turn."""
        if not (speculation := self._speculation):
            return
        if speculation.intent and speculation.intent.kind != IntentKind.NOTHING:
            self._playback.stop()
        spoke_again = speculation.last_speech != self._capture.last_speech
        if spoke_again and not (self._must_end and speculation.final):
            speculation.outdated.set()

    def _speculate_or_reply(self) -> None:
        capture, latest = self._capture, self._speculation
        if self._audio.seconds_behind:
            return
        checked_seconds = latest.seconds if latest else 0
        if latest and latest.intent and not latest.outdated.is_set():
            if self._must_end or capture.quiet_seconds >= choose_endpoint_seconds(latest.intent):
                self._reply(latest)
        elif self._must_end or capture.quiet_seconds >= _PAUSE:
            self._speculate(final=self._must_end)
        elif self._playback.busy and capture.seconds >= _BARGE_IN_CHECK + checked_seconds:
            self._speculate(final=False)

    def _speculate(self, final: bool) -> None:
        capture = self._capture
        context = UtteranceContext(
            self._wake_phrase,
            accepts_questions=self._open_microphone or bool(self._prompted_until),
            recently_answered=self._now - capture.seconds < self._answered_until,
            playback_text=self._playback.text if capture.overlapped else "",
            prompted=bool(self._prompted_until),
        )
        self._speculation = Speculation(
            Turn(self._assistant), capture.get_samples(), context, capture.last_speech, final
        )
        self._work = self._worker.submit(self._speculation.run)
        self._work.add_done_callback(lambda _: self._audio.wake_reader())

    def _reply(self, speculation: Speculation) -> None:
        turn, intent = speculation.turn, speculation.intent
        assert intent
        self._end_turn()
        if intent.kind == IntentKind.NOTHING:
            return
        self._prompted_until = 0
        if intent.kind == IntentKind.WAKE:
            self._prompt()
            return
        if speculation.speech:
            self._playback.play(speculation.speech)
            turn.mark("first_audio", self._audio.output_delay)
        answer = turn.timed(turn.answer_transcript(intent.text), self._spoke_at)
        self._source.record(answer)
        self._show(answer)
        if flaw := describe_audio_flaw(speculation.samples):
            log.warning("The microphone's sound %s", flaw)

    def _end_turn(self) -> None:
        if self._speculation:
            self._speculation.outdated.set()
        self._capture.end_turn()
        self._speculation, self._ended_by_button = None, False

    def _say_nothing_was_heard(self) -> None:
        self._prompted_until, turn = 0, Turn(self._assistant)
        self._show(answer := turn.answer_transcript(""))
        self._playback.play(turn.speak(answer.answer))

    def _announce_release(self) -> None:
        announcement = self._assistant.guide.pipeline.announcement
        log.warning("Release %s. %s", self._new_release, announcement)
        self._new_release = None
        self._playback.play(Turn(self._assistant).speak(announcement))

    def _check_release(self) -> None:
        self._assistant = self._source.current()
        self._new_release = self._source.take_announcement() or self._new_release
        with suppress(JumpseatError, OSError):  # `current` has reported it
            self._restart = self._source.needs_restart

    def _recover(self, error: DeviceLostError) -> None:
        log.warning("%s Waiting for it to come back.", error)
        self._playback.stop()
        self._end_turn()
        while not self._audio.reopen():
            time.sleep(_BETWEEN_CHECKS)
        log.warning("The audio device is back.")
