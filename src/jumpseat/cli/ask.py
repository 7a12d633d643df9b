"""`jumpseat ask`: answers typed or recorded questions from a bundle."""

import sys
from collections.abc import Iterable
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from jumpseat.cli import replies
from jumpseat.cli.options import Equipment, GuideArgument, Json, StyleOption, Threads
from jumpseat.errors import JumpseatError
from jumpseat.extras import require_extras

if TYPE_CHECKING:
    from jumpseat.assistant.source import AssistantSource
    from jumpseat.assistant.turn import Turn
    from jumpseat.guide.answer import Answer


def ask(
    bundle: GuideArgument,
    question: Annotated[
        str | None,
        typer.Argument(
            metavar="[QUESTION]", help="Without one or --audio, each line of standard input."
        ),
    ] = None,
    audio: Annotated[
        list[Path] | None, typer.Option(help="A recorded question. May be repeated.")
    ] = None,
    say: Annotated[
        Path | None, typer.Option(help="Write the spoken answers to this WAV file.")
    ] = None,
    style: StyleOption = None,
    conversation: Annotated[
        bool,
        typer.Option("--conversation", help='Let questions lean on earlier ones, as "next" does.'),
    ] = False,
    equipment: Equipment = None,
    as_json: Json = False,
    threads: Threads = None,
) -> None:
    """Answer questions from a bundle's manual."""
    from jumpseat.device import launcher

    launcher.enter(bundle)
    from jumpseat.assistant.assistant import Assistant
    from jumpseat.device.assistant_source import open_source
    from jumpseat.guide.answer import validate_question

    if say and any(say.resolve() == path.resolve() for path in audio or ()):
        raise JumpseatError(f"--say would overwrite the recording {say}. Name another file.")
    typed: Iterable[str] = [] if question is None else [validate_question(question)]
    if audio or say:
        with require_extras("voice"):
            from jumpseat.voice.audio.recording import describe_audio_flaw, read_audio
            from jumpseat.voice.audio.wav_writer import WavWriter
    for path in filter(
        Path.is_file, audio or ()
    ):  # checked before any answer, and read again later
        read_audio(path)
    piped = {path: read_audio(path) for path in audio or () if not path.is_file()}
    writer = WavWriter() if say else None
    load = partial(
        Assistant,
        hears=bool(audio),
        speaks=bool(say),
        threads=threads,
        equipment=equipment or (),
        converses=conversation,
        style=style,
    )
    if question is None and not audio:
        lines = (line.decode("utf-8-sig", "surrogateescape") for line in sys.stdin.buffer)
        typed = filter(str.strip, lines)

    def finish(turn: "Turn", answer: "Answer") -> "Answer":
        if writer:
            writer.append(turn.speak(answer.answer))
        return turn.timed(answer)

    refused = False
    with closing(open_source(bundle, load)) as source:
        for number, text in enumerate(typed, 1):
            turn = _start_turn(source)
            try:
                answer = _record(source, finish(turn, turn.answer(text)))
            except JumpseatError as error:  # the other lines still get their answers, in order
                print(f"Error in question {number}: {error}", file=sys.stderr)
                answer, refused = finish(turn, turn.decline_invalid(text)), True
            print(replies.as_json(answer) if as_json else replies.as_text(answer), flush=True)
        for path in audio or ():
            recording = piped[path] if path in piped else read_audio(path)
            if flaw := describe_audio_flaw(recording):
                print(f"{path} {flaw}", file=sys.stderr)
            turn = _start_turn(source)
            answer = _record(source, finish(turn, turn.answer_transcript(turn.hear(recording))))
            print(
                replies.as_json(answer) if as_json else replies.as_text_with_transcript(answer),
                flush=True,
            )
        if say and writer:
            writer.save(say, source.current().voice.rate)
    if refused:
        raise typer.Exit(1)


def _start_turn(source: "AssistantSource") -> "Turn":
    from jumpseat.assistant.turn import Turn

    assistant = source.current()
    if version := source.take_announcement():
        print(f"Release {version}. {assistant.guide.pipeline.announcement}", file=sys.stderr)
    return Turn(assistant)


def _record(source: "AssistantSource", answer: "Answer") -> "Answer":
    """Records the answer's event, and flushes it to disk before the answer is printed."""
    source.record(answer)
    source.flush()
    return answer
