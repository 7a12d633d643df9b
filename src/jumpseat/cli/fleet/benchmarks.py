"""The `fleet` commands that benchmark a server, with simulated devices and synthetic events."""

from typing import Annotated

import typer

from jumpseat.cli.fleet.shared import FleetArgument, open_fleet, print_results
from jumpseat.cli.options import Json
from jumpseat.cli.stages import show_progress
from jumpseat.errors import JumpseatError
from jumpseat.extras import require_extras


def bench(
    devices: Annotated[int, typer.Option(min=100, max=1_000_000)] = 10_000, as_json: Json = False
) -> None:
    """Take simulated devices through a good rollout and a bad one, on a server of its own."""
    with require_extras("fleet"):
        from jumpseat.bench.fleet.devices import measure_rollouts

    with show_progress() as stages:
        results = measure_rollouts(devices, stages)
    print_results(results, as_json)


def bench_events(
    seconds: Annotated[int, typer.Option(min=1, max=3600)] = 30,
    batch: Annotated[int, typer.Option(min=1, max=200, help="Events in a request.")] = 50,
    as_json: Json = False,
) -> None:
    """Measure how many events a server of its own stores, and how soon."""
    with require_extras("fleet"):
        from jumpseat.bench.fleet.ingest import measure_ingest

    print_results(measure_ingest(seconds, batch), as_json)


def fill(
    folder: FleetArgument, events: Annotated[int, typer.Option(min=1, max=10**9)] = 10_000_000
) -> None:
    """Make a fleet that holds invented events, to time the dashboard on."""
    if folder.exists():
        raise JumpseatError(
            f"{folder} exists. Invented events need a new fleet: name a new folder."
        )
    fleet = open_fleet(folder, create=True)
    from jumpseat.bench.fleet.synthetic_events import store_synthetic_events

    with show_progress() as stages:
        store_synthetic_events(fleet, events, stages("Inventing events"))
    print(f"Stored {events:,} events in {folder}.")


def bench_pages(
    events: Annotated[int, typer.Option(min=1000, max=1_000_000_000)] = 10_000_000,
    as_json: Json = False,
) -> None:
    """Time each page of the dashboard, on a server of its own with invented events."""
    with require_extras("fleet"):
        from jumpseat.bench.fleet.dashboard import measure_pages

    with show_progress() as stages:
        results = measure_pages(events, stages)
    print_results(results, as_json)


COMMANDS = (bench, bench_events, bench_pages, fill)
