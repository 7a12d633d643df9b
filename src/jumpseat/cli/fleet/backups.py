"""The `fleet` commands that write a backup, and restore one."""

from pathlib import Path
from typing import Annotated

import typer
from rich.filesize import decimal

from jumpseat.cli.fleet.shared import FleetArgument, current_user, open_fleet
from jumpseat.cli.stages import show_progress
from jumpseat.extras import require_extras


def backup(
    folder: FleetArgument,
    output: Annotated[Path, typer.Option("-o", "--output", metavar="FILE")],
) -> None:
    """Write the keys, the database, the releases and the events to one file."""
    fleet = open_fleet(folder)
    from jumpseat.fleet.backup import write_backup

    with show_progress() as stages:
        write_backup(fleet, output, current_user(), stages)
    print(
        f"Wrote {output}, of {decimal(output.stat().st_size)}. It holds keys, so keep it private."
    )


def restore(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="What `fleet backup` wrote.")],
    output: Annotated[
        Path, typer.Option("-o", "--output", metavar="FLEET", help="A new or empty folder.")
    ],
    database: Annotated[
        str | None, typer.Option(help="An empty PostgreSQL database. By default, the folder.")
    ] = None,
    store: Annotated[
        str | None, typer.Option(help="s3://bucket/prefix. By default, the folder.")
    ] = None,
    root_key: Annotated[
        list[Path] | None,
        typer.Option(help="One that was kept offline, or made since. Give the latest last."),
    ] = None,
    rotations: Annotated[
        int, typer.Option(min=0, max=200, help="The most times that keys were rotated since.")
    ] = 15,
) -> None:
    """Make a fleet from a backup. It can update cars that have seen later releases and keys."""
    with require_extras("fleet"):
        from jumpseat.fleet.backup import RestoreOptions, restore_backup
        from jumpseat.fleet.transport.mosquitto import write_configuration

    options = RestoreOptions(rotations, root_key or (), database, store)
    with show_progress() as stages:
        done = restore_backup(file, output, current_user(), options, stages)
    print(f"Restored {output}. Repeat any `revoke` or `wipe` from after the backup.")
    for number in done.paused:
        print(f"Rollout {number} was under way, and is paused. `jumpseat fleet resume` goes on.")
    if not done.has_new_roots:
        print("If keys were rotated after the backup, restore it again with --root-key.")
    if (broker := done.fleet.settings.broker) and not done.fleet.settings.aws_policy:
        print(f"Start the broker with: mosquitto -c {write_configuration(done.fleet, broker)}")


COMMANDS = (backup, restore)
