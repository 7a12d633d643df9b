"""The `fleet` commands that ingest, inspect and erase stored events."""

import json
from importlib.resources import files
from typing import Annotated

import typer

from jumpseat.cli.fleet.shared import FleetArgument, current_user, open_fleet, print_results
from jumpseat.cli.options import Json


def wipe(folder: FleetArgument, name: Annotated[str, typer.Argument(metavar="NAME")]) -> None:
    """Erase a device's events, including those that it has yet to send."""
    fleet = open_fleet(folder)
    from jumpseat.fleet.backup import list_backups
    from jumpseat.fleet.events import wipes

    print(f"Wiped {name}. Events erased: {wipes.wipe(fleet, name, current_user()):,}.")
    with fleet.database.reading() as db:
        if backups := list_backups(db):
            print(f"Backups may still hold them. Replace these: {', '.join(backups)}")


def discard(
    folder: FleetArgument,
    file: Annotated[str, typer.Argument(metavar="FILE", help="As the error names it.")],
) -> None:
    """Give up a file of events that cannot be read, and finish the wipes that waited for it."""
    fleet = open_fleet(folder)
    from jumpseat.fleet.events import compaction

    print(f"Discarded {file}. Events lost: {compaction.discard(fleet, file, current_user()):,}.")


def ingest(folder: FleetArgument, as_json: Json = False) -> None:
    """Read what Firehose has delivered, merge small files and expire old ones, as a server does."""
    fleet = open_fleet(folder)
    from jumpseat.fleet.events.batch_writer import OUTCOMES
    from jumpseat.fleet.events.compaction import run_compaction

    counts = run_compaction(fleet)
    print_results({name: counts[name] for name in OUTCOMES}, as_json)


def malformed(folder: FleetArgument) -> None:
    """Print the events that were set aside, with the reasons, as JSON Lines."""
    fleet = open_fleet(folder)
    from jumpseat.fleet.events.tables import dead_letters

    with fleet.database.reading() as db:
        for row in db.execute(
            dead_letters.select().order_by(dead_letters.c.received_ms)
        ).mappings():
            print(json.dumps({name: row[name] for name in row if name != "digest"}))


def template() -> None:
    """Print the CloudFormation template for IoT Core, Kinesis, Firehose, S3 and Athena."""
    print((files("jumpseat.fleet.events") / "template.yaml").read_text("utf-8"), end="")


COMMANDS = (wipe, discard, ingest, malformed, template)
