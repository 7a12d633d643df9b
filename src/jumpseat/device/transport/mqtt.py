"""Messages over MQTT, through Mosquitto in front of our server or through AWS IoT Core.

Each exchange has a connection of its own. So none has to outlive a download, and after a reset the
device subscribes and asks again just as it did the first time.
"""

import json
import secrets
import ssl
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion

from jumpseat.device.folder import Device
from jumpseat.device.transport.base import ConnectionLost, retry
from jumpseat.protocol.enrolment import AUTHORITY_FILE, IDENTITY_FILE, parse_broker_url
from jumpseat.protocol.events import events_topic
from jumpseat.protocol.jobs import RequestRejected, encode_message, jobs_topic, status_topic
from jumpseat.protocol.stored import Json, lock_path

_TIMEOUT_SECONDS = 15


class MqttTransport:
    """A `Transport` through an MQTT broker, authenticated by the device's certificate."""

    def __init__(self, device: Device, url: str) -> None:
        self._url, self._name = url, device.enrolment.name
        self._is_aws, self._identity = device.enrolment.public_broker, device.folder / IDENTITY_FILE
        authority = None if self._is_aws else device.folder / AUTHORITY_FILE
        self._context = ssl.create_default_context(cafile=authority)
        self._context.load_cert_chain(self._identity)

    def request(self, operation: str, message: Json) -> Json:
        return retry(lambda: self._exchange(jobs_topic(self._name, operation), message))

    def send_status(self, status: Json) -> None:
        retry(lambda: self._publish(status_topic(self._name), status))

    def deliver(self, batch: Json) -> Json:
        if not self._is_aws:
            return self._exchange(events_topic(self._name), batch)
        self._publish(events_topic(self._name), batch)  # an IoT rule forwards it, with no reply
        return {}

    def _publish(self, topic: str, message: Json) -> None:
        with self._connect() as client:
            sent = client.publish(topic, encode_message(message), qos=1)
            self._wait(client, lambda: not sent.rc and sent.is_published())

    def _exchange(self, topic: str, message: Json) -> Json:
        """Publishes a request, and waits for the reply that carries its client token."""
        token = secrets.token_hex(8)
        subscribed: list[bool] = []
        replies: list[tuple[str, Json]] = []

        def receive(_: Client, __: object, received: MQTTMessage) -> None:
            with suppress(ValueError, LookupError, TypeError, RecursionError):
                if (reply := json.loads(received.payload))["clientToken"] == token:
                    replies.append((received.topic, reply))

        with self._connect() as client:
            client.on_message = receive
            client.on_subscribe = lambda *_: subscribed.append(True)
            client.subscribe([(f"{topic}/accepted", 1), (f"{topic}/rejected", 1)])
            self._wait(client, lambda: bool(subscribed))
            client.publish(topic, encode_message(message | {"clientToken": token}), qos=1)
            self._wait(client, lambda: bool(replies))
        answered_on, reply = replies[0]
        if answered_on.endswith("/rejected"):
            raise RequestRejected(reply)
        return reply

    @contextmanager
    def _connect(self) -> Iterator[Client]:
        client = Client(CallbackAPIVersion.VERSION2, self._name, reconnect_on_failure=False)
        client.tls_set_context(self._context)
        # A second connection under one name ends the first, so guide and updater take turns.
        with lock_path(self._identity):
            try:
                client.connect(*parse_broker_url(self._url))
                self._wait(client, client.is_connected)
                yield client
            except OSError as error:
                raise ConnectionLost(
                    f"No connection to {self._url}: {error}. Try again later."
                ) from error
            finally:
                client.disconnect()

    def _wait(self, client: Client, done: Callable[[], bool]) -> None:
        deadline = time.monotonic() + _TIMEOUT_SECONDS
        while not done():
            if client.loop(timeout=1):
                raise ConnectionLost(
                    f"{self._url} closed the connection. It may not accept this device."
                )
            if time.monotonic() > deadline:
                raise ConnectionLost(
                    f"No answer came through {self._url}. Is the fleet's server running?"
                )
