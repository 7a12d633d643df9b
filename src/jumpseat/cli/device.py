"""The `jumpseat device` commands: updates, status, consent, wiping and service files."""

import json
import sys
import time
from contextlib import closing
from importlib import import_module
from pathlib import Path
from typing import Annotated

import typer

from jumpseat.cli.options import Json
from jumpseat.cli.talk import Wake
from jumpseat.errors import JumpseatError
from jumpseat.protocol.events import Consent

app = typer.Typer(help="Keep a device on its fleet's release.", no_args_is_help=True)
DeviceArgument = Annotated[
    Path, typer.Argument(metavar="DEVICE", help="The folder that `fleet enroll` wrote.")
]
_RECORDED = {
    Consent.NONE: "Nothing is recorded. To erase what the fleet has, run `jumpseat device wipe`.",
    Consent.METRICS: "Scores, flags and times are recorded, and no words.",
    Consent.TEXT: "Words are recorded too, without phone numbers, mail addresses and VINs.",
}


@app.command()
def update(
    folder: DeviceArgument,
    stick: Annotated[
        Path | None, typer.Option("--from", help="Install what `fleet export` wrote here.")
    ] = None,
    timer: Annotated[
        bool, typer.Option("--timer", help="Back off after a setback, and give up in the end.")
    ] = False,
    forget_failures: Annotated[
        bool, typer.Option("--forget-failures", help="Accept releases that failed here before.")
    ] = False,
) -> None:
    """One pass: send events, take the next job, report, and exit."""
    from jumpseat.device import launcher

    launcher.enter_supervised(folder)

    _import_tuf_lightly()
    from jumpseat.cli.stages import show_progress
    from jumpseat.device.folder import Device
    from jumpseat.device.ota import updater
    from jumpseat.protocol.jobs import JobStatus

    device = Device(folder)
    if forget_failures:
        with device.edit_state() as state:
            state.failed = {}
    with show_progress() as stages:
        if stick:
            outcome = updater.update_from_usb(device, stick, stages=stages)
        else:
            outcome = updater.update(device, timer, stages=stages)
    if outcome.status in (JobStatus.FAILED, JobStatus.REJECTED):
        raise JumpseatError(outcome.message)
    print(outcome.message)


@app.command()
def status(folder: DeviceArgument, as_json: Json = False) -> None:
    """Show the active release, and anything that waits."""
    from jumpseat.device.folder import Device
    from jumpseat.device.telemetry.outbox import count_waiting

    device = Device(folder)
    device.mend_state()
    state = device.state()
    shown = {
        "name": device.enrolment.name,
        "version": state.active and state.active.version,
        "bundle": state.active and str(device.bundle(state.active)),
        "previous": state.previous and state.previous.version,
        "incoming": state.incoming and state.incoming.version,
        "staged": state.staged,
        "clock": "known" if state.knows_time(time.time()) else "unknown",
        "queued_reports": len(state.reports),
        "consent": state.consent,
        "queued_events": count_waiting(device),
        "wiping": state.wiping,
        "failed": state.failed,
        "problem": state.problem,
    }
    plain = shown | {"failed": " ".join(state.failed.values())}
    lines = (
        f"{name}: {value or 'none'}" for name, value in plain.items() if value or name == "version"
    )
    print(json.dumps(shown) if as_json else "\n".join(lines))


@app.command()
def consent(
    folder: DeviceArgument,
    level: Annotated[Consent, typer.Argument(metavar="none|metrics|text", case_sensitive=False)],
) -> None:
    """Choose what is recorded of each answer: nothing, figures alone, or the words too."""
    from jumpseat.device.folder import Device
    from jumpseat.device.telemetry.privacy import set_consent

    set_consent(Device(folder), level)
    print(_RECORDED[level])


@app.command()
def wipe(folder: DeviceArgument) -> None:
    """Erase this device's questions and answers, here and at the fleet."""
    from jumpseat.device.folder import Device
    from jumpseat.device.telemetry import privacy
    from jumpseat.device.telemetry.uploader import make_transport, send_events
    from jumpseat.protocol.jobs import RequestRejected

    device = Device(folder)
    privacy.wipe(device)
    try:
        with closing(make_transport(device)) as transport:
            send_events(device, transport)
    except (JumpseatError, RequestRejected, OSError) as error:
        print(error, file=sys.stderr)
    told = "will be told at the next contact" if device.state().wiping else "has been told"
    print(f"Erased on the device. The fleet {told}, and then erases its copy.")


@app.command()
def units(
    folder: DeviceArgument,
    output: Annotated[Path, typer.Option("-o", "--output", help="Such as /etc/systemd/system.")],
    wake: Wake = None,
    push: Annotated[
        bool, typer.Option("--push", help="Answer only after the button, which is SIGUSR1.")
    ] = False,
) -> None:
    """Write systemd units for the updater and the guide.

    By default the guide answers after "hey jumpseat", or after the button.
    """
    from jumpseat.assistant.intents import DEFAULT_WAKE_PHRASE
    from jumpseat.device.folder import Device
    from jumpseat.device.services import make_systemd_units
    from jumpseat.files import write_atomically

    phrase = wake or (None if push else DEFAULT_WAKE_PHRASE)
    talk_options = ["--wake", phrase] if phrase else ["--push"]
    for name, text in make_systemd_units(Device(folder).folder, talk_options).items():
        with write_atomically(output / name) as partial:
            partial.write_text(text, "utf-8")
        print(output / name)


@app.command()
def recipe(
    wheels: Annotated[
        list[str],
        typer.Argument(
            metavar="WHEEL...", help="s3:// addresses: Jumpseat, and all that it needs."
        ),
    ],
    folder: Annotated[str, typer.Option(help="The device's folder.")] = "/var/lib/jumpseat",
) -> None:
    """Print a Greengrass Lite recipe that installs the updater."""
    from jumpseat.device.services import make_greengrass_recipe

    print(json.dumps(make_greengrass_recipe(wheels, folder), indent=2))


def _import_tuf_lightly() -> None:
    """Imports TUF with boto3 hidden. Where boto3 is installed, TUF imports it for a signer, and it
    takes more memory than the whole updater."""
    if "boto3" not in sys.modules:
        sys.modules["boto3"] = None  # type: ignore[assignment]
        import_module("tuf.ngclient")
        del sys.modules["boto3"]
