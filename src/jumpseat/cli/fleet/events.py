"""The `fleet` commands that keep events."""

import json
from importlib.resources import files
from typing import Annotated

import typer

from jumpseat.cli.fleet.shared import FleetArgument, opened, show_figures, user
from jumpseat.cli.options import Json


def wipe(folder: FleetArgument, name: Annotated[str, typer.Argument(metavar="NAME")]) -> None:
    """Erase a device's events, including those that it has yet to send."""
    fleet = opened(folder)
    from jumpseat.fleet.events import wipes

    print(f"Wiped {name}. Events erased: {wipes.wipe(fleet, name, user()):,}.")


def discard(
    folder: FleetArgument,
    file: Annotated[str, typer.Argument(metavar="FILE", help="As the error names it.")],
) -> None:
    """Give up a file of events that cannot be read, and finish the wipes that waited for it."""
    fleet = opened(folder)
    from jumpseat.fleet.events import compaction

    print(f"Discarded {file}. Events lost: {compaction.discard(fleet, file, user()):,}.")


def ingest(folder: FleetArgument, as_json: Json = False) -> None:
    """Read what Firehose has delivered, merge small files and expire old ones, as a server does."""
    fleet = opened(folder)
    from jumpseat.fleet.events.admission import FATES
    from jumpseat.fleet.events.compaction import upkeep

    counts = upkeep(fleet)
    show_figures({name: counts[name] for name in FATES}, as_json)


def malformed(folder: FleetArgument) -> None:
    """Print the events that were set aside, with the reasons, as JSON Lines."""
    fleet = opened(folder)
    from jumpseat.fleet.events.tables import aside

    with fleet.database.reading() as db:
        for row in db.execute(aside.select().order_by(aside.c.received_ms)).mappings():
            print(json.dumps({name: row[name] for name in row if name != "digest"}))


def template() -> None:
    """Print the CloudFormation template for IoT Core, Kinesis, Firehose, S3 and Athena."""
    print((files("jumpseat.fleet.events") / "template.yaml").read_text("utf-8"), end="")


COMMANDS = (wipe, discard, ingest, malformed, template)
