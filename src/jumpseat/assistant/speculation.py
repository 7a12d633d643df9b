"""Working out the reply to a turn while it is not yet certain that the turn is over."""

import logging
import threading
from dataclasses import dataclass, field

from jumpseat.assistant.intents import Intent, IntentKind, UtteranceContext, classify_intent
from jumpseat.assistant.turn import Turn
from jumpseat.errors import JumpseatError
from jumpseat.voice.audio.recording import SAMPLE_RATE, Samples
from jumpseat.voice.tts.speech import SpeechStream

log = logging.getLogger(__name__)


@dataclass
class Speculation:
    """The reply to what has been said so far. It is thrown away if the driver goes on.

    `run` fills it in on another thread, and changes nothing in the conversation.
    """

    turn: Turn
    samples: Samples
    context: UtteranceContext
    last_speech: int  # the capture's, when the samples were taken
    final: bool  # the turn was ended for the speaker, so more speech does not outdate it
    outdated: threading.Event = field(default_factory=threading.Event)

    intent: Intent | None = None
    speech: SpeechStream | None = None

    @property
    def seconds(self) -> float:
        return len(self.samples) / SAMPLE_RATE

    def run(self) -> None:
        try:
            self._prepare_reply()
        except JumpseatError as error:  # the next question may well go right
            log.warning("That could not be answered. %s", error)
            self.intent = Intent(IntentKind.NOTHING)

    def _prepare_reply(self) -> None:
        heard = self.turn.hear(self.samples, trimmed=True)
        self.intent = classify_intent(heard, self.context, self.turn.route)
        if self.intent.kind != IntentKind.QUESTION or self.outdated.is_set():
            return
        answer = self.turn.answer_transcript(self.intent.text, speculative=True)
        if not self.outdated.is_set():
            self.speech = self.turn.speak(answer.answer)
