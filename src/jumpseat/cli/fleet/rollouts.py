"""The `fleet` commands that start, control and show rollouts."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from jumpseat.cli.fleet.changes import print_before_rollout
from jumpseat.cli.fleet.shared import FleetArgument, VersionArgument, current_user, open_fleet
from jumpseat.cli.options import Json

if TYPE_CHECKING:
    from jumpseat.fleet.folder import Fleet

RolloutArgument = Annotated[
    int | None,
    typer.Argument(metavar="[ROLLOUT]", min=1, max=10**9, help="By default, the latest."),
]


def rollout(
    folder: FleetArgument,
    version: VersionArgument,
    group: Annotated[list[str] | None, typer.Option(help="May be repeated.")] = None,
    hardware: Annotated[list[str] | None, typer.Option(help="May be repeated.")] = None,
    stages: Annotated[
        str | None,
        typer.Option(help="Percentages of devices. By default 5,25,100, or 100 for up to 20."),
    ] = None,
    halt_above: Annotated[float, typer.Option(help="The percentage of failures that halts.")] = 10,
    soak: Annotated[
        float | None,
        typer.Option(help="The least minutes that a stage lasts: 60 for the default stages."),
    ] = None,
) -> None:
    """Send a release to its product's devices, or to some. An earlier one goes out the same way."""
    fleet = open_fleet(folder)
    from jumpseat.fleet.rollouts import control, plans

    percentages = None if stages is None else plans.parse_stages(stages)
    plan = plans.RolloutPlan(group or [], hardware or [], percentages, halt_above, soak)
    print_before_rollout(fleet, version, plan)
    _print_rollout(fleet, control.start(fleet, version, plan, current_user()))


def pause(folder: FleetArgument, number: RolloutArgument = None) -> None:
    """Stop offering a rollout's release, until it is resumed."""
    _apply_action(folder, number, "pause")


def resume(folder: FleetArgument, number: RolloutArgument = None) -> None:
    """Go on with a paused rollout, or with a halted one, whose failures are then forgiven."""
    _apply_action(folder, number, "resume")


def advance(folder: FleetArgument, number: RolloutArgument = None) -> None:
    """Open a rollout's next stage now."""
    _apply_action(folder, number, "advance")


def cancel(folder: FleetArgument, number: RolloutArgument = None) -> None:
    """End a rollout. Devices that have its release keep it."""
    _apply_action(folder, number, "cancel")


def status(folder: FleetArgument, as_json: Json = False) -> None:
    """Show releases and rollouts."""
    fleet = open_fleet(folder)
    from jumpseat.fleet import views
    from jumpseat.fleet.maintenance import run_maintenance

    run_maintenance(fleet)
    with fleet.database.reading() as db:
        found = views.overview(db)
    lines = [f"Devices: {found['devices']:,}"]
    for release in found["releases"]:
        passed = ", ".join(report["device"] for report in release["validations"])
        lines.append(
            f"Release {release['version']}: published {release['published']} by {release['by']}, "
            f"for {release['product']}, validated on {passed}; "
            f"devices that run it: {release['devices']:,}"
        )
    print(
        json.dumps(found)
        if as_json
        else "\n".join([*lines, *map(_format_rollout, found["rollouts"])])
    )


def devices(
    folder: FleetArgument,
    name: Annotated[str | None, typer.Argument(metavar="[NAME]")] = None,
    as_json: Json = False,
) -> None:
    """List the devices, or show what one of them ran when."""
    fleet = open_fleet(folder)
    from jumpseat.fleet import views

    with fleet.database.reading() as db:
        found = [views.device(db, name)] if name else views.all_devices(db)
    if as_json:
        print(json.dumps(found[0] if name else found))
        return
    for row in found:
        parts = [*row.pop("history", ()), *row.pop("jobs", ())]
        print("\n  ".join(map(_format_fields, [row, *parts])))


def failures(folder: FleetArgument, number: RolloutArgument = None, as_json: Json = False) -> None:
    """List the devices on which a rollout failed, with their reasons."""
    fleet = open_fleet(folder)
    from jumpseat.fleet import views

    with fleet.database.reading() as db:
        found = views.failures(db, number)
    lines = [f"{row['name']}: {row['reason'] or 'It gave no reason.'}" for row in found]
    print(json.dumps(found) if as_json else "\n".join(lines) or "It has failed on no device.")


def log(folder: FleetArgument, as_json: Json = False) -> None:
    """Show who did what, and when."""
    fleet = open_fleet(folder)
    from jumpseat.fleet import views

    with fleet.database.reading() as db:
        found = views.log(db)
    if as_json:
        print(json.dumps(found))
        return
    for row in found:
        print(
            row["time"],
            f"{row['by']}:",
            row["action"],
            row["subject"],
            _format_fields(row["details"]),
        )


COMMANDS = (rollout, pause, resume, advance, cancel, status, devices, failures, log)


def _apply_action(folder: Path, number: int | None, action: str) -> None:
    fleet = open_fleet(folder)
    from jumpseat.fleet.rollouts import control

    with fleet.database.writing() as db:
        number = control.apply_action(db, number, control.RolloutAction(action), current_user())
    _print_rollout(fleet, number)


def _print_rollout(fleet: "Fleet", number: int) -> None:
    from jumpseat.fleet import views
    from jumpseat.fleet.maintenance import run_maintenance

    run_maintenance(fleet)
    with fleet.database.reading() as db:
        print(_format_rollout(views.rollout(db, number)))


def _format_rollout(rollout: dict[str, Any]) -> str:
    counts = ", ".join(f"{n:,} {word.replace('_', ' ')}" for word, n in rollout["devices"].items())
    return (
        f"Rollout {rollout['id']} of {rollout['version']}: {rollout['state']}, stage "
        f"{rollout['stage']} of {len(rollout['stages'])}; {counts or 'no devices yet'}"
        + (f". {rollout['reason']}" if rollout["reason"] else "")
    )


def _format_fields(fields: dict[str, Any]) -> str:
    return ", ".join(f"{name}: {_format_value(value)}" for name, value in fields.items() if value)


def _format_value(value: object) -> str:
    if isinstance(value, list):
        return " ".join(map(_format_value, value))
    return f"({_format_fields(value)})" if isinstance(value, dict) else str(value)
