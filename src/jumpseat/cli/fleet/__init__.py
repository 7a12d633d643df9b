"""The `jumpseat fleet` commands.

This module has those for serving, credentials, releases and settings. It also registers those of
`rollouts`, `changes`, `backups`, `events`, `review`, `demo` and `benchmarks`. `shared` has their
common arguments, and `backend` connects the fleet to the engine and the studio, with `paraphrases`.

A command imports `jumpseat.fleet` only as it runs, so that a missing extra gives a clear error.
"""

import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer

from jumpseat.cli.fleet import backups, benchmarks, changes, events, review, rollouts
from jumpseat.cli.fleet import demo as fleet_demo
from jumpseat.cli.fleet.shared import (
    FleetArgument,
    ProductOption,
    VersionArgument,
    current_user,
    describe_published,
    open_fleet,
    quote,
)
from jumpseat.cli.stages import show_progress
from jumpseat.errors import JumpseatError

app = typer.Typer(
    help="Ship signed releases to devices, and see how they answer.", no_args_is_help=True
)


@app.command()
def serve(
    folder: FleetArgument,
    port: Annotated[int, typer.Option(min=0, max=65535)] = 8470,
    host: Annotated[str, typer.Option(help="Anything but loopback means HTTPS.")] = "127.0.0.1",
    tls: Annotated[bool, typer.Option("--tls", help="Use HTTPS on loopback too.")] = False,
) -> None:
    """Answer devices and operators, serve the dashboard, and keep the metadata signed."""
    fleet = open_fleet(folder, create=True)
    from jumpseat.cli.fleet.backend import StudioBackend
    from jumpseat.fleet.server import FleetServer

    server = FleetServer(fleet, host, port, tls, StudioBackend())
    welcome = review.prepare_login_help(folder, fleet, server)
    print(f"Serving {folder} at {server.url}\n{welcome}", file=sys.stderr, flush=True)
    server.run()


@app.command()
def enroll(
    folder: FleetArgument,
    name: Annotated[str, typer.Argument(metavar="NAME")],
    url: Annotated[str, typer.Option(help="Where the device reaches `fleet serve`.")],
    output: Annotated[Path, typer.Option("-o", "--output", help="The device's folder.")],
    group: str | None = None,
    hardware: Annotated[str | None, typer.Option(help="Such as pi5.")] = None,
    product: ProductOption = None,
) -> None:
    """Give a device its own credential, and the root that it trusts."""
    fleet = open_fleet(folder, create=True)
    from jumpseat.fleet.auth import credentials

    credentials.enroll(fleet, name, url, output, current_user(), group, hardware, product)
    print(f"Enrolled {name}. Copy {output} to the device, and keep it private.")


@app.command()
def publish(
    folder: FleetArgument,
    bundle: Annotated[Path, typer.Argument(metavar="BUNDLE")],
    version: Annotated[str, typer.Option(help="The release's name, such as 1.0.")],
    application: Annotated[
        list[Path] | None, typer.Option(help="A wheel to install with it. May be repeated.")
    ] = None,
    product: Annotated[
        str | None, typer.Option(help="By default, the bundle's, or the one that shares its text.")
    ] = None,
) -> None:
    """Sign and store a validated bundle as a release, with its product's corrections."""
    fleet = open_fleet(folder, create=True)
    from jumpseat.cli.fleet.backend import StudioBackend
    from jumpseat.fleet.review.editions import publish_edition
    from jumpseat.protocol.release import DEFAULT_PRODUCT

    wheels, backend = tuple(application or ()), StudioBackend(None)
    with show_progress() as stages:
        done = publish_edition(
            fleet, backend, bundle, version, current_user(), wheels, product, stages
        )
    if done.carried:
        print("The fleet's corrections changed these answers:")
        print("\n".join(changes.format_changes(list(done.carried), "bundle", version)))
    for number, reason in done.held.items():
        print(f"Correction {number} is held for review. {quote(reason)[1:-1]}")
    named = version if done.product == DEFAULT_PRODUCT else f"{version} of {done.product}"
    print(describe_published(named, done.new_bytes))


@app.command()
def export(
    folder: FleetArgument,
    version: VersionArgument,
    output: Annotated[Path, typer.Option("-o", "--output", help="A folder on the stick.")],
) -> None:
    """Write a signed release to a USB stick."""
    fleet = open_fleet(folder)
    from jumpseat.fleet.releases import usb_export

    with show_progress() as stages:
        usb_export.export(fleet, version, output, current_user(), stages)
    print(f"Wrote {version}. Install it with: jumpseat device update DEVICE --from {output}")


