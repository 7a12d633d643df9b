"""The fleet server: the HTTP API, dashboard, MQTT bridge and maintenance, in one process."""

import socket
import ssl
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path

from starlette.applications import Starlette

from jumpseat.errors import JumpseatError
from jumpseat.fleet.dashboard.app import Dashboard
from jumpseat.fleet.events.ingest_queue import IngestQueue
from jumpseat.fleet.folder import Fleet
from jumpseat.fleet.maintenance import advance_rollouts, renew_signatures
from jumpseat.fleet.review.backend import ReviewBackend
from jumpseat.fleet.supervisor import BackgroundJob
from jumpseat.fleet.transport.jobs_api import JobsApi
from jumpseat.fleet.transport.routes import make_app
from jumpseat.protocol.enrolment import SERVER_NAME, is_loopback
from jumpseat.protocol.stored import write_private
from jumpseat.sockets import format_address, listen
from jumpseat.web import create_web_server

_MAINTENANCE_INTERVAL_SECONDS = 30


class FleetServer:
    """The fleet's web server with its background threads. It listens from construction on."""

    def __init__(
        self,
        fleet: Fleet,
        host: str,
        port: int,
        tls: bool = False,
        backend: ReviewBackend | None = None,
    ) -> None:
        self._fleet, self._jobs_api = fleet, JobsApi(fleet.database)
        self.ingest_queue = IngestQueue(fleet)
        self.dashboard = Dashboard(fleet, backend, self.ingest_queue.counts)
        app = make_app(fleet, self._jobs_api, self.ingest_queue)
        app.router.routes += self.dashboard.routes
        secure = tls or bool(fleet.settings.certificate) or not is_loopback(host)
        self._uvicorn = create_web_server(app, _prepare_certificate(fleet) if secure else None)
        self._socket = listen(host, port)
        url_host = f"[{host}]" if ":" in host else host
        self.url = f"{'https' if secure else 'http'}://{url_host}:{self._socket.getsockname()[1]}"
        # No browser trusts the fleet's own certificate, so the dashboard is also on loopback.
        self._plain_socket = (
            _listen_on_next_port(port) if secure and not fleet.settings.certificate else None
        )
        self.dashboard_url = (
            f"http://{format_address(self._plain_socket)}" if self._plain_socket else self.url
        )

    def run(self) -> None:
        """Serves until a signal arrives or `stop` is called."""
        settings = self._fleet.settings
        with ExitStack() as stack:
            stack.enter_context(self._socket)
            stack.enter_context(self._fleet.server_lock())
            stack.enter_context(self._run_maintenance_loops())
            stack.enter_context(self.ingest_queue.running())
            stack.enter_context(self.dashboard.running())
            if self._plain_socket:
                stack.enter_context(self._serve_plain_http(self._plain_socket))
            if settings.broker and not settings.aws_policy:
                from jumpseat.fleet.transport.mosquitto import run_bridge

                stack.enter_context(
                    run_bridge(self._fleet, self._jobs_api, self.ingest_queue, settings.broker)
                )
            self._uvicorn.run([self._socket])

    def stop(self) -> None:
        self._uvicorn.should_exit = True

    @contextmanager
    def _serve_plain_http(self, listener: socket.socket) -> Iterator[None]:
        server = create_web_server(Starlette(routes=self.dashboard.routes), None)
        thread = threading.Thread(target=server.run, args=([listener],))
        with listener:
            thread.start()
            try:
                yield
            finally:
                server.should_exit = True
                thread.join()

    def _run_maintenance_loops(self) -> AbstractContextManager[None]:
        def make_job(run: Callable[[Fleet], None], failure: str) -> BackgroundJob:
            return BackgroundJob(
                lambda: run(self._fleet), failure, lambda _: _MAINTENANCE_INTERVAL_SECONDS
            )

        jobs = {
            "signing": make_job(renew_signatures, "The metadata cannot be signed afresh."),
            "rollouts": make_job(advance_rollouts, "The rollouts cannot be brought up to date."),
        }
        supervisor = self.dashboard.site.refresher.supervisor
        supervisor.run_once("signing", jobs["signing"])  # before the first device asks
        return supervisor.running(jobs, threading.Event())


def _listen_on_next_port(port: int) -> socket.socket:
    """Listens on loopback at `port + 1`, or failing that at any free port."""
    with suppress(JumpseatError):
        if 0 < port < 65535:
            return listen("127.0.0.1", port + 1)
    return listen("127.0.0.1", 0)


def _prepare_certificate(fleet: Fleet) -> Path:
    """Returns the PEM file for TLS: the configured one, or a new one from the fleet's authority."""
    if fleet.settings.certificate:
        return validate_certificate(Path(fleet.settings.certificate))
    path = fleet.keys / "server.pem"
    write_private(path, fleet.authority.issue(SERVER_NAME, for_server=True)[0])
    return path


def validate_certificate(path: Path) -> Path:
    """Returns the absolute path of a PEM file, after checking that a TLS server can load it."""
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(path, password="")
    except OSError as error:
        raise JumpseatError(
            f"{path} is not one PEM file with a key that has no password, and its certificates."
        ) from error
    return path.resolve()
