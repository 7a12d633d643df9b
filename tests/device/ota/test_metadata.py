"""The device's trusted TUF metadata: when it expires, and how it is stored."""

import os
import shutil
import time

import pytest
from support.fleet import healthy_unless_bad, update
from tuf.api.exceptions import DownloadHTTPError
from tuf.api.metadata import Metadata
from tuf.ngclient import FetcherInterface, Updater

from jumpseat.device.ota import updater
from jumpseat.device.ota.metadata import verify_release
from jumpseat.device.transport.base import UsbSource
from jumpseat.device.transport.https import HttpsTransport
from jumpseat.errors import JumpseatError
from jumpseat.fleet.releases import publishing, usb_export

pytestmark = pytest.mark.slow

DAY = 24 * 3600
ONLINE_ROLES = {"timestamp.json", "snapshot.json", "targets.json"}


def verify(car, version, stick=None):
    return verify_release(car, UsbSource(stick) if stick else HttpsTransport(car), version, None)


def export(rig, version):
    usb_export.export(rig.fleet, version, rig.folder / f"stick-{version}", "ann")
    return rig.folder / f"stick-{version}"


def stat_trust(car):
    """Each trusted file's inode and time of change, by its name."""
    trust = car.folder / "trust"
    stats = {path: path.lstat() for path in trust.rglob("*") if not path.is_dir()}
    return {str(p.relative_to(trust)): (s.st_ino, s.st_mtime_ns) for p, s in stats.items()}


def set_floor(car, seconds):
    with car.edit_state() as state:
        state.time_floor = seconds


def read_expiry(car):
    return Metadata.from_file(car.folder / "trust/timestamp.json").signed.expires.timestamp()


def test_metadata_expires_at_the_floor_though_the_clock_is_behind(car):
    set_floor(car, read_expiry(car) - 1)
    verify(car, "1")
    set_floor(car, read_expiry(car))
    with pytest.raises(JumpseatError, match=r"out of date \(timestamp\.json is expired"):
        verify(car, "1")


def test_the_root_expires_at_the_floor_too(rig, car, monkeypatch):
    later = time.time() + 4000 * DAY
    with monkeypatch.context() as patch:
        patch.setattr(time, "time", lambda: later)
        rig.ship("2")
    set_floor(car, later)
    with pytest.raises(JumpseatError, match=r"out of date \(root\.json is expired"):
        verify(car, "2")


def test_expired_metadata_is_not_stored(rig, car):
    rig.ship("2")
    set_floor(car, time.time() + 31 * DAY)
    before = stat_trust(car), car.state()
    with pytest.raises(JumpseatError, match="out of date"):
        verify(car, "2")
    assert (stat_trust(car), car.state()) == before


@pytest.mark.parametrize(("clock_days", "floor_days"), [(-100, 5), (8, 8)])
def test_the_floor_rises_to_the_later_of_the_clock_and_the_signature(
    rig, car, monkeypatch, clock_days, floor_days
):
    start = int(time.time())
    monkeypatch.setattr(time, "time", lambda: start + 5 * DAY)
    rig.publish("2")
    stick = export(rig, "2")
    monkeypatch.setattr(time, "time", lambda: start + clock_days * DAY)
    verify(car, "2", stick)
    assert car.state().time_floor == start + floor_days * DAY


def test_only_files_that_changed_are_written_and_each_is_synced(rig, car, monkeypatch):
    before = stat_trust(car)
    verify(car, "1")
    assert stat_trust(car) == before
    rig.ship("2")
    synced, fsync = [], os.fsync
    monkeypatch.setattr(
        os, "fsync", lambda file: synced.append(os.fstat(file).st_ino) or fsync(file)
    )
    verify(car, "2")
    changed = dict(stat_trust(car).items() - before.items())
    assert changed.keys() == ONLINE_ROLES
    for inode, _ in changed.values():
        assert synced[synced.index(inode) + 1] == (car.folder / "trust").stat().st_ino


def test_a_new_root_is_kept_though_the_pass_then_fails(rig, car, proxy):
    publishing.rotate_keys(rig.fleet, None, None, "ann")
    proxy.change("timestamp", lambda _: None)
    with pytest.raises(JumpseatError, match="No connection"):
        verify(car, "1")
    assert "root_history/2.root.json" in stat_trust(car)


def test_what_a_power_cut_left_half_written_is_removed_unread(rig, car):
    names = set(car.folder.rglob("*"))
    scratch = shutil.copytree(car.folder / "trust", car.folder / "trust-scratch")
    for path in (scratch / "timestamp.json", car.folder / "trust/.timestamp.json.0.partial"):
        path.write_text("{")
    verify(car, "1")
    assert set(car.folder.rglob("*")) == names


def test_a_damaged_trusted_file_is_fetched_again(car):
    for name in ONLINE_ROLES:
        path = car.folder / "trust" / name
        whole = path.read_bytes()
        path.write_bytes(whole[:20])
        verify(car, "1")
        assert path.read_bytes() == whole


def test_the_devices_newer_metadata_decides_for_an_old_stick_until_it_expires(
    rig, car, monkeypatch
):
    start = time.time()
    rig.publish("2")
    stick = export(rig, "2")
    monkeypatch.setattr(time, "time", lambda: start + 20 * DAY)
    rig.ship("3")
    newest, before = verify(car, "3"), stat_trust(car)
    monkeypatch.setattr(time, "time", lambda: start + 40 * DAY)
    assert verify(car, "3", stick) == newest
    assert updater.update_from_usb(car, stick, healthy_unless_bad).status == "SUCCEEDED"
    assert stat_trust(car) == before
    monkeypatch.setattr(time, "time", lambda: start + 51 * DAY)
    with pytest.raises(JumpseatError, match="out of date"):
        verify(car, "2", stick)


def test_a_stick_with_a_root_out_of_order_is_refused(rig, car):
    stick = export(rig, "1")
    shutil.copy(stick / "metadata/1.root.json", stick / "metadata/2.root.json")
    with pytest.raises(JumpseatError, match=r"Expected root version 2.*Write the stick again"):
        verify(car, "1", stick)


def test_the_folder_is_one_that_the_library_opens_in_place(rig, car):
    """Earlier applications do that, and a device may roll back to one."""

    class OnlyTheTimestamp(FetcherInterface):
        def _fetch(self, url):
            if not url.endswith("timestamp.json"):
                raise DownloadHTTPError(url, 404)
            return iter([rig.fleet.store.locate(url).read_bytes()])

    publishing.rotate_keys(rig.fleet, None, None, "ann")
    rig.ship("2")
    update(car)
    roots = {"root_history/1.root.json", "root_history/2.root.json"}
    assert stat_trust(car).keys() == ONLINE_ROLES | roots
    trust, root = str(car.folder / "trust"), (car.folder / "root.json").read_bytes()
    library = Updater(trust, "metadata", fetcher=OnlyTheTimestamp(), bootstrap=root)
    assert library.get_targetinfo("2").hashes["sha256"] == verify(car, "2").document.sha256
