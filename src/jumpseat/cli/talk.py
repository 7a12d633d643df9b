"""`jumpseat talk`: holds a spoken conversation through a microphone and a speaker."""

import os
import signal
import sys
import threading
from collections.abc import Callable
from contextlib import closing, suppress
from functools import partial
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
    from jumpseat.guide.answer import Answer


def _list_devices(wanted: bool) -> None:
    if wanted:
        with require_extras("voice"):
            from jumpseat.voice.audio.device import list_audio_devices

            print(list_audio_devices() or "There is no audio device.")
        raise typer.Exit


def _check_phrase(phrase: str | None) -> str | None:
    if phrase is not None and not any(map(str.isalpha, phrase)):
        raise JumpseatError('--wake needs words to listen for, such as "hey jumpseat".')
    return phrase


Wake = Annotated[
    str | None,
    typer.Option(
        metavar="PHRASE",
        callback=_check_phrase,
        help='Answer only after a phrase, such as "hey jumpseat".',
    ),
]


def talk(
    bundle: GuideArgument,
    microphone: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="One that --devices lists, or a PulseAudio source."),
    ] = None,
    speaker: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="One that --devices lists, or a PulseAudio sink."),
    ] = None,
    devices: Annotated[
        bool,
        typer.Option(
            "--devices", callback=_list_devices, is_eager=True, help="List them, and exit."
        ),
    ] = False,
    wake: Wake = None,
    push: Annotated[
        bool, typer.Option("--push", help="Push to talk: answer only after Enter or SIGUSR1.")
    ] = False,
    style: StyleOption = None,
    equipment: Equipment = None,
    profile: ProfileFile = None,
    as_json: Json = False,
    threads: Threads = None,
) -> None:
    """Hold a spoken conversation, until Ctrl-C.

    Without --wake or --push, whatever is said is taken for a question. As a service it waits for
    "hey jumpseat" instead, and prints no words. Speak over an answer to interrupt it, or say
    "stop".
    """
    from jumpseat.device import launcher, unattended

    signal.signal(signal.SIGUSR1, signal.SIG_IGN)  # an early press must not end the program
    if unattended.is_unattended(bundle, as_json):
        wake = _prepare_service(wake, push)
    launcher.enter(bundle)
    with require_extras("voice"):
        from jumpseat.assistant.assistant import Assistant
        from jumpseat.assistant.turn_taking import TurnTaker
        from jumpseat.bundle.manifest import read_manifest
        from jumpseat.device.assistant_source import open_source
        from jumpseat.device.folder import is_device
        from jumpseat.voice.audio.device import AudioDevice

        if not is_device(bundle):
            read_manifest(bundle)
        vehicle = load_profile(profile, bundle)
        audio = AudioDevice(microphone, speaker)

    def show(answer: "Answer") -> None:
        print(
            replies.as_json(answer) if as_json else replies.as_text_with_transcript(answer),
            flush=True,
        )

    load = partial(
        Assistant,
        hears=True,
        speaks=True,
        threads=threads,
        equipment=equipment or (),
        converses=True,
        style=style,
        profile=vehicle,
    )
    with closing(audio), closing(open_source(bundle, load)) as source:
        taker = TurnTaker(source, audio, show, wake, push)
        if push:
            signal.signal(signal.SIGTTIN, signal.SIG_IGN)  # in the background, reading just fails
            threading.Thread(target=_watch_enter_key, args=[taker.press], daemon=True).start()
        calls = [f'say "{wake}"'] * bool(wake) + ["press Enter"] * push
        hint = f"To ask a question, {' or '.join(calls)}" if calls else "Ask a question"
        while True:
            signal.signal(signal.SIGUSR1, lambda *_: taker.press())
            print(f"Listening. {hint}. Ctrl-C ends.", file=sys.stderr)
            taker.run()
            signal.signal(signal.SIGUSR1, signal.SIG_IGN)
            audio.close()
            source.flush()
            launcher.enter(bundle)  # returns only if the new application fails, and is rolled back
            audio.reopen()


def _prepare_service(wake: str | None, push: bool) -> str | None:
    """Silences the output, and returns the wake phrase. Both also hold for a release's application,
    which inherits the output and the arguments."""
    from jumpseat.assistant.intents import DEFAULT_WAKE_PHRASE
    from jumpseat.device.unattended import keep_words_out_of_log

    keep_words_out_of_log()
    if not (wake or push):
        sys.argv += ["--wake", wake := DEFAULT_WAKE_PHRASE]
    return wake


def _watch_enter_key(press: Callable[[], None]) -> None:
    # Not through sys.stdin, whose lock would keep the interpreter from exiting.
    with suppress(OSError):
        while keys := os.read(0, 4096):
            if b"\n" in keys:
                press()
