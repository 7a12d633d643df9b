"""`fleet demo`: the whole review loop on loopback, with each device command in its own process."""

import json
import subprocess
import sys
import threading
import time
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from rich.filesize import decimal

from jumpseat.cli.fleet.review import prepare_login_help
from jumpseat.cli.fleet.shared import current_user, open_fleet
from jumpseat.cli.options import Threads
from jumpseat.cli.stages import show_progress
from jumpseat.errors import JumpseatError
from jumpseat.extras import require_extras
from jumpseat.protocol.release import DEFAULT_PRODUCT

if TYPE_CHECKING:
    from jumpseat.fleet.dashboard.context import Site
    from jumpseat.fleet.review.queue import QuestionGroup

QUESTION = "How do I turn on the massage seats?"
CORRECTION = "The Tessel has no massage seats. Your dealer can offer a cushion that fits."
_CARS = {
    ("car-1", "north"): (
        QUESTION,
        "How tight should the wheel nuts be?",
        "How do I pair my phone?",
        "What paint colors does it come in?",
    ),
    ("car-2", "south"): (
        "How can I switch on the seat massage?",
        "How often should I change the brake fluid?",
        "Can I charge in the rain?",
        "Who won the football game last night?",
    ),
}
_TIMEOUT_SECONDS = 120


def demo(
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="A new folder for the fleet and its cars.")
    ] = None,
    bundle: Annotated[
        Path | None, typer.Option(help="A bundle of the sample manual, which saves building one.")
    ] = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="By default, a free one.")] = 0,
    threads: Threads = None,
) -> None:
    """See a question fail in a car, get corrected, and be answered. Leaves the dashboard open."""
    with require_extras("studio", "voice", "fleet"):
        from jumpseat.cli.fleet.backend import StudioBackend
        from jumpseat.fleet.server import FleetServer
        from jumpseat.studio.build.builder import SAMPLE_MANUAL, build_bundle
        from jumpseat.studio.faq.amend import amend_bundle

    names = (Path(f"jumpseat-fleet-demo{f'-{n}' * (n > 1)}") for n in count(1))
    folder = output or next(name for name in names if not name.exists())
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise JumpseatError(f"{folder} is in use. Name a new or empty folder.")
    with show_progress() as stages:
        if bundle:
            stages("Copying the bundle")  # since validation keeps its report inside
            amend_bundle(bundle, folder / "bundle", {}, (), threads)
        else:
            build_bundle([SAMPLE_MANUAL], folder / "bundle", None, threads, stages)
        StudioBackend(threads).validate(folder / "bundle", "host", stages)
    fleet = open_fleet(folder / "fleet", create=True)
    server = FleetServer(fleet, "127.0.0.1", port, backend=StudioBackend(threads))
    serving = threading.Thread(target=server.run)
    serving.start()
    try:
        _run_scenario(folder, server.url, server.dashboard.site, threads)
        print(
            f"\n{prepare_login_help(folder / 'fleet', fleet, server)}\nPress Ctrl+C to stop.",
            flush=True,
        )
        while serving.is_alive():
            time.sleep(1)
    finally:
        server.stop()
        serving.join()


def _run_scenario(folder: Path, url: str, site: "Site", threads: int | None) -> None:
    from jumpseat.cli.fleet.backend import StudioBackend
    from jumpseat.fleet.auth import credentials
    from jumpseat.fleet.releases import publishing
    from jumpseat.fleet.review import amending, corrections
    from jumpseat.fleet.rollouts import control
    from jumpseat.fleet.rollouts.plans import RolloutPlan

    fleet, by = site.fleet, current_user()

    def ship(version: str) -> list[dict[str, Any]]:
        """Rolls a release out and asks each car its questions. Returns the first's answers."""
        control.start(fleet, version, RolloutPlan(), by)
        answers = []
        for (name, _), questions in _CARS.items():
            _print(f"   {name}: {_run_command('device', 'update', folder / name)}")
            options = ("--threads", threads) if threads else ()
            lines = _run_command(
                "ask", folder / name, "--json", *options, stdin="\n".join(questions)
            )
            answers.append([json.loads(line) for line in lines.splitlines()])
            _run_command("device", "update", folder / name)
            _print(f"   {name}: {questions[0]}\n      → {answers[-1][0]['answer']}")
        return answers[0]

    _print("\n1. Release 1.0 goes out to two cars, whose drivers share their questions.")
    for name, group in _CARS:
        credentials.enroll(fleet, name, url, folder / name, by, group)
        _run_command("device", "consent", folder / name, "text")
    publishing.publish(fleet, folder / "bundle", "1.0", by)
    ship("1.0")

    found = _wait_for_flagged_group(site)
    _print(f"\n2. The review queue has it, flagged as: {', '.join(found.reasons)}.")
    questions = [wording.question for wording in found.members.values()]
    _print("\n".join(f"   {question}" for question in questions))

    _print(f"\n3. A reviewer writes the right answer.\n   {CORRECTION}")
    with fleet.database.writing() as db:
        corrections.save(db, DEFAULT_PRODUCT, None, questions, CORRECTION, by)
    amend_plan = amending.plan_release(fleet, "1.0", "2.0")
    with show_progress() as stages:
        added = amending.build_release(
            fleet, StudioBackend(threads), amend_plan, by, stages
        ).new_bytes

    _print(f"\n4. Release 2.0 is built, validated and published, and adds {decimal(added)}.")
    if ship("2.0")[0]["answer"] != CORRECTION:
        raise JumpseatError("The car did not give the corrected answer.")
    _print("\n5. The same question is now answered.")


def _wait_for_flagged_group(site: "Site") -> "QuestionGroup":
    """Returns the demo question's group, once the queue has read and clustered all events."""
    from jumpseat.fleet.review.flagged_questions import hash_question

    deadline = time.monotonic() + _TIMEOUT_SECONDS
    while time.monotonic() < deadline:
        if site.refresher.is_current():
            for group in site.refresher.find_queue(DEFAULT_PRODUCT).list_groups():
                if hash_question(QUESTION) in group.members:
                    return group
        time.sleep(0.2)
    raise JumpseatError(f"The car did not flag its answer to “{QUESTION}”.")


def _run_command(*arguments: object, stdin: str = "") -> str:
    words = [*map(str, arguments)]
    command = [sys.executable, "-m", "jumpseat", *words]
    done = subprocess.run(command, input=stdin, capture_output=True, text=True)
    if done.returncode:
        cause = done.stderr.strip().rpartition("\n")[2].removeprefix("Error: ")
        raise JumpseatError(f"`jumpseat {' '.join(words)}` failed: {cause}")
    return done.stdout.strip()


def _print(text: str) -> None:
    print(text, flush=True)
