"""`jumpseat demo`: builds a guide from the sample manual, and asks it questions."""

import shlex
import shutil
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from jumpseat.cli import replies, stages
from jumpseat.cli.options import Threads
from jumpseat.extras import require_extras

if TYPE_CHECKING:
    from jumpseat.guide.answer import Answer

TYPED_QUESTIONS = (
    "How tight should the wheel nuts be?",
    "What pressure should the tires have?",
    "Can I tow the car with its wheels on the ground?",
    "Who won the football game last night?",
)
SPOKEN_QUESTIONS = ("How do I open the charge port?", "How often should I change the brake fluid?")


def demo(
    output: Annotated[
        Path, typer.Option("--output", "-o", help="Where the bundle and the audio go.")
    ] = Path("jumpseat-demo"),
    threads: Threads = None,
) -> None:
    """Build a guide from a sample manual, and ask it questions by text and by voice."""
    with require_extras("studio", "voice"):
        from jumpseat.assistant.assistant import Assistant
        from jumpseat.assistant.turn import Turn
        from jumpseat.studio.build.builder import SAMPLE_MANUAL, build_bundle
        from jumpseat.voice.audio.recording import read_audio
        from jumpseat.voice.audio.wav_writer import save_speech

    bundle = output / "bundle"
    with stages.show_progress() as stage:
        build_bundle([SAMPLE_MANUAL], bundle, None, threads, stage)
    assistant = Assistant(bundle, hears=True, speaks=True, threads=threads)
    for question in TYPED_QUESTIONS:
        turn = Turn(assistant)
        _print_answer("Typed", turn.timed(turn.answer(question)))

    for number, question in enumerate(SPOKEN_QUESTIONS, 1):
        asked, answered = output / f"question-{number}.wav", output / f"answer-{number}.wav"
        save_speech(Turn(assistant).speak(question), asked)
        recording, turn = read_audio(asked), Turn(assistant)
        answer = turn.answer_transcript(turn.hear(recording))
        save_speech(turn.speak(answer.answer), answered)
        _print_answer("Heard", turn.timed(answer))
        print(f"  Audio: {asked}, {answered}")
    program = ["jumpseat"] if shutil.which("jumpseat") else [sys.executable, "-m", "jumpseat"]
    ask = shlex.join([*program, "ask", str(bundle), "How far can I drive on a charge?"])
    print(f"\nAsk your own: {ask}")


def _print_answer(how: str, answer: "Answer") -> None:
    times = ", ".join(
        f"{name.replace('_', ' ')} {ms:.0f} ms" for name, ms in answer.timings_ms.items()
    )
    print(f"\n{how}: {answer.question}\n{replies.as_text(answer)}\n  Time: {times}", flush=True)
