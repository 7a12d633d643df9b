"""`jumpseat bench`: runs the engine benchmark on a model, or the voice benchmarks on a bundle."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from jumpseat.cli import stages
from jumpseat.cli.options import AdapterFile, Json, KernelSet, Threads
from jumpseat.errors import JumpseatError
from jumpseat.extras import require_extras

if TYPE_CHECKING:
    from jumpseat.bench.engine.peers import Peer


def bench(
    model: Annotated[
        str,
        typer.Argument(
            metavar="MODEL|BUNDLE", help="A GGUF file, a checkpoint folder, a hub id or a bundle."
        ),
    ],
    peer: Annotated[
        list[str] | None,
        typer.Option(metavar="LLAMA_BENCH", help="A llama-bench to run in turn. May be repeated."),
    ] = None,
    adapter: AdapterFile = None,
    rounds: Annotated[int, typer.Option(min=1, help="How often each cell is timed.")] = 3,
    turns: Annotated[int, typer.Option(min=1, help="How many questions a bundle is asked.")] = 20,
    questions: Annotated[
        Path | None, typer.Option(help="Measure hearing on these, spoken. As for `eval`.")
    ] = None,
    voice: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="A Piper voice for --questions. May be repeated."),
    ] = None,
    recordings: Annotated[
        Path | None, typer.Option(help="Measure hearing on a table of `file` and `text`.")
    ] = None,
    noise: Annotated[
        list[Path] | None, typer.Option(help="Also hear over this, at 10 dB. May be repeated.")
    ] = None,
    picture: Annotated[
        Path | None, typer.Option("--chart", help="Also draw a .png, .svg or .pdf.")
    ] = None,
    threads: Threads = None,
    kernels: KernelSet = None,
    as_json: Json = False,
) -> None:
    """Measure a language model's speed, or how soon and how well a bundle answers by voice.

    A checkpoint runs as Q4_0.
    """
    from jumpseat.bench.engine import chart
    from jumpseat.bench.engine.peers import Peer
    from jumpseat.bundle import manifest
    from jumpseat.engine.cpus import default_threads

    peers = [Peer(program) for program in dict.fromkeys(peer or ())]
    if picture:
        chart.check_target(picture)
    is_bundle = (Path(model) / manifest.NAME).exists()
    if (voice and not questions) or (noise and not (questions or recordings)):
        raise JumpseatError("--voice needs --questions, and --noise needs them or --recordings.")
    if adapter and (is_bundle or questions or recordings):
        raise JumpseatError("--adapter is for a model, which is then timed with and without it.")
    if is_bundle and kernels:
        raise JumpseatError("--kernels is for a model. A bundle runs on the fastest.")
    if questions or recordings:
        if peers or picture:
            raise JumpseatError("--peer and --chart are for times. Measure hearing in another run.")
        _bench_hearing(
            Path(model), questions, voice or [], recordings, noise or [], threads, as_json
        )
    elif is_bundle:
        _bench_latency(Path(model), peers, turns, picture, threads or default_threads(), as_json)
    else:
        _bench_model(model, adapter, peers, rounds, picture, threads, kernels, as_json)


def _bench_model(
    model: str,
    adapter: Path | None,
    peers: list["Peer"],
    rounds: int,
    picture: Path | None,
    threads: int | None,
    kernels: str | None,
    as_json: bool,
) -> None:
    from jumpseat.bench.engine import chart
    from jumpseat.bench.engine.measure import measure_engine
    from jumpseat.engine.model import Model
    from jumpseat.models.source import as_gguf

    with stages.show_progress() as stage:
        path = as_gguf(model, "q4_0", stage)
        adapted = Model(path, threads, kernels, adapter=adapter) if adapter else None
        plain = Model(path, threads, kernels)
        report = measure_engine(path, plain, peers, rounds, stage("Measuring"), adapted)
    print(json.dumps(asdict(report)) if as_json else chart.as_text(report))
    if picture:
        chart.draw(report, Path(model).name.removesuffix(".gguf"), picture)


def _bench_latency(
    folder: Path, peers: list["Peer"], turns: int, picture: Path | None, threads: int, as_json: bool
) -> None:
    with require_extras("studio", "voice"):
        from jumpseat.assistant.assistant import Assistant
        from jumpseat.bench.voice import chart as voice_chart
        from jumpseat.bench.voice.latency import measure_turns
        from jumpseat.bundle.manifest import Bundle

    assistant = Assistant(folder, hears=True, speaks=True, threads=threads)
    with stages.show_progress() as stage:
        report = measure_turns(Bundle(folder), assistant, peers, turns, threads, stage)
    print(json.dumps(asdict(report)) if as_json else voice_chart.turns_as_text(report))
    if picture:
        voice_chart.draw_turns(report, folder.resolve().name, picture)


def _bench_hearing(
    folder: Path,
    questions: Path | None,
    voices: list[str],
    recordings: Path | None,
    noises: list[Path],
    threads: int | None,
    as_json: bool,
) -> None:
    with require_extras("studio", "voice"):
        from jumpseat.assistant.assistant import Assistant
        from jumpseat.bench.voice import accuracy
        from jumpseat.bench.voice import chart as voice_chart
        from jumpseat.bundle.manifest import read_manifest
        from jumpseat.studio.build.speech import find_voice
        from jumpseat.studio.evaluation.questions import read_questions
        from jumpseat.voice.audio.recording import read_audio

    language = read_manifest(folder).language
    asked = [each for each in read_questions(questions) if each.answerable] if questions else []
    clips = accuracy.load_clips(recordings) if recordings else []
    sounds = [read_audio(path) for path in noises]
    if not (asked or clips):
        raise JumpseatError(f"No question of {questions} has an answer to check. Add its facts.")
    if not all(sound.any() for sound in sounds):
        raise JumpseatError("A --noise recording is silent. Name one with sound in it.")
    speakers = {
        name: voice.speaker
        for name in voices
        if (voice := find_voice(language, name)) and voice.speaker
    }
    assistant = Assistant(folder, hears=True, speaks=bool(asked and not voices), threads=threads)
    if assistant.voice:
        speakers["the guide's voice"] = assistant.voice
    with stages.show_progress() as stage:
        clips += accuracy.synthesize_clips(asked, speakers, stage("Speaking the questions"))
        report = accuracy.measure_hearing(assistant, clips, sounds, language, stage("Listening"))
    print(json.dumps(asdict(report)) if as_json else voice_chart.hearing_as_text(report))
