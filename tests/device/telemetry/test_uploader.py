"""Events on their way from a device, through a real server."""

import shutil
from contextlib import closing
from urllib.request import urlopen

import pytest
from support.events import event, queue, stored
from support.fleet import Reply, Rig, update, wait_for

from jumpseat.device.folder import Device
from jumpseat.device.telemetry.outbox import count_waiting
from jumpseat.device.telemetry.uploader import BackgroundUploader, make_transport, send_events

pytestmark = pytest.mark.slow


def send(device):
    send_events(device, make_transport(device))


def cut_off(proxy):
    proxy.meddle = lambda *_: None


def test_a_backlog_goes_in_batches_over_tls(tmp_path):
    with Rig(tmp_path, tls=True) as rig:
        car = rig.enroll()
        queue(car, *(event(n, answer="轮" * 2000 if n < 40 else "") for n in range(700)))
        update(car)
        assert (len(stored(rig.fleet)), count_waiting(car)) == (700, 0)


def test_a_lost_acknowledgement_and_a_restored_image_count_once(rig, car, proxy, tmp_path):
    queue(car, event(1), event(2))
    image = shutil.copytree(car.folder, tmp_path / "image")
    proxy.change("events", lambda _: None)
    update(car)
    assert count_waiting(car) == 2
    proxy.behave()
    for device in (car, Device(image)):
        update(device)
        assert count_waiting(device) == 0
    assert stored(rig.fleet) == ["run-1", "run-2"]


def test_the_metrics_count_what_arrives(rig, car):
    queue(car, event(1), event(2), event(3, page=-1))
    send(car)
    with urlopen(f"{rig.url}/metrics") as reply:
        lines = reply.read().decode().splitlines()
    for outcome, count in (("stored", 2.0), ("malformed", 1.0), ("duplicate", 0.0)):
        assert f'jumpseat_events_received_total{{outcome="{outcome}"}} {count}' in lines


def test_a_fleet_that_takes_no_events_still_updates_the_device(rig, car, proxy):
    queue(car, event(1))
    proxy.meddle = lambda path, _, forward: Reply(404, {}, b"") if "events" in path else forward()
    rig.ship("2")
    assert (update(car).status, count_waiting(car)) == ("SUCCEEDED", 1)


def test_an_event_that_is_too_large_is_dropped_and_holds_up_no_other(rig, car):
    queue(car, event(1), event(2, answer="x" * 140_000), event(3))
    send(car)
    assert (stored(rig.fleet), count_waiting(car)) == (["run-1", "run-3"], 0)


def test_batches_shrink_to_what_a_proxy_allows(rig, car, proxy):
    def small_only(path, headers, forward):
        return Reply(413, {}, b"") if int(headers["Content-Length"]) > 300 else forward()

    proxy.meddle = small_only
    queue(car, *map(event, range(5)))
    send(car)
    assert len(stored(rig.fleet)) == 5


def test_the_sender_catches_up_when_the_signal_returns(rig, car, proxy):
    cut_off(proxy)
    queue(car, event(1))
    with closing(BackgroundUploader(car)) as sender:
        wait_for(lambda: proxy.paths, "a first try")
        proxy.behave()
        wait_for(lambda: stored(rig.fleet), "the event")
        queue(car, event(2))
        sender.wake()
        wait_for(lambda: len(stored(rig.fleet)) == 2, "the next event")
