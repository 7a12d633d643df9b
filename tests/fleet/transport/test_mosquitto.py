"""Jobs and events through a real Mosquitto with mutual TLS."""

import json
import ssl
from contextlib import ExitStack, closing, suppress

import pytest
from paho.mqtt.client import CallbackAPIVersion, Client
from support.events import event, queue, stored
from support.fleet import Rig, answer_of, update, wait_for
from support.services import free_ports, mosquitto

from jumpseat.device.telemetry.outbox import count_waiting
from jumpseat.device.telemetry.uploader import make_transport
from jumpseat.device.transport import mqtt
from jumpseat.device.transport.base import ConnectionLost
from jumpseat.device.transport.https import HttpsTransport
from jumpseat.errors import JumpseatError
from jumpseat.fleet.auth import credentials
from jumpseat.fleet.transport.mosquitto import write_configuration
from jumpseat.protocol.jobs import RequestRejected

pytestmark = pytest.mark.slow


@pytest.fixture
def rig(tmp_path):
    (port,) = free_ports(1)
    url = f"mqtts://127.0.0.1:{port}"
    with Rig(tmp_path, broker=url) as rig, ExitStack() as broker:
        configuration = write_configuration(rig.fleet, url)

        def restart():
            broker.close()
            broker.enter_context(mosquitto(configuration, port))

        restart()
        rig.port, rig.restart_broker = port, restart
        yield rig


def await_bridge(device):
    def answers():
        with pytest.MonkeyPatch.context() as patch, suppress(ConnectionLost):
            patch.setattr(mqtt, "_TIMEOUT_SECONDS", 1)
            with closing(make_transport(device)) as transport:
                return transport.request("get", {})

    wait_for(answers, "the server to reach the broker")


def test_jobs_go_through_the_broker_and_survive_its_reset(rig, proxy):
    car = rig.enroll(url=proxy.url)
    await_bridge(car)
    first = rig.ship("1")
    assert update(car).status == "SUCCEEDED"

    def reset(*_):
        rig.restart_broker()
        await_bridge(probe)  # the updater holds the car's own connection
        credentials.revoke(rig.fleet, "probe", "ann")

    probe = rig.enroll("probe")
    second = rig.ship("2")
    assert update(car, health=reset).status == "SUCCEEDED"
    third = rig.ship("3", "bad")
    assert update(car).status == "FAILED"
    states = [rig.view("rollout", number)["state"] for number in (first, second, third)]
    assert states == ["finished", "finished", "halted"]
    wait_for(lambda: rig.view("device", "car")["version"] == "2", "the status")
    assert not [path for path in proxy.paths if "things" in path]


def test_the_broker_keeps_devices_apart(rig):
    car, other = rig.enroll(), rig.enroll("other")
    await_bridge(car)
    number, heard = rig.ship("1"), []
    context = ssl.create_default_context(cafile=car.folder / "authority.pem")
    context.load_cert_chain(car.folder / "identity.pem")
    client = Client(CallbackAPIVersion.VERSION2, "fleet.server")
    client.tls_set_context(context)
    client.on_message = lambda _, __, message: heard.append(message.topic)
    client.connect("127.0.0.1", rig.port)
    client.subscribe("$aws/things/#")
    failed = json.dumps({"status": "FAILED"})
    client.publish(f"$aws/things/other/jobs/rollout-{number}/update", failed, qos=1)

    def ask_as_itself(times):
        client.publish("$aws/things/car/jobs/get", "{}", qos=1)
        wait_for(lambda: client.loop(0.05) or len(heard) >= times, "an answer")

    ask_as_itself(1)
    assert update(other).status == "SUCCEEDED"
    ask_as_itself(2)
    client.disconnect()
    assert heard == ["$aws/things/car/jobs/get/accepted"] * 2


def test_a_revoked_certificate_is_ignored_at_once_and_refused_after_a_restart(rig, monkeypatch):
    car, other = rig.enroll(), rig.enroll("other")
    await_bridge(car)
    rig.ship("1")
    credentials.revoke(rig.fleet, "car", "ann")
    with monkeypatch.context() as patch, pytest.raises(JumpseatError, match="No answer"):
        patch.setattr(mqtt, "_TIMEOUT_SECONDS", 0.5)
        update(car)
    rig.restart_broker()
    with pytest.raises(JumpseatError, match=r"closed the connection|No connection"):
        update(car)
    await_bridge(other)
    update(other)
    assert answer_of(other) == "1"


def test_events_go_through_the_broker_and_count_once_beside_https(rig, proxy):
    car = rig.enroll(url=proxy.url)
    await_bridge(car)
    queue(car, event(1), event(2))
    update(car)
    assert (stored(rig.fleet), count_waiting(car), proxy.paths) == (["run-1", "run-2"], 0, [])
    assert HttpsTransport(car).deliver({"events": [event(2)]})["duplicate"] == 1
    with closing(make_transport(car)) as link, pytest.raises(RequestRejected, match="InvalidReq"):
        link.deliver({"events": "none"})
