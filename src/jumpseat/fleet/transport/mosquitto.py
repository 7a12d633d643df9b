"""Jobs and events through Mosquitto, and that broker's own files.

The broker takes a client's name from its certificate, and lets it use that name's topics alone.
So a message's topic proves who sent it.
"""

import getpass
import json
import logging
import ssl
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion
from sqlalchemy import select

from jumpseat.errors import JumpseatError
from jumpseat.fleet.events.intake import Intake
from jumpseat.fleet.folder import Fleet
from jumpseat.fleet.rollouts.tracking import is_enrolled
from jumpseat.fleet.storage.tables import records
from jumpseat.fleet.transport.jobs_api import Desk
from jumpseat.protocol.enrolment import broker_address, is_loopback
from jumpseat.protocol.events import events_topic
from jumpseat.protocol.jobs import (
    MAX_MESSAGE_BYTES,
    START_NEXT,
    Rejected,
    jobs_topic,
    status_topic,
)
from jumpseat.protocol.stored import Json, write_private

_SERVER = "fleet.server"  # no device's name has a full stop
_OPERATIONS = (START_NEXT, "get", "+/get", "+/update")
_log = logging.getLogger(__name__)


def write_configuration(fleet: Fleet, url: str) -> Path:
    host, port = broker_address(url)
    folder = fleet.folder / "broker"
    lines = [
        f"user {getpass.getuser()}",
        f"max_packet_size {MAX_MESSAGE_BYTES + 1024}",
        f"acl_file {folder / 'acl'}",
        "retain_available false",
        "set_tcp_nodelay true",
        f"listener {port} {host if is_loopback(host) else ''}",
        f"cafile {folder / 'authority.pem'}",
        f"certfile {folder / 'identity.pem'}",
        f"keyfile {folder / 'identity.pem'}",
        f"crlfile {folder / 'revoked.pem'}",
        "require_certificate true",
        "use_identity_as_username true",
        "use_username_as_clientid true",
    ]
    write_private(folder / "authority.pem", fleet.authority.certificate)
    write_private(folder / "identity.pem", fleet.authority.issue(host, serves=True)[0])
    write_private(folder / "acl", _access_rules())
    write_private(folder / "mosquitto.conf", "\n".join([*lines, ""]).encode())
    write_revocations(fleet)
    return folder / "mosquitto.conf"


def _access_rules() -> bytes:
    rules = [f"user {_SERVER}", f"topic readwrite {jobs_topic('+', '#')}"]
    rules += [f"topic readwrite {events_topic('+')}/#"]
    rules += [f"topic read {status_topic('+')}", f"pattern write {status_topic('%u')}"]
    for topic in _requests("%u"):
        rules += [f"pattern write {topic}", f"pattern read {topic}/+"]
    return "\n".join([*rules, ""]).encode()


def _requests(thing: str) -> list[str]:
    """The topics that are answered on `accepted` or `rejected`."""
    return [events_topic(thing), *(jobs_topic(thing, operation) for operation in _OPERATIONS)]


def write_revocations(fleet: Fleet) -> None:
    with fleet.lock(), fleet.database.reading() as db:
        revoked = db.scalars(select(records.c.details).where(records.c.action == "revoke"))
        serials = sorted({details["certificate"] for details in revoked} - {None})
        write_private(fleet.folder / "broker" / "revoked.pem", fleet.authority.revocations(serials))


@contextmanager
def bridged(fleet: Fleet, desk: Desk, intake: Intake, url: str) -> Iterator[None]:
    rules = fleet.folder / "broker" / "acl"
    if rules.is_file() and events_topic("%u") not in rules.read_text():
        _log.warning(
            "%s lets no events through. Run `jumpseat fleet configure --broker %s` again, and "
            "restart Mosquitto.",
            rules,
            url,
        )
    identity = fleet.keys / "bridge.pem"
    write_private(identity, fleet.authority.issue(_SERVER)[0])
    context = ssl.create_default_context(cadata=fleet.authority.certificate.decode())
    context.load_cert_chain(identity)
    topics = [status_topic("+"), *_requests("+")]

    def subscribe(client: Client, *_: object) -> None:
        client.subscribe([(topic, 1) for topic in topics])

    def receive(client: Client, _: object, message: MQTTMessage) -> None:
        try:
            _answer(fleet, desk, intake, client, message)
        except (JumpseatError, Rejected) as error:
            _log.warning("%r: %s", message.topic, error)

    client = Client(CallbackAPIVersion.VERSION2, _SERVER)
    client.tls_set_context(context)
    client.reconnect_delay_set(1, 10)
    client.enable_logger(_log)
    client.suppress_exceptions = True  # they are logged, and other devices still get answers
    client.on_connect = subscribe
    client.on_connect_fail = lambda *_: _log.warning("No connection to %s. Trying again.", url)
    client.on_message = receive
    client.connect_async(*broker_address(url))
    client.loop_start()
    try:
        yield
    finally:
        client.disconnect()
        client.loop_stop()


def _answer(fleet: Fleet, desk: Desk, intake: Intake, client: Client, message: MQTTMessage) -> None:
    topic, payload = message.topic, bytes(message.payload)
    device = topic.removeprefix("$aws/").split("/")[1]
    with fleet.database.reading() as db:
        if not is_enrolled(db, device):  # the broker may not have read the revocations yet
            raise JumpseatError("This device is not enrolled.")

    def respond(outcome: Callable[[], Json]) -> None:
        try:
            verdict, reply = "accepted", outcome()
        except Rejected as error:
            verdict, reply = "rejected", error.reply
        client.publish(f"{topic}/{verdict}", json.dumps(reply), qos=1)

    if topic == status_topic(device):
        desk.status(device, payload)
    elif topic == events_topic(device):
        intake.take(device, payload).add_done_callback(lambda stored: respond(stored.result))
    else:
        respond(lambda: desk.job(device, topic.removeprefix(jobs_topic(device, "")), payload))
