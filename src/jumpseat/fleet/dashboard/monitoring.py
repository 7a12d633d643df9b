"""The monitoring routes: a health check, and Prometheus metrics."""

import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from tempfile import TemporaryFile
from urllib.parse import urlsplit

from prometheus_client import CollectorRegistry, ProcessCollector, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.exposition import CONTENT_TYPE_PLAIN_0_0_4
from sqlalchemy import func, select
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from jumpseat.errors import JumpseatError
from jumpseat.fleet import views
from jumpseat.fleet.dashboard.context import Site
from jumpseat.fleet.events.lake import now_ms
from jumpseat.fleet.folder import Fleet
from jumpseat.fleet.queries.metrics import MetricsFilter, query_by, query_total
from jumpseat.fleet.queries.sql import HOUR_MS, MINUTE_MS
from jumpseat.fleet.review.queue import ReviewStatus
from jumpseat.fleet.rollouts.control import RolloutState
from jumpseat.fleet.storage import tables
from jumpseat.fleet.transport.routes import authenticate
from jumpseat.protocol.enrolment import is_loopback

_PROXY_HEADERS = ("forwarded", "via", "x-forwarded-", "x-real-ip")
_FAILING_SECONDS = 60  # after a write has failed
_PROBE_BYTES = 1 << 18


def make_monitoring_routes(site: Site, received: Mapping[str, int]) -> list[Route]:
    class FleetCollector:
        """A Prometheus collector that reads the fleet's metrics at each scrape."""

        def collect(self) -> Iterator[Metric]:
            return _collect_metrics(site, received)

    registry = CollectorRegistry()
    registry.register(FleetCollector())
    ProcessCollector(registry=registry)

    def get_metrics(request: Request) -> Response:
        if not _is_direct(request) or _is_reached_from_outside(site.fleet):
            authenticate(site.fleet, tables.operators, request)
        return Response(generate_latest(registry), media_type=CONTENT_TYPE_PLAIN_0_0_4)

    def get_health(_: Request) -> Response:
        problems, failed = (
            site.refresher.supervisor.list_problems(),
            site.fleet.database.failed_write,
        )
        checks = {
            "database": failed is None or time.monotonic() - failed > _FAILING_SECONDS,
            "disk": _can_write(site.fleet.folder),
            **{job: job not in problems for job in ("events", "halting", "signing", "rollouts")},
        }
        try:
            with site.fleet.database.reading() as db:
                db.execute(select(tables.releases.c.version).limit(1))
        except JumpseatError:
            checks["database"] = False
        healthy = all(checks.values())
        return JSONResponse(
            {"status": "ok" if healthy else "failing", **checks}, 200 if healthy else 503
        )

    return [Route("/metrics", get_metrics), Route("/healthz", get_health)]


def _is_direct(request: Request) -> bool:
    """Whether a request came straight to a loopback port, with no sign of a proxy."""
    url, (_, port) = request.url, request.scope["server"]
    return (
        (url.scheme, url.port or 80, request.scope["http_version"]) == ("http", port, "1.1")
        and is_loopback(url.hostname or "")
        and not any(name.startswith(_PROXY_HEADERS) for name in request.headers)
    )


def _is_reached_from_outside(fleet: Fleet) -> bool:
    """Whether the latest device was sent to another machine's address, as a proxy's would be."""
    log = tables.audit_log
    with fleet.database.reading() as db:
        latest = select(log.c.details).filter_by(action="enroll").order_by(log.c.id.desc())
        url: str = (db.scalar(latest.limit(1)) or {}).get("url", "")
    return bool(url) and not is_loopback(urlsplit(url).hostname or "")


def _can_write(folder: Path) -> bool:
    try:
        with TemporaryFile(dir=folder) as file:
            file.write(bytes(_PROBE_BYTES))
    except OSError:
        return False
    return True


def _collect_metrics(site: Site, received: Mapping[str, int]) -> Iterator[Metric]:
    """Yields the metrics. Counts of stored events are gauges, since expiry and wipes lower them."""

    def gauge(name: str, text: str, label: str, values: Mapping[str, float]) -> Metric:
        family = GaugeMetricFamily(f"jumpseat_{name}", text, labels=[label])
        for key, value in values.items():
            family.add_metric([key], value)
        return family

    arrived = CounterMetricFamily(
        "jumpseat_events_received", "Events since the server started.", labels=["outcome"]
    )
    for outcome, count in received.items():
        arrived.add_metric([outcome], count)
    yield arrived

    with site.fleet.database.reading() as db:
        running = {row["version"]: row["devices"] for row in views.published(db)}
        counting = select(tables.rollouts.c.state, func.count()).group_by("state")
        states = dict.fromkeys(RolloutState, 0) | dict(db.execute(counting).all())
    yield gauge("devices", "Devices that run a release.", "release", running)
    about = "A finished rollout counts as running, since new devices still join it."
    yield gauge("rollouts", about, "state", {str(s): n for s, n in states.items()})

    # A device names its own release, so only published ones may become labels.
    engine, now = site.refresher.engine, now_ms()
    found = query_by(engine, MetricsFilter(), "release")
    for name in ("answers", "flagged", "declined"):
        counts = {version: getattr(found[version], name) for version in running if version in found}
        yield gauge(name, f"Stored events: {name}.", "release", counts)
    hour = query_total(engine, MetricsFilter(now - now % MINUTE_MS - HOUR_MS))
    percentiles = {"50": hour.median_ms, "95": hour.p95_ms}
    seconds = {percentile: ms / 1000 for percentile, ms in percentiles.items() if ms is not None}
    yield gauge("latency_seconds", "Of answers in the last hour.", "percentile", seconds)
    statuses = [g.status for queue in site.refresher.queues.values() for g in queue.list_groups()]
    queued = {status.value: statuses.count(status) for status in ReviewStatus}
    yield gauge("review_groups", "Groups of flagged questions.", "standing", queued)
    stored = sum(file.rows for file in site.refresher.files)
    yield GaugeMetricFamily("jumpseat_events_stored", "Events in the store.", stored)
