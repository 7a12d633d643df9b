"""Messages over MQTT, within the limits of AWS IoT Core, which suit any broker.

One connection serves a whole pass. A client id may have only one, and may connect only once a
second, so a device's programs take turns.
"""

import fcntl
import json
import os
import secrets
import ssl
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion

from jumpseat.device import watchdog
from jumpseat.device.folder import Device
from jumpseat.device.transport.base import ConnectionLost, ConnectionStalled, retry
from jumpseat.protocol.enrolment import AUTHORITY_FILE, IDENTITY_FILE, parse_broker_url
from jumpseat.protocol.events import events_topic
from jumpseat.protocol.jobs import RequestRejected, encode_message, jobs_topic, status_topic
from jumpseat.protocol.stored import Json, lock_path

_TIMEOUT_SECONDS = 15
_SECONDS_BETWEEN_CONNECTS = 1.1
_KEEP_ALIVE_SECONDS = 1200  # AWS's longest. No thread pings during a download
_MAX_SUBSCRIPTIONS = 50


class MqttTransport:
    """A `Transport` through an MQTT broker, authenticated by the device's certificate.

    It connects at the first message, and again after a break. Close it, so that the device's other
    programs can connect.
    """

    def __init__(self, device: Device, url: str) -> None:
        self._url, self._name = url, device.enrolment.name
        self._identity = device.folder / IDENTITY_FILE
        authority = None if device.enrolment.public_broker else device.folder / AUTHORITY_FILE
        self._context = ssl.create_default_context(cafile=authority)
        self._context.load_cert_chain(self._identity)
        self._client: Client | None = None
        self._connection = ExitStack()
        self._subscribed: set[str] = set()

    def request(self, operation: str, message: Json) -> Json:
        topic = jobs_topic(self._name, operation)
        return retry(lambda: self._exchange(topic, message))

    def send_status(self, status: Json) -> None:
        retry(lambda: self._publish(status_topic(self._name), status))

    def deliver(self, batch: Json) -> Json:
        return self._exchange(events_topic(self._name), batch)

    def close(self) -> None:
        self._disconnect()

    def _publish(self, topic: str, message: Json) -> None:
        with self._connected() as client:
            sent = client.publish(topic, encode_message(message), qos=1)
            self._wait(client, lambda: not sent.rc and sent.is_published())

    def _exchange(self, topic: str, message: Json) -> Json:
        """Publishes a request, and waits for the reply that carries its client token."""
        with self._connected() as client:
            replies = self._send_request(client, topic, message, ("accepted", "rejected"))
            self._wait(client, lambda: bool(replies))
        answered_on, reply = replies[0]
        if answered_on.endswith("/rejected"):
            raise RequestRejected(reply)
        return reply

    def _send_request(
        self, client: Client, topic: str, message: Json, outcomes: tuple[str, ...]
    ) -> list[tuple[str, Json]]:
        """Returns a list that gains the reply, from one of the subtopics `outcomes`, while the
        client's loop runs."""
        token = secrets.token_hex(8)
        replies: list[tuple[str, Json]] = []

        def receive(_: Client, __: object, received: MQTTMessage) -> None:
            with suppress(ValueError, LookupError, TypeError, RecursionError):
                if (reply := json.loads(received.payload))["clientToken"] == token:
                    replies.append((received.topic, reply))

        client.on_message = receive
        self._subscribe(client, {f"{topic}/{outcome}" for outcome in outcomes})
        client.publish(topic, encode_message(message | {"clientToken": token}), qos=1)
        return replies

    def _subscribe(self, client: Client, topics: set[str]) -> None:
        acknowledged: list[bool] = []
        client.on_subscribe = client.on_unsubscribe = lambda *_: acknowledged.append(True)
        while len(self._subscribed | topics) > _MAX_SUBSCRIPTIONS:
            client.unsubscribe(self._subscribed.pop())
            self._wait(client, lambda: bool(acknowledged))
            acknowledged.clear()
        if new := topics - self._subscribed:
            client.subscribe([(topic, 1) for topic in sorted(new)])
            self._wait(client, lambda: bool(acknowledged))
            self._subscribed |= new

    @contextmanager
    def _connected(self) -> Iterator[Client]:
        """Yields the connection, and drops it if it fails."""
        try:
            if self._client and self._client.loop(timeout=0):  # it broke while it lay idle
                self._disconnect()
            yield self._client or self._connect()
        except ConnectionLost:
            self._disconnect()
            raise
        except OSError as error:
            self._disconnect()
            raise ConnectionLost(
                f"No connection to {self._url}: {error}. Try again later."
            ) from error

    def _connect(self) -> Client:
        self._take_turn()
        # The identity's modification time tells all of the device's programs of the last CONNECT.
        since = time.time() - self._identity.stat().st_mtime
        time.sleep(max(0, _SECONDS_BETWEEN_CONNECTS - max(since, 0)))
        client = Client(CallbackAPIVersion.VERSION2, self._name, reconnect_on_failure=False)
        client.tls_set_context(self._context)
        self._connection.callback(client.disconnect)
        watchdog.allow_seconds(_TIMEOUT_SECONDS)
        client.connect(*parse_broker_url(self._url), _KEEP_ALIVE_SECONDS)
        try:
            self._wait(client, client.is_connected)
        finally:
            with suppress(OSError):
                os.utime(self._identity)
        self._client = client
        return client

    def _take_turn(self) -> None:
        deadline = time.monotonic() + _TIMEOUT_SECONDS
        while True:
            with suppress(BlockingIOError):
                lock = lock_path(self._identity, fcntl.LOCK_EX | fcntl.LOCK_NB)
                return self._connection.enter_context(lock)
            if time.monotonic() > deadline:
                raise ConnectionStalled("Another program holds this device's connection.")
            time.sleep(0.05)

    def _disconnect(self) -> None:
        self._client, self._subscribed = None, set()
        self._connection.close()

    def _wait(self, client: Client, done: Callable[[], bool]) -> None:
        if not self._poll(client, done, _TIMEOUT_SECONDS):
            raise ConnectionLost(
                f"No answer came through {self._url}. Is the fleet's server running?"
            )

    def _poll(self, client: Client, done: Callable[[], bool], seconds: float) -> bool:
        """Runs the client's loop until `done`, and returns whether that came in time."""
        watchdog.allow_seconds(seconds)
        deadline = time.monotonic() + seconds
        while not done() and (left := deadline - time.monotonic()) > 0:
            if client.loop(timeout=min(left, 1)):
                raise ConnectionLost(
                    f"{self._url} closed the connection. It may not accept this device."
                )
        return done()
