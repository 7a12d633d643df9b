"""AWS IoT Core's MQTT endpoint on loopback, with its limits, its policies and the Jobs topics."""

import json
import socketserver
import ssl
import struct
import threading
import time
from contextlib import suppress
from fnmatch import fnmatchcase

from support.aws import ARN, OPEN

MAX_SUBSCRIPTIONS = 50
_CONNECT, _PUBLISH, _SUBSCRIBE, _UNSUBSCRIBE, _DISCONNECT = 1, 3, 8, 10, 14


class Broker(socketserver.ThreadingTCPServer):
    """`rules(topic, message)` stands for the IoT rules, and returns what they republish.

    `reject(operation)` may return an error code for a Jobs request.
    """

    daemon_threads = True

    def __init__(self, aws, identity, policy):
        super().__init__(("127.0.0.1", 0), _Connection)
        self.aws, self.policy, self.port = aws, policy, self.server_address[1]
        self.context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.context.load_cert_chain(identity)
        self.context.set_alpn_protocols(["x-amzn-mqtt-ca"])
        self.connects, self.refused, self.protocols, self.connected = [], 0, [], {}
        self.rules = lambda topic, message: []
        self.reject = lambda operation: None
        threading.Thread(target=self.serve_forever, args=[0.01]).start()
        aws.callback(self.server_close)
        aws.callback(self.shutdown)

    def answer_job_request(self, thing, operation, message):
        if code := self.reject(operation):
            return {"code": code}
        pending = sorted(self.aws.list_open(thing), key=lambda one: one.status)
        if operation == "get":
            lists = {"inProgressJobs": "IN_PROGRESS", "queuedJobs": "QUEUED"}
            return {
                name: [{"jobId": one.job} for one in pending[:10] if one.status == status]
                for name, status in lists.items()
            }
        name, _, verb = operation.partition("/")
        if operation == "start-next":
            if not pending:
                return {}
            pending[0].report("IN_PROGRESS")
            name = pending[0].job
        if not (job := self.aws.jobs.get(name)) or not (one := job.executions.get(thing)):
            return {"code": "ResourceNotFound"}
        if one.status not in OPEN:
            return {"code": "TerminalStateReached" if verb == "get" else "InvalidStateTransition"}
        if verb == "update":
            one.report(message["status"], message.get("statusDetails", {}).get("reason"))
            return {}
        return {"execution": {"jobId": name, "status": one.status, "jobDocument": job.document}}


class _Connection(socketserver.BaseRequestHandler):
    def handle(self):
        self.topics = set()
        with (
            suppress(OSError, EOFError),
            self.server.context.wrap_socket(self.request, server_side=True) as self.link,
            self.link.makefile("rb") as self.file,
        ):
            self.server.protocols.append(self.link.selected_alpn_protocol())
            while (header := self._read(1)[0]) >> 4 != _DISCONNECT:
                self._dispatch(header, self._read(self._read_length()))

    def _dispatch(self, header, body):
        if header >> 4 == _CONNECT:
            self._connect(_split_string(body[10:])[0])
        elif header >> 4 == _PUBLISH:
            topic, rest = _split_string(body)
            self._require("iot:Publish", f"topic/{topic}")
            self._send(0x40, rest[:2])
            self._route(topic, json.loads(rest[2:]))
        elif header >> 4 == _SUBSCRIBE:
            rest, granted = body[2:], b""
            while rest:
                topic, rest = _split_string(rest)
                self._require("iot:Subscribe", f"topicfilter/{topic}")
                self.topics.add(topic)
                rest, granted = rest[1:], granted + b"\1"
            if len(self.topics) > MAX_SUBSCRIPTIONS:
                raise EOFError
            self._send(0x90, body[:2] + granted)
        elif header >> 4 == _UNSUBSCRIBE:
            self.topics.discard(_split_string(body[2:])[0])
            self._send(0xB0, body[:2])

    def _connect(self, name):
        broker, now, self.name = self.server, time.monotonic(), name
        if any(name == other and now - then < 1 for other, then in broker.connects):
            broker.refused += 1
            raise EOFError
        self._require("iot:Connect", f"client/{name}")
        broker.connects.append((name, now))
        broker.connected[name] = self.link
        self._send(0x20, b"\0\0")

    def _route(self, topic, message):
        replies = self.server.rules(topic, message)
        if operation := topic.partition(f"$aws/things/{self.name}/jobs/")[2]:
            reply = self.server.answer_job_request(self.name, operation, message)
            outcome = "rejected" if "code" in reply else "accepted"
            replies = [(f"{topic}/{outcome}", reply | {"clientToken": message["clientToken"]})]
        for where, reply in replies:
            if where in self.topics:
                self._require("iot:Receive", f"topic/{where}")
                self._send(
                    0x30, struct.pack(">H", len(where)) + (where + json.dumps(reply)).encode()
                )

    def _require(self, action, resource):
        """AWS ends the connection of a client that does what its policy does not allow."""
        policy = self.server.aws.read_policy(self.server.policy)
        document = json.loads(policy.replace("${iot:Connection.Thing.ThingName}", self.name))
        allowed = (p for s in document["Statement"] if s["Action"] == action for p in s["Resource"])
        if not any(fnmatchcase(f"{ARN}:{resource}", pattern) for pattern in allowed):
            raise EOFError

    def _read(self, count):
        if len(data := self.file.read(count)) < count:
            raise EOFError
        return data

    def _read_length(self):
        byte = self._read(1)[0]
        return byte % 128 + (128 * self._read_length() if byte > 127 else 0)

    def _send(self, header, body):
        encoded, length = bytes([header]), len(body)
        while length > 127:
            encoded, length = encoded + bytes([length % 128 + 128]), length // 128
        self.link.sendall(encoded + bytes([length]) + body)


def _split_string(data):
    end = 2 + struct.unpack(">H", data[:2])[0]
    return data[2:end].decode(), data[end:]
