"""Times event ingestion: simulated devices post to a real server, one connection per batch."""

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

from jumpseat.bench.fleet.devices import create_synthetic_fleet, run_server
from jumpseat.bench.fleet.synthetic_events import list_synthetic_texts
from jumpseat.errors import JumpseatError
from jumpseat.fleet.events.lake import Lake
from jumpseat.protocol.events import SCHEMA, Event, FlagReason
from jumpseat.protocol.jobs import encode_message
from jumpseat.protocol.stored import Json

_DEVICES = 10_000
_EVENTS_IN_FLIGHT, _MAX_CONNECTIONS = 4000, 500


def measure_ingest(seconds: int, batch: int) -> Json:
    """Measures throughput and delay. An event is readable as soon as it is acknowledged, so its
    delay is the request's duration."""
    with tempfile.TemporaryDirectory() as scratch:
        fleet, tokens = create_synthetic_fleet(Path(scratch), _DEVICES)
        requests = _generate_requests(tokens, batch, _make_event_templates())
        with run_server(fleet) as (port, process):
            start, idle = time.perf_counter(), _read_cpu_seconds(process)
            connections = min(_EVENTS_IN_FLIGHT // batch, _MAX_CONNECTIONS)
            delays = asyncio.run(_send(port, requests, connections, start + seconds))
            elapsed, busy = time.perf_counter() - start, _read_cpu_seconds(process) - idle
        with Lake(fleet).snapshot() as snapshot:
            ids = snapshot.dataset().to_table(["id"])["id"]
            size = sum(Path(snapshot.location(file)).stat().st_size for file in snapshot.files)
    return {
        "batch": batch,
        "acknowledged": batch * len(delays),
        "stored": len(ids),
        "distinct": pc.count_distinct(ids).as_py(),
        "events_per_second": round(len(ids) / elapsed),
        "events_per_server_cpu_second": round(len(ids) / busy),
        "median_delay_seconds": round(statistics.median(delays), 2),
        "longest_delay_seconds": round(max(delays), 2),
        "bytes_per_event": round(size / len(ids)),
    }


def _read_cpu_seconds(process: int) -> float:
    user, system = Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def _make_event_templates() -> list[bytes]:
    """Returns encoded events with a %b placeholder for the id."""
    generator, samples = random.Random(0), []
    for answer, question, section in generator.sample(list_synthetic_texts(), 20_000):
        relevance = round(generator.random(), 3)
        event = Event(SCHEMA, "%b", "1.0", [FlagReason.IRRELEVANT] * (relevance < 0.2), age_ms=50)
        scores = {"relevance": relevance, "support": 1, "latency_ms": generator.randrange(2000)}
        words = {"question": question, "answer": answer, "section": section, "file": "manual.pdf"}
        samples.append(encode_message(vars(event) | scores | words))
    return samples


def _generate_requests(tokens: dict[str, str], batch: int, samples: list[bytes]) -> Iterator[bytes]:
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
    delays = []

    async def keep_sending() -> None:
        while (start := time.perf_counter()) < end:
            reader, writer = await asyncio.open_connection("127.0.0.1", port)
            writer.write(next(requests))
            reply = json.loads((await reader.read()).partition(b"\r\n\r\n")[2])
            writer.close()
            if "stored" not in reply:
                raise JumpseatError(f"The server did not store a batch: {reply}")
            delays.append(time.perf_counter() - start)

    await asyncio.gather(*(keep_sending() for _ in range(connections)))
    return delays
