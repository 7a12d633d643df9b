"""Messages through AWS IoT Core.

AWS acknowledges a message even if nothing reads its topic. So what the fleet must learn also goes
straight to its server, which a device reaches anyway for its files.
"""

import logging
from contextlib import suppress

from jumpseat.device.folder import Device
from jumpseat.device.transport.base import ConnectionLost
from jumpseat.device.transport.https import HttpsTransport
from jumpseat.device.transport.mqtt import MqttTransport
from jumpseat.errors import JumpseatError
from jumpseat.protocol.enrolment import parse_broker_url
from jumpseat.protocol.events import events_topic
from jumpseat.protocol.stored import Json

_ALPN_PORT, _ALPN_NAME = 443, "x-amzn-mqtt-ca"
_RECEIPT_SECONDS = 3
_log = logging.getLogger(__name__)


class AwsTransport(MqttTransport):
    """A `Transport` through AWS IoT Core, with the fleet's server for what AWS may not pass on."""

    def __init__(self, device: Device, url: str) -> None:
        super().__init__(device, url)
        if parse_broker_url(url)[1] == _ALPN_PORT:
            self._context.set_alpn_protocols([_ALPN_NAME])
        self._server = HttpsTransport(device)
        self._expects_receipts = True

    def send_status(self, status: Json) -> None:
        """The server needs it to halt a rollout whose release fails after its job has ended."""
        try:
            self._server.send_status(status)
        except JumpseatError as error:  # AWS's jobs do not depend on it
            _log.warning("The fleet's server will be told on the next pass. %s", error)
        super().send_status(status)

    def deliver(self, batch: Json) -> Json:
        """Publishes the batch. It counts as stored only with the receipt of the fleet's IoT rule,
        or else the server's. A wipe, which has no events, needs the server's."""
        topic = events_topic(self._name)
        with suppress(ConnectionLost):
            if not self._expects_receipts:
                self._publish(topic, batch)
            elif self._publish_for_receipt(topic, batch) and batch["events"]:
                return {}
        return self._server.deliver(batch)

    def close(self) -> None:
        super().close()
        self._server.close()
        self._expects_receipts = True

    def _publish_for_receipt(self, topic: str, batch: Json) -> bool:
        self._expects_receipts = False
        try:
            with self._connected() as client:
                replies = self._send_request(client, topic, batch, ("accepted",))
                self._expects_receipts = self._poll(client, lambda: bool(replies), _RECEIPT_SECONDS)
        except ConnectionLost:  # AWS may end a connection whose policy lacks the subscription
            self._publish(topic, batch)
        return self._expects_receipts