@app.command()
def revoke(folder: FleetArgument, name: Annotated[str, typer.Argument(metavar="NAME")]) -> None:
    """Take away a device's credential."""
    fleet = open_fleet(folder)
    from jumpseat.fleet.auth import credentials

    credentials.revoke(fleet, name, current_user())
    print(f"Revoked {name}.")
    if fleet.settings.broker and not fleet.settings.aws_policy:
        print("Restart Mosquitto, so that it reads the new revocations.", file=sys.stderr)


@app.command()
def token(
    folder: FleetArgument,
    name: Annotated[str, typer.Argument(metavar="OPERATOR")],
    revoke: Annotated[bool, typer.Option("--revoke", help="Take it away instead.")] = False,
) -> None:
    """Print a new token for the operators' routes."""
    fleet = open_fleet(folder)
    from jumpseat.fleet.auth import credentials

    if revoke:
        credentials.revoke_token(fleet, name, current_user())
    else:
        print(credentials.issue_token(fleet, name, current_user()))


@app.command()
def rotate(
    folder: FleetArgument,
    root_key: Annotated[Path | None, typer.Option(help="If it is kept offline.")] = None,
    new_root_key: Annotated[
        Path | None, typer.Option(help="Replace the root key too, and write the new one here.")
    ] = None,
) -> None:
    """Replace the keys that sign releases."""
    fleet = open_fleet(folder)
    from jumpseat.fleet.releases.publishing import rotate_keys

    print(
        f"Signed root {rotate_keys(fleet, root_key, new_root_key, current_user())}, with new keys."
    )


@app.command()
def configure(
    folder: FleetArgument,
    database: Annotated[str | None, typer.Option(help="postgresql://user@host/name")] = None,
    store: Annotated[str | None, typer.Option(help="s3://bucket/prefix")] = None,
    broker: Annotated[str | None, typer.Option(help="mqtts://host:port")] = None,
    aws_policy: Annotated[
        str | None, typer.Option(help="The broker is AWS IoT Core; devices get this policy.")
    ] = None,
    certificate: Annotated[
        str | None, typer.Option(help="A PEM file with a public certificate and its key.")
    ] = None,
    require: Annotated[
        str | None, typer.Option(help="Devices that a release must pass on, as in pi5,pi4.")
    ] = None,
    keep_days: Annotated[
        int | None, typer.Option(min=1, max=36_500, help="How long events are kept.")
    ] = None,
    firehose: Annotated[
        str | None, typer.Option(help="Where Firehose delivers: s3://bucket/prefix, or a folder.")
    ] = None,
) -> None:
    """Choose services. An empty value brings back the default."""
    fleet = open_fleet(folder, create=True)
    from jumpseat.bundle.report import DEVICES
    from jumpseat.fleet.events.firehose import validate_source
    from jumpseat.fleet.server import validate_certificate
    from jumpseat.fleet.transport.mosquitto import write_configuration

    given = {"database": database, "store": store, "broker": broker, "aws_policy": aws_policy}
    given["certificate"] = certificate and str(validate_certificate(Path(certificate)))
    given["firehose"] = firehose and validate_source(firehose)
    changes: dict[str, Any] = {name: v or None for name, v in given.items() if v is not None}
    if keep_days:
        changes["keep_days"] = keep_days
    if require is not None:
        changes["require"] = require.lower().replace(",", " ").split()
        if unknown := set(changes["require"]) - {*DEVICES}:
            raise JumpseatError(f"{min(unknown)!r} is none of {', '.join(DEVICES)}.")
    named_again = aws_policy and aws_policy == fleet.settings.aws_policy
    fleet.configure(**changes)
    for name, value in asdict(fleet.settings).items():
        print(f"{name}: {(fleet.database.name if name == 'database' else value) or 'default'}")
    if named_again:
        from jumpseat.fleet.transport.aws_iot import AwsIot

        if not AwsIot(fleet).allow_events():
            print(
                f"For events, let {aws_policy} publish to jumpseat/THING/events, and subscribe to "
                "and receive jumpseat/THING/events/accepted.",
                file=sys.stderr,
            )
    if broker and not fleet.settings.aws_policy:
        print(f"Start the broker with: mosquitto -c {write_configuration(fleet, broker)}")


for command in (
    *rollouts.COMMANDS,
    changes.changes,
    *backups.COMMANDS,
    *events.COMMANDS,
    *review.COMMANDS,
    fleet_demo.demo,
    *benchmarks.COMMANDS,
):
    app.command()(command)
