"""`jumpseat ask`: answers typed or recorded questions from a bundle."""

import sys
from collections.abc import Iterable
from contextlib import closing
from difflib import get_close_matches
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from jumpseat.cli import replies
from jumpseat.cli.options import (
    Equipment,
    GuideArgument,
    Json,
    ProfileFile,
    StyleOption,
    Threads,
    load_profile,
)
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
    profile: ProfileFile = None,
    signal: Annotated[
        list[str] | None,
        typer.Option(metavar="PATH=VALUE", help="A live value, by its VSS path. May be repeated."),
    ] = None,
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
        profile=load_profile(profile, bundle),
    )
    signals = dict(map(_parse_signal, signal or ()))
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
            turn = _start_turn(source, signals)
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
            turn = _start_turn(source, signals)
            answer = _record(source, finish(turn, turn.answer_transcript(turn.hear(recording))))
            print(
                replies.as_json(answer) if as_json else replies.as_text_with_transcript(answer),
                flush=True,
            )
        if say and writer:
            writer.save(say, source.current().voice.rate)
    if refused:
        raise typer.Exit(1)


def _parse_signal(text: str) -> tuple[str, str]:
    """Says on standard error why a signal will count as unknown."""
    from jumpseat.guide.vehicle.signals import PARSERS, Signals, find_path

    path, equals, value = (part.strip() for part in text.partition("="))
    if not equals:
        raise JumpseatError(f'--signal takes PATH=VALUE, as in Vehicle.Speed=50, and not "{text}".')
    if not find_path(path):
        near = "".join(f" The nearest is {each}." for each in get_close_matches(path, PARSERS, 1))
        print(f"The guide does not use the signal {path}.{near}", file=sys.stderr)
    elif not Signals().set(path, value):
        print(f'{path} cannot be "{value}", so it counts as unknown.', file=sys.stderr)
    return path, value


def _start_turn(source: "AssistantSource", signals: dict[str, str]) -> "Turn":
    from jumpseat.assistant.turn import Turn

    assistant = source.current()
    for path, value in signals.items():  # each time, since a device may have switched releases
        assistant.guide.pipeline.vehicle.signals.set(path, value, lasting=True)
    if version := source.take_announcement():
        print(f"Release {version}. {assistant.guide.pipeline.announcement}", file=sys.stderr)
    return Turn(assistant)


def _record(source: "AssistantSource", answer: "Answer") -> "Answer":
    """Records the answer's event, and flushes it to disk before the answer is printed."""
    source.record(answer)
    source.flush()
    return answer
