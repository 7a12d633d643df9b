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

if TYPE_CHECKING:
    from jumpseat.device.assistant import Assistant
    from jumpseat.device.guides import Guides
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
    from jumpseat.device.assistant import Assistant, new_tape, read_recording
    from jumpseat.device.guides import Guides
    from jumpseat.guide.answer import checked_question

    if say and any(say.resolve() == path.resolve() for path in audio or ()):
        raise JumpseatError(f"--say would overwrite the recording {say}. Name another file.")
    typed: Iterable[str] = [] if question is None else [checked_question(question)]
    for path in filter(Path.is_file, audio or ()):  # refused before any answer, but not kept
        read_recording(path)
    piped = {path: read_recording(path) for path in audio or () if not path.is_file()}
    load = partial(
        Assistant,
        hears=bool(audio),
        speaks=bool(say),
        threads=threads,
        equipment=equipment or (),
        converses=conversation,
        tape=new_tape() if say else None,
        style=style,
    )
    if question is None and not audio:
        lines = (line.decode("utf-8-sig", "surrogateescape") for line in sys.stdin.buffer)
        typed = filter(str.strip, lines)

    refused = False
    with closing(Guides(bundle, load)) as guides:
        for number, text in enumerate(typed, 1):
            try:
                answer = _recorded(guides, _current(guides).read(text))
            except JumpseatError as error:  # the other lines still get their answers, in order
                print(f"Error in question {number}: {error}", file=sys.stderr)
                answer, refused = guides.current().refuse(text), True
            print(replies.as_json(answer) if as_json else replies.as_text(answer), flush=True)
        for path in audio or ():
            from jumpseat.voice.audio import flaw_of

            recording = piped[path] if path in piped else read_recording(path)
            if flaw := flaw_of(recording):
                print(f"{path} {flaw}", file=sys.stderr)
            answer = _recorded(guides, _current(guides).hear(recording))
            print(replies.as_json(answer) if as_json else replies.as_heard(answer), flush=True)
        if say:
            guides.current().save_speech(say)
    if refused:
        raise typer.Exit(1)


def _recorded(guides: "Guides", answer: "Answer") -> "Answer":
    """Whatever is printed has its event on the disk."""
    guides.record(answer)
    guides.settle()
    return answer


def _current(guides: "Guides") -> "Assistant":
    assistant = guides.current()
    if version := guides.news():
        print(f"Release {version}. {assistant.guide.knowledge.announcement}", file=sys.stderr)
    return assistant
