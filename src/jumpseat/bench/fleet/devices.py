"""Simulated devices against a real server in its own process.

They send every message and ask for every file that the updater would, each pass on a new
connection. They neither check signatures nor keep files, which is work for a device's own CPU.
"""

import http.client
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from jumpseat.bundle.manifest import REQUIRED, Part, digest_of, sha256_of
from jumpseat.bundle.report import Report, Step, write_report
from jumpseat.bundle.staging import staging
from jumpseat.errors import JumpseatError
from jumpseat.fleet import views
from jumpseat.fleet.auth import credentials
from jumpseat.fleet.folder import Fleet
from jumpseat.fleet.releases import publishing
from jumpseat.fleet.rollouts import control
from jumpseat.fleet.rollouts.plans import Plan
from jumpseat.memory import PEAK, memory_mb
from jumpseat.progress import Stages
from jumpseat.protocol.jobs import Status
from jumpseat.protocol.stored import Json

_AT_ONCE = 8
_CHANGED_BYTES = 50_000
_PLAN = Plan(stages=[1, 10, 100])
_BY = "bench"


@dataclass
class _Car:
    name: str
    token: str
    version: str | None = None
    requests: int = 0

    def run_pass(self, port: int, changed: str, verdict: Status) -> bool:
        """Returns whether it had a job."""
        with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=120)) as connection:

            def ask(path: str, message: Json | None = None, expected: int = 200) -> bytes:
                body = None if message is None else json.dumps(message).encode()
                headers = {"Authorization": f"Bearer {self.token}"}
                connection.request("POST" if body else "GET", f"/v1/{path}", body, headers)
                reply = connection.getresponse()
                if reply.status != expected:
                    raise JumpseatError(f"The server answered {reply.status} for {path}.")
                self.requests += 1
                return reply.read()

            own = f"things/{self.name}"
            status: Json = {"version": self.version, "since": None, "failed": {}, "problem": None}
            ask(f"{own}/status", status)
            job = json.loads(ask(f"{own}/jobs/start-next", {})).get("execution")
            if job:
                version = job["jobDocument"]["release"]
                ask("metadata/2.root.json", expected=404)
                number = json.loads(ask("metadata/timestamp.json"))["signed"]["version"]
                ask(f"metadata/{number}.snapshot.json")
                targets = json.loads(ask(f"metadata/{number}.targets.json"))["signed"]["targets"]
                release = json.loads(ask(f"files/{targets[version]['hashes']['sha256']}"))
                ask(f"files/{release['manifest'][0]['sha256']}")
                ask(f"files/{changed}")
                if verdict == Status.SUCCEEDED:
                    ask(f"{own}/jobs/start-next", {})
                    self.version = version
                ask(f"{own}/jobs/{job['jobId']}/update", {"status": verdict})
                ask(f"{own}/status", status | {"version": self.version})
        return bool(job)


def measure(count: int, stages: Stages) -> Json:
    with tempfile.TemporaryDirectory() as scratch:
        fleet, tokens = invented_fleet(Path(scratch), count)
        cars = [_Car(*device) for device in tokens.items()]
        with served(fleet) as (port, process):
            figures: Json = {"devices": count}
            for version, verdict in (("good", Status.SUCCEEDED), ("bad", Status.FAILED)):
                changed = publish_stand_in(fleet, Path(scratch) / version, version)
                number = control.start(fleet, version, _PLAN, _BY)
                start, before = time.perf_counter(), sum(car.requests for car in cars)
                run_pass = partial(_Car.run_pass, port=port, changed=changed, verdict=verdict)
                ended = _drive(fleet, number, cars, run_pass, stages)
                seconds = time.perf_counter() - start
                requests = sum(car.requests for car in cars) - before
                figures[version] = {name: ended[name] for name in ("state", "stage", "devices")} | {
                    "seconds": round(seconds, 1),
                    "devices_per_second": round(count / seconds),
                    "requests_per_second": round(requests / seconds),
                }
            return figures | {"server_peak_mb": memory_mb(PEAK, process)}


def _drive(
    fleet: Fleet, number: int, cars: list[_Car], run_pass: Callable[[_Car], bool], stages: Stages
) -> Json:
    """A round for each stage, in which all that have had no job ask for one."""
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        for _ in _PLAN.stages:
            progress, idle = stages(f"{len(cars):,} devices ask for a job"), []
            for done, (car, had_job) in enumerate(zip(cars, pool.map(run_pass, cars), strict=True)):
                progress(done + 1, len(cars))
                if not had_job:
                    idle.append(car)
            with fleet.database.reading() as db:
                cars, rollout = idle, views.rollout(db, number)
            if rollout["state"] != control.State.RUNNING:
                break
    return rollout


def invented_fleet(scratch: Path, devices: int) -> tuple[Fleet, dict[str, str]]:
    """With its devices' tokens, by name."""
    fleet = Fleet(scratch / "fleet", create=True)
    with fleet.database.writing() as db:
        names = (f"car-{number}" for number in range(devices))
        return fleet, {name: credentials.add_device(db, name, None, None, None) for name in names}


def publish_stand_in(fleet: Fleet, folder: Path, version: str) -> str:
    """A stand-in for a bundle. Returns the hash of the one file that each version changes."""
    with staging(folder, "en", {}) as stage:
        for part in REQUIRED:
            (stage / part).write_text(part)
        (stage / Part.PASSAGES).write_text(version.ljust(_CHANGED_BYTES))
        changed = sha256_of(stage / Part.PASSAGES)
    steps = [Step("simulated", True, "Nothing runs this bundle.", {})]
    write_report(folder, Report(digest_of(folder), "host", "", "", 0, {}, steps, []))
    publishing.publish(fleet, folder, version, _BY)
    return changed


@contextmanager
def served(fleet: Fleet) -> Iterator[tuple[int, int]]:
    command = [sys.executable, "-m", "jumpseat", "fleet", "serve", str(fleet.folder), "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            assert server.stderr
            line = server.stderr.readline()
            if not line.startswith("Serving"):
                raise JumpseatError(f"The server did not start: {line}")
            yield int(line.rpartition(":")[2]), server.pid
        finally:
            server.kill()
