"""The `fleet` commands for reports, corrections and the dashboard's users."""

import json
import shlex
import sys
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from jumpseat.cli.fleet import shared
from jumpseat.cli.fleet.shared import FleetArgument, ProductOption, open_fleet
from jumpseat.cli.options import Json, Threads
from jumpseat.cli.stages import show_progress
from jumpseat.errors import JumpseatError
from jumpseat.files import write_atomically

if TYPE_CHECKING:
    from jumpseat.fleet.folder import Fleet
    from jumpseat.fleet.server import FleetServer


class EngineChoice(StrEnum):
    """The values of `--engine`."""

    DUCKDB = "duckdb"
    SPARK = "spark"


class RoleChoice(StrEnum):
    """The values of `--role`."""

    VIEWER = "viewer"
    REVIEWER = "reviewer"
    RELEASER = "releaser"
    ADMIN = "admin"


def report(
    folder: FleetArgument,
    engine: Annotated[EngineChoice, typer.Option(case_sensitive=False)] = EngineChoice.DUCKDB,
    master: Annotated[
        str | None, typer.Option(metavar="URL", help="Spark's. By default, local[*].")
    ] = None,
    as_json: Json = False,
) -> None:
    """Count the stored answers and their flags, by release, group and day."""
    if master and engine != EngineChoice.SPARK:
        raise JumpseatError("--master is Spark's. Add --engine spark.")
    fleet = open_fleet(folder)
    from jumpseat.fleet.events.compaction import run_compaction
    from jumpseat.fleet.events.lake import Lake, now_ms
    from jumpseat.fleet.queries import engines, metrics, rollups

    run_compaction(fleet)
    with Lake(fleet).snapshot() as snapshot:
        if engine == EngineChoice.SPARK:
            with engines.open_spark(snapshot, now_ms(), master or "local[*]") as spark:
                found = metrics.build_report(spark)
        else:
            found = metrics.build_report(rollups.read_all(snapshot, now_ms()))
    print(json.dumps(found) if as_json else _format_report(found))


def corrections(
    folder: FleetArgument,
    output: Annotated[
        Path | None, typer.Option("-o", "--output", help="CSV if it ends in .csv.")
    ] = None,
    product: ProductOption = None,
) -> None:
    """Write live corrections as JSON Lines, for `build --approved`, `eval` and `tune --pairs`."""
    fleet = open_fleet(folder)
    from jumpseat.fleet.csv_export import rows_to_csv
    from jumpseat.fleet.products import choose_product
    from jumpseat.fleet.review import corrections

    with fleet.database.reading() as db:
        pairs = corrections.to_pairs(corrections.list_all(db, choose_product(db, product)))
    if not pairs:
        raise JumpseatError(
            f"{folder} has no corrections that are approved. Reviewers write them in the dashboard."
        )
    if output and output.suffix.lower() == ".csv":
        content = b"".join(rows_to_csv(["question", "answer"], pairs.items()))
    else:
        rows = ({"question": question, "answer": answer} for question, answer in pairs.items())
        content = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows).encode()
    if not output:
        sys.stdout.buffer.write(content)
        return
    with write_atomically(output) as partial:
        partial.write_bytes(content)
    print(f"Wrote {output}. Questions: {len(pairs):,}.")


def amend(
    folder: FleetArgument,
    version: Annotated[str | None, typer.Option(help="By default, the next number.")] = None,
    base: Annotated[
        str | None, typer.Option("--from", help="By default, the product's latest release.")
    ] = None,
    product: ProductOption = None,
    threads: Threads = None,
) -> None:
    """Build, validate and publish the next release, with the reviewers' corrections."""
    fleet = open_fleet(folder)
    from jumpseat.cli.fleet.backend import StudioBackend
    from jumpseat.fleet.review import amending

    plan = amending.plan_release(fleet, base, version, product)
    with show_progress() as stages:
        done = amending.build_release(
            fleet, StudioBackend(threads), plan, shared.current_user(), stages
        )
    print(shared.describe_published(plan.version, done.new_bytes))


def user(
    folder: FleetArgument,
    name: Annotated[str, typer.Argument(metavar="NAME")],
    ask: Annotated[
        bool, typer.Option("--ask", help="Type the password, or give it on standard input.")
    ] = False,
    remove: Annotated[bool, typer.Option("--remove", help="Take the login away instead.")] = False,
    role: Annotated[
        RoleChoice | None,
        typer.Option(
            case_sensitive=False, help="A new user is a reviewer. Another keeps their password."
        ),
    ] = None,
) -> None:
    """Add a user of the dashboard, or reset their password, and print it. Or change their role."""
    fleet = open_fleet(folder)
    from jumpseat.fleet.auth.roles import Role
    from jumpseat.fleet.dashboard import logins

    if remove:
        logins.remove_user(fleet.database, name, shared.current_user())
        return
    wanted, by, typed = Role(role) if role else None, shared.current_user(), None
    if wanted and not ask and logins.change_role(fleet.database, name, wanted, by):
        print(f"{name} now has the role {wanted}.")
        return
    if ask and sys.stdin.isatty():
        typed = typer.prompt("Password", hide_input=True, confirmation_prompt=True, err=True)
    elif ask:
        typed = sys.stdin.buffer.readline(1 << 16).decode(errors="replace").rstrip("\r\n")
    password = logins.set_password(fleet.database, name, typed, by, wanted)
    print(f"Set the password of {name}." if ask else password)


def users(folder: FleetArgument, as_json: Json = False) -> None:
    """List the dashboard's users, with their roles."""
    fleet = open_fleet(folder)
    from jumpseat.fleet.dashboard.logins import list_users

    with fleet.database.reading() as db:
        shared.print_results(list_users(db), as_json)


COMMANDS = (report, corrections, amend, user, users)


def prepare_login_help(folder: Path, fleet: "Fleet", server: "FleetServer") -> str:
    """Returns instructions for opening the dashboard. The first time, it creates the first user."""
    from jumpseat.fleet.dashboard.logins import FIRST_USER, create_first_user

    lines = [f"Dashboard: {server.dashboard_url}"]
    if server.dashboard_url != server.url:
        port = server.dashboard_url.rpartition(":")[2]
        lines.append(f"  From another machine, first run: ssh -L {port}:127.0.0.1:{port} THIS_HOST")
    if password := create_first_user(fleet.database):
        lines.append(f"  Log in as {FIRST_USER}, with the password {password} (shown only once)")
    lines.append(
        f"  For a new user or password: jumpseat fleet user {shlex.quote(str(folder))} NAME"
    )
    return "\n".join(lines)


def _format_report(found: dict[str, Any]) -> str:
    from jumpseat.fleet.dashboard.rendering import format_duration, format_percent

    def format_line(name: str, row: dict[str, Any]) -> str:
        return (
            f"{name}: answers {row['answers']:,}, flagged {row['flagged']:,} "
            f"({format_percent(row['flagged_share'])}), declined {row['declined']:,} "
            f"({format_percent(row['declined_share'])}), "
            f"median latency {format_duration(row['median_ms'])}"
        )

    lines = [format_line("All", found)]
    for by in ("release", "group"):
        lines += [format_line(f"{by.title()} {row[by]}", row) for row in found[f"{by}s"] if row[by]]
    # repr escapes any terminal control codes in a driver's words.
    lines += [f"{row['times']:>8,} × {row['question']!r}" for row in found["questions"]]
    return "\n".join(lines)
