"""Events as a device sends them, and the stored ones as DuckDB reads them."""

import json
import time
from itertools import count

import duckdb

from jumpseat.device.folder import Device
from jumpseat.device.telemetry import outbox
from jumpseat.device.telemetry.uploader import BackgroundUploader
from jumpseat.device.transport import mqtt
from jumpseat.fleet.events.lake import Lake
from support.fleet import wait_for

AT_ONCE = 20


def event(number, run="run", **fields):
    plain = {"schema": 1, "id": f"{run}-{number}", "release": "1", "reasons": []}
    return plain | {"question": f"question {number}"} | fields


def batch(*events, **fields):
    return json.dumps(fields | {"events": events}).encode()


def queue(device, *events):
    with outbox.open_outbox(device) as box:
        for one in events:
            box.add(one, box.now)


def stored(fleet, columns="id"):
    """In order, and with one column as a plain list."""
    with Lake(fleet).snapshot() as snapshot, duckdb.connect(config={"threads": 1}) as db:
        db.register("events", snapshot.dataset())
        rows = db.sql(f"SELECT {columns} FROM events ORDER BY ALL").fetchall()
    return [row if len(row) > 1 else row[0] for row in rows]


def parquet_on_disk(fleet, columns="id"):
    """Also what the catalogue does not list."""
    paths = [str(path) for path in fleet.folder.rglob("*.parquet")]
    with duckdb.connect(config={"threads": 1}) as db:
        rows = db.execute(f"SELECT {columns} FROM read_parquet(?) ORDER BY ALL", [paths]).fetchall()
    return [row[0] for row in rows]


def keep_recording(folder, run, log):
    """Logs each group of events before and after it is put in the outbox."""
    mqtt._TIMEOUT_SECONDS = 2
    device = Device(folder)
    sender = BackgroundUploader(device)
    with log.open("ab", buffering=0) as file:
        for first in count(0, AT_ONCE):
            wait_for(lambda: outbox.count_waiting(device) < 2000, "room in the outbox")
            file.write(f"begun {run} {first}\n".encode())
            queue(device, *(event(first + n, run) for n in range(AT_ONCE)))
            file.write(f"done {run} {first}\n".encode())
            sender.wake()
            time.sleep(0.1)
