"""Simulated devices send events to a real server, each batch on a new connection."""

import asyncio
import json
import os
import random
import statistics
import tempfile
import time
from collections.abc import Iterator
from itertools import count, cycle
from pathlib import Path

import pyarrow.compute as pc

from jumpseat.bench.fleet.devices import invented_fleet, served
from jumpseat.bench.fleet.synthetic_events import answers_and_questions
from jumpseat.errors import JumpseatError
from jumpseat.fleet.events.lake import Lake
from jumpseat.protocol.events import SCHEMA, Event, Reason
from jumpseat.protocol.jobs import encoded
from jumpseat.protocol.stored import Json

_DEVICES = 10_000
_EVENTS_UNDER_WAY, _MOST_CONNECTIONS = 4000, 500


def measure(seconds: int, batch: int) -> Json:
    """An event is in every snapshot from its acknowledgement on, so that wait is its delay."""
    with tempfile.TemporaryDirectory() as scratch:
        fleet, tokens = invented_fleet(Path(scratch), _DEVICES)
        requests = _requests(tokens, batch, _samples())
        with served(fleet) as (port, process):
            start, idle = time.perf_counter(), _cpu_seconds(process)
            connections = min(_EVENTS_UNDER_WAY // batch, _MOST_CONNECTIONS)
            waits = asyncio.run(_send(port, requests, connections, start + seconds))
            elapsed, busy = time.perf_counter() - start, _cpu_seconds(process) - idle
        with Lake(fleet).snapshot() as snapshot:
            ids = snapshot.dataset().to_table(["id"])["id"]
            size = sum(Path(snapshot.location(file)).stat().st_size for file in snapshot.files)
    return {
        "batch": batch,
        "acknowledged": batch * len(waits),
        "stored": len(ids),
        "distinct": pc.count_distinct(ids).as_py(),
        "events_per_second": round(len(ids) / elapsed),
        "events_per_server_cpu_second": round(len(ids) / busy),
        "median_delay_seconds": round(statistics.median(waits), 2),
        "longest_delay_seconds": round(max(waits), 2),
        "bytes_per_event": round(size / len(ids)),
    }


def _cpu_seconds(process: int) -> float:
    user, system = Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def _samples() -> list[bytes]:
    """Events whose id is yet to be filled in."""
    chance, samples = random.Random(0), []
    for answer, question, section in chance.sample(answers_and_questions(), 20_000):
        relevance = round(chance.random(), 3)
        event = Event(SCHEMA, "%b", "1.0", [Reason.IRRELEVANT] * (relevance < 0.2), age_ms=50)
        scores = {"relevance": relevance, "support": 1, "latency_ms": chance.randrange(2000)}
        words = {"question": question, "answer": answer, "section": section, "file": "manual.pdf"}
        samples.append(encoded(vars(event) | scores | words))
    return samples


def _requests(tokens: dict[str, str], batch: int, samples: list[bytes]) -> Iterator[bytes]:
    events = cycle(samples)
    for number, (name, token) in zip(count(), cycle(tokens.items())):
        run = random.Random(number).randbytes(8).hex().encode()
        listed = b",".join(next(events) % (b"%b-%d" % (run, n)) for n in range(batch))
        body = b'{"events":[%b]}' % listed
        yield (
            f"POST /v1/things/{name}/events HTTP/1.0\r\nAuthorization: Bearer {token}\r\n"
            f"Content-Length: {len(body)}\r\n\r\n"
        ).encode() + body


async def _send(port: int, requests: Iterator[bytes], connections: int, end: float) -> list[float]:
    waits = []

    async def keep_sending() -> None:
        while (start := time.perf_counter()) < end:
            reader, writer = await asyncio.open_connection("127.0.0.1", port)
            writer.write(next(requests))
            reply = json.loads((await reader.read()).partition(b"\r\n\r\n")[2])
            writer.close()
            if "stored" not in reply:
                raise JumpseatError(f"The server did not store a batch: {reply}")
            waits.append(time.perf_counter() - start)

    await asyncio.gather(*(keep_sending() for _ in range(connections)))
    return waits
