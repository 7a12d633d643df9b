"""How well a guide hears: its word errors, and the right answers that speaking costs."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import cycle
from pathlib import Path

import numpy as np

from jumpseat.assistant.assistant import Assistant
from jumpseat.assistant.turn import Turn
from jumpseat.bench.voice.latency import spoken
from jumpseat.errors import JumpseatError
from jumpseat.progress import Progress
from jumpseat.studio.evaluation.questions import Question
from jumpseat.studio.evaluation.scoring import mark
from jumpseat.studio.spreadsheets.records import Column, read_rows
from jumpseat.text.languages.grammar import grammar_of
from jumpseat.voice.asr.vocabulary import words_of
from jumpseat.voice.audio.recording import Samples, read_audio
from jumpseat.voice.tts.normalize.spoken_form import spoken_form
from jumpseat.voice.tts.synthesis import Voice

NOISE_DB = 10  # below the speech
_COLUMNS = (Column("file", ("path", "audio")), Column("text", ("transcript",)))


@dataclass(frozen=True)
class Clip:
    speaker: str
    text: str
    samples: Samples
    question: Question | None = None


@dataclass(frozen=True)
class HearingReport:
    word_errors: dict[str, dict[str, float]]  # by speaker, then "clean" or "noise"
    answerable: int
    right: dict[str, int]  # "typed", "clean" and "noise"
    misheard: list[dict[str, str]]


def recorded_clips(path: Path) -> list[Clip]:
    """From a table of `file`, relative to it, and `text`."""
    cells = (row.cells for row in read_rows(path, _COLUMNS))
    clips = []
    for row in cells:
        if not (samples := read_audio(path.parent / row["file"])).any():
            raise JumpseatError(f"{row['file']} holds no sound. Take it out of {path}.")
        clips.append(Clip("recordings", row["text"], samples))
    return clips


def spoken_clips(
    questions: Sequence[Question], voices: Mapping[str, Voice], progress: Progress
) -> Iterator[Clip]:
    """The voices take turns."""
    for done, (question, name) in enumerate(zip(questions, cycle(voices)), 1):
        yield Clip(name, question.text, spoken(voices[name], question.text), question)
        progress(done, len(questions))


def measure_hearing(
    assistant: Assistant,
    clips: Sequence[Clip],
    noises: Sequence[Samples],
    language: str,
    progress: Progress,
) -> HearingReport:
    answer = cache(lambda text: Turn(assistant).answer_transcript(text))
    random = np.random.default_rng(0)
    counts: dict[str, dict[str, list[tuple[int, int]]]] = defaultdict(lambda: defaultdict(list))
    right: dict[str, list[bool]] = defaultdict(list)
    misheard = []
    for done, clip in enumerate(clips, 1):
        sounds = {"clean": clip.samples}
        if noises:
            sounds["noise"] = with_noise(clip.samples, noises[done % len(noises)], random)
        texts = {name: assistant.recogniser.transcribe(sound) for name, sound in sounds.items()}
        for name, heard in texts.items():
            errors, words = word_errors(clip.text, heard, language)
            counts[clip.speaker][name].append((errors, words))
            if errors:
                misheard.append({"speaker": clip.speaker, "said": clip.text, name: heard})
        if clip.question:
            for name, text in ({"typed": clip.text} | texts).items():
                right[name].append(
                    not mark(clip.question, answer(text), grammar_of(language)).is_miss
                )
        progress(done, len(clips))
    rates = {
        speaker: {name: _rate(pairs) for name, pairs in sounds.items()}
        for speaker, sounds in counts.items()
    }
    totals = {name: sum(marks) for name, marks in right.items()}
    return HearingReport(rates, len(right["typed"]), totals, misheard)


def with_noise(speech: Samples, noise: Samples, random: np.random.Generator) -> Samples:
    """The speech's loudness is taken from its first audible sample to its last."""
    stretch = np.resize(np.roll(noise, random.integers(len(noise))), len(speech))
    audible = np.flatnonzero(np.abs(speech) >= 0.02 * np.abs(speech).max())
    gain = speech[audible[0] : audible[-1] + 1].std() / stretch.std() / 10 ** (NOISE_DB / 20)
    return speech + stretch * np.float32(gain)


def word_errors(said: str, heard: str, language: str) -> tuple[int, int]:
    """The edit distance in words, and the words said. Figures count as they are spoken."""
    wanted, found = (
        words_of(spoken_form(text.lower()) if language == "en" else text) for text in (said, heard)
    )
    row = list(range(len(found) + 1))
    for index, word in enumerate(wanted, 1):
        above, row = row, [index]
        for place, other in enumerate(found):
            row.append(min(row[-1] + 1, above[place + 1] + 1, above[place] + (word != other)))
    return row[-1], len(wanted)


def _rate(pairs: list[tuple[int, int]]) -> float:
    errors, words = map(sum, zip(*pairs, strict=True))
    return round(errors / max(words, 1), 3)
