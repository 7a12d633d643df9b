"""The MQTT bridge for jobs and events, and the configuration files for a Mosquitto broker.

The broker takes a client's name from its certificate, and lets it use only that name's topics. So a
message's topic proves who sent it.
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
from jumpseat.fleet.events.ingest_queue import IngestQueue
from jumpseat.fleet.folder import Fleet
from jumpseat.fleet.rollouts.tracking import is_enrolled
from jumpseat.fleet.storage.tables import audit_log
from jumpseat.fleet.transport.jobs_api import JobsApi
from jumpseat.protocol.enrolment import is_loopback, parse_broker_url
from jumpseat.protocol.events import events_topic
from jumpseat.protocol.jobs import (
    MAX_MESSAGE_BYTES,
    START_NEXT,
    RequestRejected,
    jobs_topic,
    status_topic,
)
from jumpseat.protocol.stored import Json, write_private

_SERVER_USER = "fleet.server"  # no device's name has a full stop
_OPERATIONS = (START_NEXT, "get", "+/get", "+/update")
_log = logging.getLogger(__name__)


def write_configuration(fleet: Fleet, url: str) -> Path:
    """Writes the broker's certificates and ACL, and its mosquitto.conf, whose path it returns."""
    host, port = parse_broker_url(url)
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
    write_private(folder / "identity.pem", fleet.authority.issue(host, for_server=True)[0])
    write_private(folder / "acl", _build_acl())
    write_private(folder / "mosquitto.conf", "\n".join([*lines, ""]).encode())
    write_revocations(fleet)
    return folder / "mosquitto.conf"


def _build_acl() -> bytes:
    rules = [f"user {_SERVER_USER}", f"topic readwrite {jobs_topic('+', '#')}"]
    rules += [f"topic readwrite {events_topic('+')}/#"]
    rules += [f"topic read {status_topic('+')}", f"pattern write {status_topic('%u')}"]
    for topic in _list_request_topics("%u"):
        rules += [f"pattern write {topic}", f"pattern read {topic}/+"]
    return "\n".join([*rules, ""]).encode()


def _list_request_topics(thing: str) -> list[str]:
    """The topics whose messages get a reply, on the subtopic `accepted` or `rejected`."""
    return [events_topic(thing), *(jobs_topic(thing, operation) for operation in _OPERATIONS)]


def write_revocations(fleet: Fleet) -> None:
    """Rewrites the broker's certificate revocation list from the audit log."""
    with fleet.lock(), fleet.database.reading() as db:
        revoked = db.scalars(select(audit_log.c.details).where(audit_log.c.action == "revoke"))
        serials = sorted({details["certificate"] for details in revoked} - {None})
        write_private(fleet.folder / "broker" / "revoked.pem", fleet.authority.build_crl(serials))


@contextmanager
def run_bridge(
    fleet: Fleet, jobs_api: JobsApi, ingest_queue: IngestQueue, url: str
) -> Iterator[None]:
    """Answers devices through the broker, on a background thread, until the block ends."""
    rules = fleet.folder / "broker" / "acl"
    if rules.is_file() and events_topic("%u") not in rules.read_text():
        _log.warning(
            "%s lets no events through. Run `jumpseat fleet configure --broker %s` again, and "
            "restart Mosquitto.",
            rules,
            url,
        )
    identity = fleet.keys / "bridge.pem"
    write_private(identity, fleet.authority.issue(_SERVER_USER)[0])
    context = ssl.create_default_context(cadata=fleet.authority.certificate.decode())
    context.load_cert_chain(identity)
    topics = [status_topic("+"), *_list_request_topics("+")]

    def subscribe(client: Client, *_: object) -> None:
        client.subscribe([(topic, 1) for topic in topics])

    def receive(client: Client, _: object, message: MQTTMessage) -> None:
        try:
            _handle_message(fleet, jobs_api, ingest_queue, client, message)
        except (JumpseatError, RequestRejected) as error:
            _log.warning("%r: %s", message.topic, error)

    client = Client(CallbackAPIVersion.VERSION2, _SERVER_USER)
    client.tls_set_context(context)
    client.reconnect_delay_set(1, 10)
    client.enable_logger(_log)
    client.suppress_exceptions = True  # they are logged, and other devices still get answers
    client.on_connect = subscribe
    client.on_connect_fail = lambda *_: _log.warning("No connection to %s. Trying again.", url)
    client.on_message = receive
    client.connect_async(*parse_broker_url(url))
    client.loop_start()
    try:
        yield
    finally:
        client.disconnect()
        client.loop_stop()


def _handle_message(
    fleet: Fleet, jobs_api: JobsApi, ingest_queue: IngestQueue, client: Client, message: MQTTMessage
) -> None:
    topic, payload = message.topic, bytes(message.payload)
    device = topic.removeprefix("$aws/").split("/")[1]
    with fleet.database.reading() as db:
        if not is_enrolled(db, device):  # the broker may not have read the revocations yet
            raise JumpseatError("This device is not enrolled.")

    def respond(get_reply: Callable[[], Json]) -> None:
        try:
            suffix, reply = "accepted", get_reply()
        except RequestRejected as error:
            suffix, reply = "rejected", error.reply
        client.publish(f"{topic}/{suffix}", json.dumps(reply), qos=1)

    if topic == status_topic(device):
        jobs_api.handle_status(device, payload)
    elif topic == events_topic(device):
        ingest_queue.submit(device, payload).add_done_callback(
            lambda stored: respond(stored.result)
        )
    else:
        respond(
            lambda: jobs_api.handle_job(device, topic.removeprefix(jobs_topic(device, "")), payload)
        )
