"""A fleet with a running server, bundles of a few bytes, and a proxy that can misbehave."""

import http.client
import threading
import time
import zipfile
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from urllib.parse import urlsplit

from jumpseat.bundle.manifest import REQUIRED, Bundle, Part, bundle_digest
from jumpseat.bundle.report import ValidationReport, ValidationStep, write_report
from jumpseat.bundle.staging import stage_bundle
from jumpseat.device.folder import Device
from jumpseat.device.ota import updater
from jumpseat.fleet import views
from jumpseat.fleet.auth import credentials
from jumpseat.fleet.folder import Fleet
from jumpseat.fleet.releases import publishing
from jumpseat.fleet.rollouts import control
from jumpseat.fleet.rollouts.plans import RolloutPlan
from jumpseat.fleet.server import FleetServer


def validated(folder, device="host", passed=True, checks=(), application="0.2.0"):
    steps = [ValidationStep("hashes", passed, "", {})]
    report = ValidationReport(
        bundle_digest(folder), device, "2026", application, 1, {}, steps, list(checks)
    )
    write_report(folder, report)
    return folder


def tiny_bundle(folder, text, parts=None):
    with stage_bundle(folder, "en", {}) as stage:
        contents = {part: part.encode() for part in REQUIRED} | {Part.PASSAGES: text.encode()}
        for name, content in (contents | (parts or {})).items():
            (stage / name).write_bytes(content)
    return validated(folder)


def wheel(folder, version, files, tag="py3-none-any"):
    path = folder / f"jumpseat-{version}-{tag}.whl"
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return path


def text_of(bundle):
    """Stands in for a guide: it checks every file, and answers with the passages."""
    return Bundle(bundle).path(Part.PASSAGES).read_text()


def answer_of(device):
    return text_of(device.bundle(device.state().active))


def healthy_unless_bad(bundle, application, checks):
    return "it says bad things" if "bad" in text_of(bundle) else None


def update(device, **options):
    return updater.update(device, **{"health": healthy_unless_bad} | options)


def wait_for(condition, what):
    deadline = time.monotonic() + 120
    while not (found := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.05)
    return found


class Rig(ExitStack):
    def __init__(self, folder, tls=False, **settings):
        super().__init__()
        self.folder, self._numbers = folder, count(1)
        self.fleet = Fleet(folder / "fleet", create=True)
        if settings:
            self.fleet.configure(**settings)
        self.callback(self.fleet.database.close)
        self._tls, self._url = tls, None

    @property
    def url(self):
        """The server starts when its address is first needed."""
        if not self._url:
            server = FleetServer(self.fleet, "127.0.0.1", 0, self._tls)
            thread = threading.Thread(target=server.run)
            thread.start()
            self.callback(thread.join)
            self.callback(server.stop)
            self._url = server.url
        return self._url

    def proxy(self):
        proxy = Proxy(urlsplit(self.url).port)
        threading.Thread(target=proxy.serve_forever, args=(0.01,)).start()
        self.callback(proxy.server_close)
        self.callback(proxy.shutdown)
        return proxy

    def enroll(self, name="car", url=None, **labels):
        credentials.enroll(self.fleet, name, url or self.url, self.folder / name, "ann", **labels)
        return Device(self.folder / name)

    def publish(self, version, text=None, parts=None, wheels=()):
        bundle = tiny_bundle(self.folder / f"bundle-{next(self._numbers)}", text or version, parts)
        publishing.publish(self.fleet, bundle, version, "ann", tuple(wheels))
        return bundle

    def roll_out(self, version, **plan):
        return control.start(self.fleet, version, RolloutPlan(**plan), "ann")

    def ship(self, version, text=None, parts=None, wheels=()):
        self.publish(version, text, parts, wheels)
        return self.roll_out(version)

    def control(self, action, number=None):
        with self.fleet.database.writing() as db:
            control.apply_action(db, number, control.RolloutAction(action), "ann")

    def view(self, name, *arguments):
        with self.fleet.database.reading() as db:
            return getattr(views, name)(db, *arguments)


@dataclass
class Reply:
    status: int
    headers: dict
    body: object  # bytes, or an iterator of them
    cut_after: int | None = None


class Proxy(ThreadingHTTPServer):
    """`meddle(path, headers, forward)` returns a Reply, or None to drop the connection."""

    def __init__(self, upstream):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.upstream, self.url = upstream, f"http://127.0.0.1:{self.server_port}"
        self.bytes, self.paths = 0, []
        self.behave()

    def behave(self):
        self.meddle = lambda path, headers, forward: forward()

    def change(self, word, edit):
        """Passes each reply for a path that holds `word` through `edit`."""
        self.meddle = lambda path, _, forward: edit(forward()) if word in path else forward()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        proxy, headers = self.server, dict(self.headers)
        body = self.rfile.read(int(headers.get("Content-Length", 0)))

        def forward():
            with closing(http.client.HTTPConnection("127.0.0.1", proxy.upstream)) as connection:
                connection.request(self.command, self.path, body, headers)
                reply = connection.getresponse()
                return Reply(reply.status, dict(reply.headers), reply.read())

        proxy.paths.append(self.path)
        proxy.bytes += len(self.requestline) + len(str(self.headers)) + len(body)
        if reply := proxy.meddle(self.path, headers, forward):
            with suppress(ConnectionError):
                self._send(reply)

    do_POST = do_GET

    def _send(self, reply):
        headers = {name: v for name, v in reply.headers.items() if name != "content-length"}
        chunks = reply.body
        if isinstance(chunks, bytes):
            headers["content-length"], chunks = len(chunks), [chunks[: reply.cut_after]]
        lines = [f"HTTP/1.0 {reply.status} -", *(f"{n}: {v}" for n, v in headers.items()), "", ""]
        self._write("\r\n".join(lines).encode())
        for chunk in chunks:
            self._write(chunk)

    def _write(self, data):
        self.server.bytes += len(data)
        self.wfile.write(data)
