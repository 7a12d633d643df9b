"""The `fleet` commands that go with the dashboard."""

import json
import shlex
import sys
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from jumpseat.cli.fleet import shared
from jumpseat.cli.fleet.shared import FleetArgument, opened
from jumpseat.cli.options import Json, Threads
from jumpseat.cli.stages import shown
from jumpseat.errors import JumpseatError
from jumpseat.files import replacing

if TYPE_CHECKING:
    from jumpseat.fleet.folder import Fleet
    from jumpseat.fleet.server import Server


class Engine(StrEnum):
    DUCKDB = "duckdb"
    SPARK = "spark"


def report(
    folder: FleetArgument,
    engine: Annotated[Engine, typer.Option(case_sensitive=False)] = Engine.DUCKDB,
    master: Annotated[
        str | None, typer.Option(metavar="URL", help="Spark's. By default, local[*].")
    ] = None,
    as_json: Json = False,
) -> None:
    """Count the stored answers and their flags, by release, group and day."""
    if master and engine != Engine.SPARK:
        raise JumpseatError("--master is Spark's. Add --engine spark.")
    fleet = opened(folder)
    from jumpseat.fleet.events.compaction import upkeep
    from jumpseat.fleet.events.lake import Lake, now_ms
    from jumpseat.fleet.queries import engines, figures, rollups

    upkeep(fleet)
    with Lake(fleet).snapshot() as snapshot:
        if engine == Engine.SPARK:
            with engines.spark(snapshot, now_ms(), master or "local[*]") as spark:
                found = figures.report(spark)
        else:
            found = figures.report(rollups.read_all(snapshot, now_ms()))
    print(json.dumps(found) if as_json else _as_text(found))


def corrections(
    folder: FleetArgument,
    output: Annotated[
        Path | None, typer.Option("-o", "--output", help="CSV if it ends in .csv.")
    ] = None,
) -> None:
    """Write reviewers' answers as JSON Lines, for `build --approved`, `eval` and `tune --pairs`."""
    fleet = opened(folder)
    from jumpseat.fleet.csv_export import csv_of
    from jumpseat.fleet.review import corrections

    with fleet.database.reading() as db:
        pairs = corrections.pairs(corrections.every(db))
    if not pairs:
        raise JumpseatError(f"{folder} has no corrections. Reviewers write them in the dashboard.")
    if output and output.suffix.lower() == ".csv":
        content = b"".join(csv_of(["question", "answer"], pairs.items()))
    else:
        rows = ({"question": question, "answer": answer} for question, answer in pairs.items())
        content = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows).encode()
    if not output:
        sys.stdout.buffer.write(content)
        return
    with replacing(output) as partial:
        partial.write_bytes(content)
    print(f"Wrote {output}. Questions: {len(pairs):,}.")


def amend(
    folder: FleetArgument,
    version: Annotated[str | None, typer.Option(help="By default, the next number.")] = None,
    base: Annotated[
        str | None, typer.Option("--from", help="By default, the release published last.")
    ] = None,
    threads: Threads = None,
) -> None:
    """Build, validate and publish the next release, with the reviewers' corrections."""
    fleet = opened(folder)
    from jumpseat.cli.fleet.tools import Studio
    from jumpseat.fleet.review import amending

    with fleet.database.reading() as db:
        order = amending.order(db, base, version)
    with shown() as stages:
        done = amending.carry_out(fleet, Studio(threads), order, shared.user(), stages)
    print(shared.published(order.version, done.new_bytes))


def user(
    folder: FleetArgument,
    name: Annotated[str, typer.Argument(metavar="NAME")],
    ask: Annotated[
        bool, typer.Option("--ask", help="Type the password, or give it on standard input.")
    ] = False,
    remove: Annotated[bool, typer.Option("--remove", help="Take the login away instead.")] = False,
) -> None:
    """Add a user of the dashboard, or reset their password. Prints the new one."""
    fleet = opened(folder)
    from jumpseat.fleet.dashboard import logins

    if remove:
        logins.remove_user(fleet.database, name, shared.user())
        return
    typed = None
    if ask and sys.stdin.isatty():
        typed = typer.prompt("Password", hide_input=True, confirmation_prompt=True, err=True)
    elif ask:
        typed = sys.stdin.buffer.readline(1 << 16).decode(errors="replace").rstrip("\r\n")
    password = logins.set_password(fleet.database, name, typed, shared.user())
    print(f"Set the password of {name}." if ask else password)


COMMANDS = (report, corrections, amend, user)


def welcome(folder: Path, fleet: "Fleet", server: "Server") -> str:
    """How to open the dashboard. The first time, it makes the first user."""
    from jumpseat.fleet.dashboard.logins import FIRST_USER, first_password

    lines = [f"Dashboard: {server.dashboard_url}"]
    if server.dashboard_url != server.url:
        port = server.dashboard_url.rpartition(":")[2]
        lines.append(f"  From another machine, first run: ssh -L {port}:127.0.0.1:{port} THIS_HOST")
    if password := first_password(fleet.database):
        lines.append(f"  Log in as {FIRST_USER}, with the password {password} (shown only once)")
    lines.append(
        f"  For a new user or password: jumpseat fleet user {shlex.quote(str(folder))} NAME"
    )
    return "\n".join(lines)


def _as_text(found: dict[str, Any]) -> str:
    from jumpseat.fleet.dashboard.rendering import duration, percent

    def line(name: str, row: dict[str, Any]) -> str:
        return (
            f"{name}: answers {row['answers']:,}, flagged {row['flagged']:,} "
            f"({percent(row['flagged_share'])}), declined {row['declined']:,} "
            f"({percent(row['declined_share'])}), median latency {duration(row['median_ms'])}"
        )

    lines = [line("All", found)]
    for by in ("release", "group"):
        lines += [line(f"{by.title()} {row[by]}", row) for row in found[f"{by}s"] if row[by]]
    # repr keeps a driver's words from steering the terminal.
    lines += [f"{row['times']:>8,} × {row['question']!r}" for row in found["questions"]]
    return "\n".join(lines)
