"""Times every dashboard page, on a real server in its own process, while events keep arriving."""

import tempfile
import time
from pathlib import Path

import urllib3

from jumpseat.bench.fleet.devices import create_synthetic_fleet, publish_stub_bundle, run_server
from jumpseat.bench.fleet.synthetic_events import store_synthetic_events
from jumpseat.errors import JumpseatError
from jumpseat.fleet.dashboard import logins
from jumpseat.fleet.dashboard.context import cookie_name
from jumpseat.fleet.events import columns
from jumpseat.fleet.events.lake import Lake, now_ms
from jumpseat.fleet.folder import Fleet
from jumpseat.fleet.review.flagged_questions import hash_question
from jumpseat.fleet.rollouts import control
from jumpseat.fleet.rollouts.plans import RolloutPlan
from jumpseat.memory import PEAK, read_memory_mb
from jumpseat.progress import Stages
from jumpseat.protocol.stored import Json

_DEVICES, _ROUNDS, _TIMEOUT_SECONDS = 10_000, 5, 600
_PAGES = (
    *("/", "/?period=hour", "/?period=week&split=group", "/?period=all&split=release"),
    *("/?period=month&release=1.2&group=north", "/review", "/review?q=wiper&page=2", "/topics"),
    *("/corrections", "/releases", "/rollouts", "/devices", "/devices?q=99", "/devices/car-1"),
    *("/export/figures.csv", "/export/review.csv", "/metrics", "/healthz"),
)


def measure_pages(events: int, stages: Stages) -> Json:
    """Each page's figure is the slowest of five requests, in milliseconds."""
    with tempfile.TemporaryDirectory() as scratch:
        fleet = _create_populated_fleet(Path(scratch), events, stages)
        password = logins.set_password(fleet.database, "bench", None, "bench")
        cookie = f"{cookie_name(fleet)}={logins.log_in(fleet.database, 'bench', password)}"
        with run_server(fleet) as (port, process):
            pool = urllib3.HTTPConnectionPool("127.0.0.1", port, headers={"Cookie": cookie})

            def get(path: str) -> str:
                reply = pool.request("GET", path, redirect=False)
                if reply.status != 200:
                    raise JumpseatError(f"The server answered {reply.status} for {path}.")
                return reply.data.decode()

            def time_until_listed(question: str) -> float:
                start = time.perf_counter()
                _add_flagged_event(fleet, question)
                while hash_question(question) not in get(f"/review?q={question}"):
                    if time.perf_counter() - start > _TIMEOUT_SECONDS:
                        raise JumpseatError("A flagged question never reached the review queue.")
                    time.sleep(0.25)
                return round(time.perf_counter() - start, 1)

            stages("Waiting for the server to read the events")
            figures: Json = {"events": events, "seconds_to_start": time_until_listed("first")}
            figures["seconds_until_listed"] = max(time_until_listed(f"new{n}") for n in range(3))
            progress, pages = (
                stages("Asking for pages"),
                (*_PAGES, f"/review/{hash_question('first')}"),
            )
            for done in range(_ROUNDS):
                for path in pages:
                    if path in ("/", "/review"):
                        _add_flagged_event(fleet, "more")
                    start = time.perf_counter()
                    get(path)
                    took = round(1000 * (time.perf_counter() - start))
                    figures[path] = max(figures.get(path, 0), took)
                progress(done + 1, _ROUNDS)
            slowest = max(figures[path] for path in pages)
            return figures | {
                "slowest_ms": slowest,
                "server_peak_mb": read_memory_mb(PEAK, process),
            }


def _create_populated_fleet(folder: Path, events: int, stages: Stages) -> Fleet:
    fleet, _ = create_synthetic_fleet(folder, _DEVICES)
    for version in ("1.0", "1.1", "1.2"):
        publish_stub_bundle(fleet, folder / version, version)
        control.start(fleet, version, RolloutPlan(stages=[100]), "bench")
    store_synthetic_events(fleet, events, stages("Storing events"))
    return fleet


def _add_flagged_event(fleet: Fleet, question: str) -> None:
    row = {"asked_ms": now_ms(), "is_answer": True, "flagged": True, "question": question}
    Lake(fleet).add(columns.to_table([row]))
