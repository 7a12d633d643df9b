"""Working out the reply to a turn while it is not yet certain that the turn is over."""

import logging
import threading
import time
from dataclasses import dataclass, field

from jumpseat.device.assistant import Assistant
from jumpseat.device.talk.intents import Intent, Kind, Moment, intent_of
from jumpseat.errors import JumpseatError
from jumpseat.voice.audio import RATE, Samples
from jumpseat.voice.mouth import Speech

log = logging.getLogger(__name__)


@dataclass
class Attempt:
    """`run` fills it in on another thread, and changes nothing in the conversation."""

    assistant: Assistant
    samples: Samples
    moment: Moment
    last_speech: int  # the ear's, when the samples were taken
    final: bool  # the turn was ended for the speaker, so more speech does not outdate it
    outdated: threading.Event = field(default_factory=threading.Event)

    intent: Intent | None = None
    speech: Speech | None = None
    clock: dict[str, float] = field(default_factory=dict)  # when each stage ended

    @property
    def seconds(self) -> float:
        return len(self.samples) / RATE

    def run(self) -> None:
        try:
            self._work_out()
        except JumpseatError as error:  # the next question may well go right
            log.warning("That could not be answered. %s", error)
            self.intent = Intent(Kind.NOTHING)

    def _work_out(self) -> None:
        recogniser, voice = self.assistant.recogniser, self.assistant.voice
        assert recogniser and voice
        intent = intent_of(recogniser.transcribe_speech([self.samples]), self.moment)
        self.clock["heard"] = time.perf_counter()
        self.intent = intent
        if intent.kind != Kind.QUESTION or self.outdated.is_set():
            return
        answer = self.assistant.answer(intent.text, trial=True)
        self.clock["first_sentence"] = time.perf_counter()
        if not self.outdated.is_set():
            self.speech = Speech(voice, answer.answer)
