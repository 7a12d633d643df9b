"""A mock of an OpenAI-compatible endpoint, on loopback."""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def complete(content):
    """Returns the status, headers and body of a chat completion."""
    text = content if isinstance(content, str) else json.dumps(content)
    return 200, {}, json.dumps({"choices": [{"message": {"content": text}}]}).encode()


def describe_unit(unit):
    """Four questions that show which unit they were written for, and its text as the answer."""
    subject = f"{unit['kind']} {unit.get('section', '')[-30:]} {unit['text'][:120]}"
    questions = [
        " ".join([opening, *subject.split()]) for opening in ("how", "why", "when", "where")
    ]
    return {"id": unit["id"], "questions": questions, "answer": unit["text"][:500]}


def reply_well(units):
    return complete(list(map(describe_unit, units)))


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(body)
        self._send(*self.server.reply(json.loads(body["messages"][-1]["content"])))

    def do_GET(self):
        self._send(200, {}, b'{"data": [{"id": "writer"}]}')

    def _send(self, status, headers, body):
        with suppress(ConnectionError):  # the client has given up
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            for piece in [body] if isinstance(body, bytes) else body:
                self.wfile.write(piece)

    def log_message(self, *_):
        pass


@contextmanager
def serve_endpoint():
    """Set its `reply` to a function of the units sent. `ended` releases a reply that waits."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.requests, server.reply, server.ended = [], reply_well, threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield server
        finally:
            server.ended.set()
            server.shutdown()
