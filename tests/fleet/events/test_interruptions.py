"""Nothing is lost or counted twice when the server, the broker or a device is killed under load."""

import multiprocessing
import os
import random
import signal
import subprocess
import sys
import time
from contextlib import ExitStack, suppress
from itertools import count

import pytest
from support.events import AT_ONCE, keep_recording, parquet_on_disk, stored
from support.fleet import Rig, wait_for
from support.printed import printed
from support.programs import jumpseat
from support.services import free_ports, listens, mosquitto, running

from jumpseat.device.telemetry.outbox import count_waiting
from jumpseat.device.telemetry.uploader import make_transport, send_events
from jumpseat.device.transport import mqtt
from jumpseat.errors import JumpseatError
from jumpseat.fleet.events.compaction import run_compaction
from jumpseat.fleet.transport.mosquitto import write_configuration
from jumpseat.protocol.jobs import RequestRejected

pytestmark = pytest.mark.long
KILLS = 6  # of each


def read_logged_ids(log, word):
    lines = (line.split() for line in log.read_text().splitlines())
    groups = [(run, int(first)) for said, run, first in lines if said == word]
    return {f"{run}-{first + n}" for run, first in groups for n in range(AT_ONCE)}


def drain(device):
    with suppress(JumpseatError, RequestRejected):
        send_events(device, make_transport(device))
    return not count_waiting(device)


@pytest.mark.parametrize("transport", ["https", "mqtt"])
def test_kills_under_load(tmp_path, transport, monkeypatch):
    monkeypatch.setattr(mqtt, "_TIMEOUT_SECONDS", 2)
    port, broker_port = free_ports(2)
    broker = f"mqtts://127.0.0.1:{broker_port}" if transport == "mqtt" else None
    chance, log, runs = random.Random(9), tmp_path / "log", count()
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["pytest", "duckdb", "jumpseat.fleet.server"])
    with Rig(tmp_path, broker=broker) as rig, ExitStack() as stack:
        cars = [rig.enroll(f"car{n}", f"https://127.0.0.1:{port}") for n in range(3)]

        def start_server():
            command = [sys.executable, "-m", "jumpseat", "fleet", "serve", rig.fleet.folder]
            command += ["--tls", "--port", port]
            return stack.enter_context(running(command, lambda: listens(port), kill=True))

        def start_broker():
            return stack.enter_context(mosquitto(configuration, broker_port))

        def start_car(car=cars[0]):
            process = context.Process(
                target=keep_recording, args=(car.folder, f"r{next(runs)}", log)
            )
            process.start()
            stack.callback(process.kill)
            return process

        def kill(process):
            os.kill(process.pid, signal.SIGKILL)
            process.wait() if isinstance(process, subprocess.Popen) else process.join()

        starts = [start_server, start_car]
        if broker:
            configuration = write_configuration(rig.fleet, broker)
            starts.insert(0, start_broker)
        alive = {start: start() for start in starts}
        drivers = [start_car(car) for car in cars[1:]]
        for start in starts * KILLS:
            before = len(stored(rig.fleet))
            wait_for(lambda before=before: len(stored(rig.fleet)) > before, "events to flow")
            time.sleep(chance.uniform(0, 0.5))
            kill(alive[start])
            alive[start] = start()
        for driver in (*drivers, alive[start_car]):
            kill(driver)
        for car in cars:
            wait_for(lambda car=car: drain(car), "the outbox to empty")
        kill(alive[start_server])
        run_compaction(rig.fleet)
        ids = stored(rig.fleet)
        assert len(ids) == len(set(ids)) > 500
        assert read_logged_ids(log, "done") <= set(ids) <= read_logged_ids(log, "begun")
        assert parquet_on_disk(rig.fleet) == ids


def test_the_benchmark_stores_what_was_acknowledged():
    done = jumpseat("fleet", "bench-events", "--seconds", 1, "--json")
    figures = printed("fleet bench-events", done.stdout)
    assert figures["acknowledged"] == figures["stored"] == figures["distinct"] > 0
