"""A validation trial: a bundle run as a device would run it.

As a process, it reads a `Trial` on standard input and prints its `TrialResult`, both as JSON.
"""

import json
import platform
import resource
import sys
from collections import deque
from dataclasses import asdict
from importlib.metadata import version
from itertools import takewhile
from pathlib import Path
from typing import Any

import numpy as np

from jumpseat.assistant.assistant import Assistant
from jumpseat.assistant.turn import Turn
from jumpseat.bundle.manifest import Part, read_manifest
from jumpseat.engine.fingerprint import compute_fingerprint
from jumpseat.errors import JumpseatError
from jumpseat.memory import PEAK, read_memory_bytes
from jumpseat.protocol.trial import Trial, TrialResult

_QUIETEST_SPEECH = 0.02  # peak amplitude
# A second of speech takes an emulator about a minute, so only an answer's first words are said.
_SPOKEN_BYTES = 12


def run_trial(trial: Trial) -> TrialResult:
    folder = Path(trial.bundle)
    files = read_manifest(folder).files
    assistant = Assistant(folder, hears=True, speaks=Part.VOICE in files, threads=trial.threads)
    spoken = (
        _run_voice_round_trip(assistant, trial.spoken, Path(trial.recording))
        if trial.spoken
        else {}
    )
    answers = [Turn(assistant).answer_transcript(question).answer for question in trial.typed]
    for question in trial.aloud:
        turn = Turn(assistant)
        answer = turn.answer(question)
        if assistant.speaks:
            deque(turn.speak(answer.answer), maxlen=0)  # for the memory that synthesis takes
    peak = _measure_peak_bytes()
    model, embedder, reranker = (
        folder / files[part].path for part in (Part.LANGUAGE_MODEL, Part.EMBEDDER, Part.RERANKER)
    )
    adapter = folder / files[Part.ADAPTER].path if Part.ADAPTER in files else None
    bits = asdict(
        compute_fingerprint((model, embedder, reranker), *trial.sample, trial.threads, adapter)
    )
    machine, application = platform.machine(), version("jumpseat")
    return TrialResult(machine, application, **bits, answers=answers, peak_bytes=peak, **spoken)


def _run_voice_round_trip(assistant: Assistant, question: str, recording: Path) -> dict[str, Any]:
    """Hears a recording of `question`, answers it, and speaks the answer's first words."""
    from jumpseat.voice.audio.recording import SAMPLE_RATE, read_audio
    from jumpseat.voice.audio.wav_writer import WavWriter, save_speech

    if not recording.exists():
        save_speech(Turn(assistant).speak(question), recording)
        # Resampling differs from CPU to CPU, so it is done once, and all hear the same samples.
        writer = WavWriter()
        writer.add(read_audio(recording), SAMPLE_RATE)
        writer.save(recording, SAMPLE_RATE)
    turn = Turn(assistant)
    answer = turn.answer_transcript(turn.hear(read_audio(recording)))
    save_speech(turn.speak(_take_first_words(answer.answer)), reply := recording.with_stem("reply"))
    speech = read_audio(reply)
    seconds = len(speech) / SAMPLE_RATE if np.any(np.abs(speech) > _QUIETEST_SPEECH) else 0.0
    return {"heard": answer.question, "reply": answer.answer, "speech_seconds": round(seconds, 1)}


def _take_first_words(text: str) -> str:
    """Returns the start of `text`. A limit in bytes takes about as long to say in any script."""
    head = text.encode()[:_SPOKEN_BYTES].decode(errors="ignore")
    return head + "".join(takewhile(str.islower, text[len(head) :]))


def _measure_peak_bytes() -> int:
    if sys.platform == "darwin":
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    # On Linux, getrusage would count the peak of the parent process too.
    return read_memory_bytes(PEAK)


if __name__ == "__main__":
    try:
        print(json.dumps(asdict(run_trial(Trial(**json.load(sys.stdin))))))
    except JumpseatError as error:
        sys.exit(str(error))
