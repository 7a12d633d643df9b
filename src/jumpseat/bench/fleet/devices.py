"""Times rollouts to simulated devices, against a real server in its own process.

The devices send every message and request every file that the updater would, each pass on a new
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

from jumpseat.bundle.manifest import REQUIRED, Part, bundle_digest, sha256_of
from jumpseat.bundle.report import ValidationReport, ValidationStep, write_report
from jumpseat.bundle.staging import stage_bundle
from jumpseat.errors import JumpseatError
from jumpseat.fleet import views
from jumpseat.fleet.auth import credentials
from jumpseat.fleet.folder import Fleet
from jumpseat.fleet.releases import publishing
from jumpseat.fleet.rollouts import control
from jumpseat.fleet.rollouts.plans import RolloutPlan
from jumpseat.memory import PEAK, read_memory_mb
from jumpseat.progress import Stages
from jumpseat.protocol.jobs import JobStatus
from jumpseat.protocol.stored import Json

_CONCURRENCY = 8
_CHANGED_BYTES = 50_000
_STAGES: list[float] = [1, 10, 100]
_AUTHOR = "bench"


@dataclass
class _SimulatedDevice:
    """A device that makes the updater's requests, and installs nothing."""

    name: str
    token: str
    version: str | None = None
    requests: int = 0

    def run_pass(self, port: int, changed: str, job_status: JobStatus) -> bool:
        """Makes one update pass, and returns whether the device had a job."""
        with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=120)) as connection:

            def send(path: str, message: Json | None = None, expected: int = 200) -> bytes:
                body = None if message is None else json.dumps(message).encode()
                headers = {"Authorization": f"Bearer {self.token}"}
                connection.request("POST" if body else "GET", f"/v1/{path}", body, headers)
                reply = connection.getresponse()
                if reply.status != expected:
                    raise JumpseatError(f"The server answered {reply.status} for {path}.")
                self.requests += 1
                return reply.read()

            prefix = f"things/{self.name}"
            status: Json = {"version": self.version, "since": None, "failed": {}, "problem": None}
            send(f"{prefix}/status", status)
            job = json.loads(send(f"{prefix}/jobs/start-next", {})).get("execution")
            if job:
                version = job["jobDocument"]["release"]
                send("metadata/2.root.json", expected=404)
                number = json.loads(send("metadata/timestamp.json"))["signed"]["version"]
                send(f"metadata/{number}.snapshot.json")
                targets = json.loads(send(f"metadata/{number}.targets.json"))["signed"]["targets"]
                release = json.loads(send(f"files/{targets[version]['hashes']['sha256']}"))
                send(f"files/{release['manifest'][0]['sha256']}")
                send(f"files/{changed}")
                if job_status == JobStatus.SUCCEEDED:
                    send(f"{prefix}/jobs/start-next", {})
                    self.version = version
                send(f"{prefix}/jobs/{job['jobId']}/update", {"status": job_status})
                send(f"{prefix}/status", status | {"version": self.version})
        return bool(job)


def measure_rollouts(count: int, stages: Stages) -> Json:
    with tempfile.TemporaryDirectory() as scratch:
        fleet, tokens = create_synthetic_fleet(Path(scratch), count)
        devices = [_SimulatedDevice(*entry) for entry in tokens.items()]
        with run_server(fleet) as (port, process):
            figures: Json = {"devices": count}
            for version, job_status in (("good", JobStatus.SUCCEEDED), ("bad", JobStatus.FAILED)):
                changed = publish_stub_bundle(fleet, Path(scratch) / version, version)
                number = control.start(fleet, version, RolloutPlan(stages=_STAGES), _AUTHOR)
                start, before = time.perf_counter(), sum(device.requests for device in devices)
                run_pass = partial(
                    _SimulatedDevice.run_pass, port=port, changed=changed, job_status=job_status
                )
                ended = _drive_rollout(fleet, number, devices, run_pass, stages)
                seconds = time.perf_counter() - start
                requests = sum(device.requests for device in devices) - before
                figures[version] = {name: ended[name] for name in ("state", "stage", "devices")} | {
                    "seconds": round(seconds, 1),
                    "devices_per_second": round(count / seconds),
                    "requests_per_second": round(requests / seconds),
                }
            return figures | {"server_peak_mb": read_memory_mb(PEAK, process)}


def _drive_rollout(
    fleet: Fleet,
    number: int,
    devices: list[_SimulatedDevice],
    run_pass: Callable[[_SimulatedDevice], bool],
    stages: Stages,
) -> Json:
    """Runs a round for each stage, in which every device that has had no job asks for one."""
    with ThreadPoolExecutor(_CONCURRENCY) as pool:
        for _ in _STAGES:
            progress, idle = stages(f"{len(devices):,} devices ask for a job"), []
            for done, (device, had_job) in enumerate(
                zip(devices, pool.map(run_pass, devices), strict=True)
            ):
                progress(done + 1, len(devices))
                if not had_job:
                    idle.append(device)
            with fleet.database.reading() as db:
                devices, rollout = idle, views.rollout(db, number)
            if rollout["state"] != control.RolloutState.RUNNING:
                break
    return rollout


def create_synthetic_fleet(scratch: Path, devices: int) -> tuple[Fleet, dict[str, str]]:
    """Returns a new fleet with enrolled devices, and their tokens by name."""
    fleet = Fleet(scratch / "fleet", create=True)
    with fleet.database.writing() as db:
        names = (f"car-{number}" for number in range(devices))
        return fleet, {name: credentials.add_device(db, name, None, None, None) for name in names}


def publish_stub_bundle(fleet: Fleet, folder: Path, version: str) -> str:
    """Publishes a stub bundle. Returns the hash of the one file that differs between versions."""
    with stage_bundle(folder, "en", {}) as stage:
        for part in REQUIRED:
            (stage / part).write_text(part)
        (stage / Part.PASSAGES).write_text(version.ljust(_CHANGED_BYTES))
        changed = sha256_of(stage / Part.PASSAGES)
    steps = [ValidationStep("simulated", True, "Nothing runs this bundle.", {})]
    write_report(folder, ValidationReport(bundle_digest(folder), "host", "", "", 0, {}, steps, []))
    publishing.publish(fleet, folder, version, _AUTHOR)
    return changed


@contextmanager
def run_server(fleet: Fleet) -> Iterator[tuple[int, int]]:
    """Runs `jumpseat fleet serve`, and yields its port and process id."""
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
