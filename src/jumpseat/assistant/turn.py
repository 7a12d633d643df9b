"""One question's way through an assistant: hear, answer, speak."""

import time
from dataclasses import replace
from typing import TYPE_CHECKING

from jumpseat.assistant.assistant import Assistant
from jumpseat.guide.answer import MAX_QUESTION_CHARACTERS, Answer, decline, milliseconds_since
from jumpseat.guide.dialogue.conversation import Conversation
from jumpseat.guide.dialogue.router import Route
from jumpseat.voice.tts.speech import SpeechStream

if TYPE_CHECKING:
    from jumpseat.voice.audio.recording import Samples


class Turn:
    """Runs the stages of one turn, and notes when each ended. A caller takes those that it needs.

    The turn belongs to `conversation`, or else to the assistant's own. With neither, its question
    stands alone.
    """

    def __init__(self, assistant: Assistant, conversation: Conversation | None = None) -> None:
        self._assistant, self._phrases = assistant, assistant.language.phrases
        self._conversation = (
            conversation
            or assistant.conversation
            or Conversation(assistant.guide.pipeline, prompts=False)
        )
        self._start = time.perf_counter()
        self._ends: dict[str, float] = {}  # by the names in `Answer.timings_ms`

    def hear(self, samples: "Samples", trimmed: bool = False) -> str:
        """Returns the transcript. `trimmed` is for samples that a VAD has already cut to speech."""
        recogniser = self._assistant.recogniser
        text = (
            recogniser.transcribe_speech([samples]) if trimmed else recogniser.transcribe(samples)
        )
        self.mark("heard")
        return text

    def route(self, text: str) -> Route:
        """Tells what kind of utterance it is, without answering it."""
        return self._assistant.guide.pipeline.route(text).route

    def answer(self, question: str) -> Answer:
        """Answers a typed question. One that is empty or too long is the caller's error."""
        return self._answered(self._conversation.ask(question))

    def answer_transcript(self, text: str, speculative: bool = False) -> Answer:
        """Answers a spoken question. A `speculative` answer leaves the conversation as it was."""
        ask = self._conversation.prepare if speculative else self._conversation.ask
        return self._answered(self.screen_transcript(text) or ask(text))

    def screen_transcript(self, text: str) -> Answer | None:
        """Returns the reply to a transcript that is empty or too long, and None for any other."""
        if 0 < len(text) <= MAX_QUESTION_CHARACTERS:
            return None
        return decline(text, self._phrases.too_long if text else self._phrases.not_heard)

    def decline_invalid(self, question: str) -> Answer:
        """Stands in for the answer to a question that `answer` refused."""
        shown = question.strip()[:MAX_QUESTION_CHARACTERS].encode(errors="replace").decode()
        return self._answered(decline(shown, self._phrases.not_understood))

    def speak(self, text: str) -> SpeechStream:
        """Returns as soon as the first words are ready to play."""
        speech = SpeechStream(self._assistant.voice, text)
        self.mark("first_audio")
        return speech

    def mark(self, stage: str, delay: float = 0) -> None:
        """Notes that a stage ends now, or in `delay` seconds."""
        self._ends[stage] = time.perf_counter() + delay

    def timed(self, answer: Answer, start: float | None = None) -> Answer:
        """Adds the turn's timings. They count from its creation, or from a `perf_counter` time."""
        ends = self._ends | {"total": max(time.perf_counter(), *self._ends.values())}
        timings = {name: milliseconds_since(start or self._start, at) for name, at in ends.items()}
        return replace(answer, timings_ms=timings)

    def _answered(self, answer: Answer) -> Answer:
        self._ends.setdefault("first_sentence", time.perf_counter())  # a speculation came first
        return answer
