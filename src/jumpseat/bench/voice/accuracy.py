"""Speech recognition accuracy: the word error rate, and the right answers lost by asking aloud."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import cycle
from pathlib import Path

import numpy as np

from jumpseat.assistant.assistant import Assistant
from jumpseat.assistant.turn import Turn
from jumpseat.bench.voice.latency import synthesize_question
from jumpseat.errors import JumpseatError
from jumpseat.progress import Progress
from jumpseat.studio.evaluation.questions import EvalQuestion
from jumpseat.studio.evaluation.scoring import grade_answer
from jumpseat.studio.spreadsheets.records import ColumnSpec, read_records
from jumpseat.text.languages.grammar import grammar_of
from jumpseat.voice.asr.vocabulary import split_transcript
from jumpseat.voice.audio.recording import Samples, read_audio
from jumpseat.voice.tts.normalize.spoken_form import to_spoken_form
from jumpseat.voice.tts.synthesis import Voice

NOISE_DB = 10  # below the speech
_COLUMNS = (ColumnSpec("file", ("path", "audio")), ColumnSpec("text", ("transcript",)))


@dataclass(frozen=True)
class SpeechClip:
    """An utterance with its true transcript, and the evaluation question if it is one."""

    speaker: str
    text: str
    samples: Samples
    question: EvalQuestion | None = None


@dataclass(frozen=True)
class HearingReport:
    """The result of `jumpseat bench --questions` or `--recordings`. Field names are JSON keys."""

    word_errors: dict[str, dict[str, float]]  # by speaker, then "clean" or "noise"
    answerable: int
    right: dict[str, int]  # "typed", "clean" and "noise"
    misheard: list[dict[str, str]]


def load_clips(path: Path) -> list[SpeechClip]:
    """Reads a table with the columns `file` (relative to the table) and `text`."""
    cells = (row.cells for row in read_records(path, _COLUMNS))
    clips = []
    for row in cells:
        if not (samples := read_audio(path.parent / row["file"])).any():
            raise JumpseatError(f"{row['file']} holds no sound. Take it out of {path}.")
        clips.append(SpeechClip("recordings", row["text"], samples))
    return clips


def synthesize_clips(
    questions: Sequence[EvalQuestion], voices: Mapping[str, Voice], progress: Progress
) -> Iterator[SpeechClip]:
    """Speaks each question, with the voices in rotation."""
    for done, (question, name) in enumerate(zip(questions, cycle(voices)), 1):
        yield SpeechClip(
            name, question.text, synthesize_question(voices[name], question.text), question
        )
        progress(done, len(questions))


def measure_hearing(
    assistant: Assistant,
    clips: Sequence[SpeechClip],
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
            sounds["noise"] = add_noise(clip.samples, noises[done % len(noises)], random)
        texts = {name: assistant.recogniser.transcribe(sound) for name, sound in sounds.items()}
        for name, heard in texts.items():
            errors, words = count_word_errors(clip.text, heard, language)
            counts[clip.speaker][name].append((errors, words))
            if errors:
                misheard.append({"speaker": clip.speaker, "said": clip.text, name: heard})
        if clip.question:
            for name, text in ({"typed": clip.text} | texts).items():
                right[name].append(
                    not grade_answer(clip.question, answer(text), grammar_of(language)).is_miss
                )
        progress(done, len(clips))
    rates = {
        speaker: {name: _compute_error_rate(pairs) for name, pairs in sounds.items()}
        for speaker, sounds in counts.items()
    }
    totals = {name: sum(marks) for name, marks in right.items()}
    return HearingReport(rates, len(right["typed"]), totals, misheard)


def add_noise(speech: Samples, noise: Samples, random: np.random.Generator) -> Samples:
    """Mixes in noise at NOISE_DB below the speech's level, which is measured from its first audible
    sample to its last."""
    excerpt = np.resize(np.roll(noise, random.integers(len(noise))), len(speech))
    audible = np.flatnonzero(np.abs(speech) >= 0.02 * np.abs(speech).max())
    gain = speech[audible[0] : audible[-1] + 1].std() / excerpt.std() / 10 ** (NOISE_DB / 20)
    return speech + excerpt * np.float32(gain)


def count_word_errors(said: str, heard: str, language: str) -> tuple[int, int]:
    """Returns the edit distance in words, and the number of words said.

    In English, numbers are compared in their spoken form.
    """
    reference, hypothesis = (
        split_transcript(to_spoken_form(text.lower()) if language == "en" else text)
        for text in (said, heard)
    )
    row = list(range(len(hypothesis) + 1))
    for index, word in enumerate(reference, 1):
        above, row = row, [index]
        for place, other in enumerate(hypothesis):
            row.append(min(row[-1] + 1, above[place + 1] + 1, above[place] + (word != other)))
    return row[-1], len(reference)


def _compute_error_rate(pairs: list[tuple[int, int]]) -> float:
    errors, words = map(sum, zip(*pairs, strict=True))
    return round(errors / max(words, 1), 3)
