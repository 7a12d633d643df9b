"""A device that reaches its fleet through AWS IoT Core, under that broker's limits."""

import socket
from contextlib import closing
from dataclasses import replace

import pytest
from support.events import event, queue, stored
from support.fleet import answer_of, update, wait_for

from jumpseat.device.telemetry import privacy
from jumpseat.device.telemetry.outbox import count_waiting
from jumpseat.device.telemetry.uploader import make_transport, send_events
from jumpseat.device.transport import aws as aws_transport
from jumpseat.device.transport import base, mqtt
from jumpseat.device.transport.base import ConnectionLost
from jumpseat.fleet.transport.aws_iot import AwsIot
from jumpseat.protocol.events import events_topic, receipts_topic

pytestmark = pytest.mark.slow


@pytest.fixture
def rig(aws_rig):
    aws_rig.sync = AwsIot(aws_rig.fleet).sync
    return aws_rig


@pytest.fixture
def car(rig, proxy):
    return rig.enroll(url=proxy.url)


def ship(rig, version):
    number = rig.ship(version)
    rig.sync()
    return number


def deploy_stack(broker, receipts=True):
    """Returns the list of batches that the rule has forwarded."""

    def rules(topic, message):
        if topic != events_topic("car"):
            return []
        forwarded.append(message)
        return [(receipts_topic("car"), {"clientToken": message.get("clientToken")})] * receipts

    forwarded, broker.rules = [], rules
    return forwarded


def test_each_pass_has_one_connection_and_none_comes_too_soon(rig, broker, car):
    deploy_stack(broker)
    for version in "123":
        ship(rig, version)
        queue(car, event(int(version)))
        assert update(car).status == "SUCCEEDED"
    update(car)
    assert (len(broker.connects), broker.refused, broker.protocols) == (4, 0, [None] * 4)


def test_a_connection_that_breaks_during_the_download_is_made_again(rig, broker, car):
    def cut(*_):
        socket.socket.shutdown(broker.connected["car"], socket.SHUT_RDWR)

    ship(rig, "1")
    assert update(car, health=cut).status == "SUCCEEDED"
    assert (len(broker.connects), broker.refused) == (2, 0)


def test_a_devices_programs_take_turns(broker, car, monkeypatch):
    with closing(make_transport(car)) as first, closing(make_transport(car)) as second:
        first.request("get", {})
        with monkeypatch.context() as patch, pytest.raises(ConnectionLost, match="Another program"):
            patch.setattr(mqtt, "_TIMEOUT_SECONDS", 0.1)
            second.request("get", {})
        first.close()
        second.request("get", {})
    assert (len(broker.connects), broker.refused) == (2, 0)


def test_many_reports_keep_within_the_limit_on_subscriptions(broker, car):
    with car.edit_state() as state:
        state.reports = {f"jumpseat-{number}": ["FAILED", "-"] for number in range(30)}
    update(car)
    assert (car.state().reports, len(broker.connects)) == ({}, 1)


def test_port_443_names_its_protocol(broker, car, monkeypatch):
    connect = socket.create_connection
    monkeypatch.setattr(
        socket, "create_connection", lambda _, **options: connect(broker.server_address, **options)
    )
    car.enrolment = replace(car.enrolment, broker="mqtts://127.0.0.1:443")
    with closing(make_transport(car)) as transport:
        transport.request("get", {})
    assert broker.protocols == ["x-amzn-mqtt-ca"]


def test_the_jobs_of_other_programs_are_left_alone(aws, rig, car):
    aws.add_job("firmware", {"operation": "flash"}, ["car"])
    aws.add_job("reboot", {}, ["car"])
    aws.list_open()[0].report("IN_PROGRESS")
    ship(rig, "1")
    assert update(car).status == "SUCCEEDED"
    assert [one.status for one in aws.list_open()] == ["IN_PROGRESS", "QUEUED"]


def test_the_latest_rollout_wins_while_aws_is_still_canceling(aws, rig, car):
    aws.cancel_seconds = 1000
    ship(rig, "1")
    aws.list_open()[0].report("IN_PROGRESS")
    ship(rig, "2")
    update(car)
    assert answer_of(car) == "2"


@pytest.mark.parametrize("code", [None, "RequestThrottled"])
def test_a_halted_release_is_not_installed(rig, broker, car, monkeypatch, code):
    def halt(*_):
        rig.control("pause")
        rig.sync()
        broker.reject = lambda _: code

    monkeypatch.setattr(base, "_FIRST_BUSY_SECONDS", 0)
    ship(rig, "1")
    update(car, health=halt)
    assert car.state().active is None


def test_a_failure_at_the_next_start_halts_the_rollout(rig, car):
    for version in "12":
        number = ship(rig, version)
        update(car)
        rig.sync()
    car.roll_back(car.state().active, "it crashed")
    update(car)
    rig.sync()
    assert (rig.view("rollout", number)["state"], rig.view("device", "car")["version"]) == (
        "halted",
        "1",
    )


def send(device):
    with closing(make_transport(device)) as transport:
        send_events(device, transport)


def test_with_the_stack_events_go_through_aws_alone_and_a_wipe_both_ways(broker, car, proxy):
    forwarded = deploy_stack(broker)
    queue(car, event(1))
    send(car)
    assert (len(forwarded[0]["events"]), count_waiting(car), proxy.paths) == (1, 0, [])
    privacy.wipe(car)
    send(car)
    assert (forwarded[1]["era"], proxy.paths) == (car.state().era, ["/v1/things/car/events"])


@pytest.mark.parametrize("lacking", ["stack", "receipt rule", "policy"])
def test_without_a_receipt_events_go_to_the_server_or_wait(
    aws, rig, broker, car, proxy, monkeypatch, lacking
):
    monkeypatch.setattr(aws_transport, "_RECEIPT_SECONDS", 0.1)
    forwarded = [] if lacking == "stack" else deploy_stack(broker, receipts=lacking == "policy")
    if lacking == "policy":
        aws.narrow_policy("cars", "/events/accepted")
    queue(car, event(1))
    proxy.meddle = lambda *_: None
    with pytest.raises(ConnectionLost):
        send(car)
    assert count_waiting(car) == 1
    proxy.behave()
    send(car)
    assert (stored(rig.fleet), count_waiting(car)) == (["run-1"], 0)
    wait_for(lambda: len(forwarded) == (0 if lacking == "stack" else 2), "the rule")
