"""A guide with ears and a voice. The `voice` extra is needed only where they are asked for."""

import time
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from jumpseat.bundle.manifest import Bundle, Part, Series
from jumpseat.engine.cpus import default_threads
from jumpseat.errors import NotOffered
from jumpseat.extras import needs
from jumpseat.guide.answer import MAX_QUESTION_CHARACTERS, Answer, declined, milliseconds_since
from jumpseat.guide.guide import Guide
from jumpseat.guide.phrases import PHRASES

if TYPE_CHECKING:
    from jumpseat.voice.audio import Samples
    from jumpseat.voice.recognition import Recogniser
    from jumpseat.voice.synthesis import Voice
    from jumpseat.voice.tape import Tape


def read_recording(path: Path) -> "Samples":
    with needs("voice"):
        from jumpseat.voice.audio import read_audio
    return read_audio(path)


def new_tape() -> "Tape":
    with needs("voice"):
        from jumpseat.voice.tape import Tape
    return Tape()


class Assistant:
    """Every model is loaded at the start, so timings run from the end of the input."""

    def __init__(
        self,
        folder: Path,
        hears: bool = False,
        speaks: bool = False,
        threads: int | None = None,
        equipment: Iterable[str] = (),
        converses: bool = False,
        tape: "Tape | None" = None,
        style: str | None = None,
    ) -> None:
        bundle, threads = Bundle(folder), threads or default_threads()
        self.bundle = bundle
        self.phrases = PHRASES[bundle.manifest.language]
        self._tape = tape
        with needs("voice"), ThreadPoolExecutor(1) as helper:
            voice = helper.submit(_voice, bundle, threads) if speaks else None
            self.guide = Guide(bundle, threads, equipment=equipment, style=style)
            self.recogniser = _recogniser(bundle, threads) if hears else None
            self.voice = voice.result() if voice else None
        self._conversation = self.guide.conversation() if converses else None

    def read(self, question: str) -> Answer:
        start = time.perf_counter()
        return self._deliver(self._ask(question), start, {})

    def hear(self, samples: "Samples") -> Answer:
        assert self.recogniser
        start = time.perf_counter()
        heard = self.recogniser.transcribe(samples)
        timings = {"heard": milliseconds_since(start)}
        return self._deliver(self.answer(heard), start, timings)

    def refuse(self, question: str) -> Answer:
        """Stands in for the answer to a question that could not be asked."""
        shown = question.strip()[:MAX_QUESTION_CHARACTERS].encode(errors="replace").decode()
        return self._deliver(declined(shown, self.phrases.not_understood), time.perf_counter(), {})

    def answer(self, heard: str, trial: bool = False) -> Answer:
        """Answers a transcript, without speaking. A `trial` leaves the conversation as it was."""
        if not heard or len(heard) > MAX_QUESTION_CHARACTERS:
            return declined(heard, self.phrases.too_long if heard else self.phrases.not_heard)
        return self._ask(heard, trial)

    def say(self, text: str) -> float:
        """Adds to the speech, and returns the performance counter at its first words."""
        assert self.voice
        self._tape, first = self._tape or new_tape(), 0.0
        self._tape.start_answer(self.voice.rate)
        for stretch in self.voice.speak(text):
            first = first or time.perf_counter()
            self._tape.add(stretch, self.voice.rate)
        return first or time.perf_counter()

    def save_speech(self, path: Path) -> None:
        """Writes what was said since the last call."""
        assert self.voice
        (self._tape or new_tape()).save(path, self.voice.rate)

    def _ask(self, question: str, trial: bool = False) -> Answer:
        if not self._conversation:
            return self.guide.ask(question)
        return self._conversation.prepare(question) if trial else self._conversation.ask(question)

    def _deliver(self, answer: Answer, start: float, timings: dict[str, float]) -> Answer:
        timings["first_sentence"] = milliseconds_since(start)
        if self.voice:
            timings["first_audio"] = milliseconds_since(start, self.say(answer.answer))
        return replace(answer, timings_ms=timings | {"total": milliseconds_since(start)})


def _recogniser(bundle: Bundle, threads: int) -> "Recogniser":
    from jumpseat.voice.recognition import Recogniser

    vocabulary = bundle.path(Part.VOCABULARY) if bundle.has(Part.VOCABULARY) else None
    return Recogniser(bundle.path(Part.RECOGNISER), bundle.manifest.language, threads, vocabulary)


def _voice(bundle: Bundle, threads: int) -> "Voice":
    from jumpseat.voice.stored import StoredVoice
    from jumpseat.voice.synthesis import PiperVoice

    if not bundle.has(Part.VOICE):
        raise NotOffered(
            f"{bundle.folder} has no voice, so it cannot speak. Build it again with --voice."
        )
    voice = PiperVoice(bundle.path(Part.VOICE), bundle.path(Part.VOICE_SETTINGS), threads)
    return StoredVoice(voice, bundle.members(Series.SPEECH))
