"""The commands, as a maker and a device run them."""

import json
import sys
from contextlib import redirect_stdout
from importlib.metadata import version
from io import StringIO
from pathlib import Path

import pytest
from support.fleet import tiny_bundle, validated, wheel
from support.printed import printed
from support.programs import assert_refused, command, jumpseat, output_of
from support.services import free_ports, listens, running

import jumpseat as package
from jumpseat import Guide, JumpseatError
from jumpseat.bundle.report import ReferenceAnswer
from jumpseat.cli import app
from jumpseat.device.ota import preflight

pytestmark = pytest.mark.slow

QUESTION = "How often should I change the engine oil?"

# Prints the updater's own peak, and what it imported, however it ends.
MEASURED = """import atexit, re, sys
peak = lambda: re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]
atexit.register(lambda: print(peak(), "numpy" in sys.modules or "jumpseat.engine" in sys.modules))
from jumpseat.cli import main
main()"""


def run(*arguments):
    with redirect_stdout(StringIO()) as output:
        app([*map(str, arguments)], standalone_mode=False)
    return output.getvalue()


@pytest.fixture(scope="module")
def check(sample_bundle):
    answer = Guide.open(sample_bundle).ask(QUESTION)
    return ReferenceAnswer(QUESTION, answer.answer, answer.declined)


@pytest.fixture
def bundle(tmp_path, sample_bundle, check):
    (tmp_path / "bundle").mkdir()
    for path in sample_bundle.iterdir():
        if not path.name.startswith("validation-"):
            (tmp_path / "bundle" / path.name).symlink_to(path)
    return validated(tmp_path / "bundle", checks=[check], application=version("jumpseat"))


def test_a_real_bundle_reaches_a_device_in_little_memory(tmp_path, bundle):
    fleet, car = tmp_path / "fleet", tmp_path / "car"
    (port,) = free_ports(1)
    run("fleet", "enroll", fleet, "car", "--url", f"http://127.0.0.1:{port}", "-o", car)
    run("fleet", "publish", fleet, bundle, "--version", "1.0")
    assert json.loads(run("device", "status", car, "--json"))["version"] is None
    assert_refused(jumpseat("device", "update", car), "No connection")
    with running(command("fleet", "serve", fleet, "--port", port), lambda: listens(port)):
        assert "1 queued" in run("fleet", "rollout", fleet, "1.0")
        *said, peak_kb, imported = output_of(
            sys.executable, "-c", MEASURED, "device", "update", car
        ).split()
    print(f"The updater peaked at {int(peak_kb) * 1024 / 1e6:.1f} MB")
    assert (b" ".join(said), imported) == (b"Release 1.0 is active.", b"False")
    assert int(peak_kb) * 1024 < 64_000_000
    assert printed("device status", run("device", "status", car, "--json"))["version"] == "1.0"
    assert "devices that run it: 1" in run("fleet", "status", fleet)
    assert len(printed("fleet status", run("fleet", "status", fleet, "--json"))["rollouts"]) == 1


@pytest.mark.long
def test_the_health_check_fails_a_release_that_answers_otherwise(rig, bundle, check):
    slot = rig.enroll(url="http://127.0.0.1:1").releases / "slot"
    slot.parent.mkdir()
    other = vars(check) | {"answer": "Never.", "application": version("jumpseat")}
    assert "another answer" in preflight.run_health_check(bundle.rename(slot), None, [other])
    earlier = other | {"application": "0.1.0"}
    now_declined = earlier | {"question": "Who wrote Hamlet?"}
    assert not preflight.run_health_check(slot, None, [earlier, now_declined])
    assert "now declined" in preflight.run_health_check(slot, None, [now_declined])


@pytest.mark.long
def test_a_real_application_is_checked_and_answers_and_updates(rig, bundle, check):
    files = {
        f"jumpseat/{path.relative_to(folder)}": path.read_bytes()
        for folder in map(Path, package.__path__)
        for path in folder.rglob("*")
        if path.is_file() and path.suffix != ".pyc"
    }
    files["jumpseat/__init__.py"] += b"import sys; print('I am 9.0', file=sys.stderr)"
    files["jumpseat-9.0.dist-info/METADATA"] = "Name: jumpseat\nVersion: 9.0\n"
    car = rig.enroll().folder

    def ship(name, *options):
        run("fleet", "publish", rig.fleet.folder, bundle, "--version", name, *options)
        run("fleet", "rollout", rig.fleet.folder, name)
        updated = jumpseat("device", "update", car)
        asked = jumpseat("ask", car, QUESTION, "--json")
        assert json.loads(asked.stdout)["answer"] == check.answer
        return updated.returncode, "I am 9.0" in updated.stderr, "I am 9.0" in asked.stderr

    assert ship("1", "--application", wheel(rig.folder, "9.0", files)) == (0, False, True)
    # Not left out, since an editable installation would supply its own.
    files["jumpseat/device/ota/updater.py"] = b"raise ImportError"
    assert ship("2", "--application", wheel(rig.folder, "9.1", files)) == (1, True, True)
    assert ship("3") == (0, True, False)


def test_a_makers_day(tmp_path):
    fleet, car = tmp_path / "fleet", tmp_path / "car"
    run("fleet", "enroll", fleet, "car", "--url", "http://localhost:1/", "-o", car, "--group", "a")
    run("fleet", "publish", fleet, tiny_bundle(tmp_path / "b", "1"), "--version", "1")
    assert "stage 1 of 2" in run(
        "fleet", "rollout", fleet, 1, "--group", "a", "--stages", "10%, 100%"
    )
    assert "paused" in run("fleet", "pause", fleet)
    assert "running" in run("fleet", "resume", fleet, 1)
    assert "stage 2 of 2" in run("fleet", "advance", fleet)
    assert "1 canceled" in run("fleet", "cancel", fleet)
    run("fleet", "rotate", fleet)
    run("fleet", "revoke", fleet, "car")
    assert len(run("fleet", "token", fleet, "bob").strip()) == 64
    assert "status: CANCELED" in run("fleet", "devices", fleet, "car")
    assert printed("fleet devices", run("fleet", "devices", fleet, "--json"))[0]["revoked"] is True
    actions = "enroll publish rollout pause resume advance cancel rotate revoke token"
    assert [
        row["action"] for row in printed("fleet log", run("fleet", "log", fleet, "--json"))
    ] == actions.split()
    assert run("fleet", "failures", fleet) == "It has failed on no device.\n"
    run("fleet", "backup", fleet, "-o", tmp_path / "backup")
    run("fleet", "restore", tmp_path / "backup", "-o", fleet := tmp_path / "restored")
    run("fleet", "export", fleet, 1, "-o", tmp_path / "stick")
    with pytest.raises(JumpseatError, match="failed its health check"):
        run("device", "update", car, "--from", tmp_path / "stick")  # these few bytes are no model


def test_mistakes_name_their_cause(rig, monkeypatch):
    monkeypatch.chdir(rig.folder)
    rig.enroll(url="http://127.0.0.1:1")
    rig.publish("1")
    mistakes = {
        "fleet rollout absent 1": "not a fleet",
        "fleet publish bundle-1 fleet --version 2": "not a fleet",
        "fleet publish fleet absent --version 2": "does not exist",
        "fleet publish fleet bundle-1 --version ../2": "cannot be a version",
        "fleet publish fleet bundle-1 --version 2 --application x.zip": "not a wheel",
        "fleet rollout fleet 2": "no release '2'. The latest are 1",
        "fleet rollout fleet 1 --stages few": "takes percentages",
        "fleet pause fleet": "no such rollout",
        "fleet enroll fleet car --url http://localhost -o new": "already enrolled",
        "fleet enroll fleet van --url http://localhost -o car": "in use",
        "fleet enroll fleet van --url localhost:8470 -o new": "not an address",
        "fleet enroll fleet a/# --url http://localhost -o new": "cannot be a device's name",
        "fleet revoke fleet van": "no device",
        "fleet configure new --database mysql://localhost/x": "postgresql://",
        "fleet configure new --database postgresql://127.0.0.1:1/x": "Cannot use the database",
        "fleet configure fleet --broker mqtt://localhost": "mqtts://",
        "fleet configure fleet --certificate fleet/fleet.json": "not one PEM file",
        "fleet configure fleet --require pi6": "none of host",
        "device update fleet": "not a device's folder",
        "device update car --from bundle-1": "holds no release",
        "device recipe jumpseat.whl": "s3://",
    }
    for words, cause in mistakes.items():
        with pytest.raises(JumpseatError, match=cause):
            run(*words.split())


@pytest.mark.parametrize("devices", [100, pytest.param(10_000, marks=pytest.mark.long)])
def test_a_good_release_reaches_all_and_a_bad_one_halts_at_its_first_stage(devices):
    figures = printed("fleet bench", run("fleet", "bench", "--devices", devices, "--json"))
    print(figures)
    assert (figures["good"]["stage"], figures["good"]["devices"]) == (3, {"succeeded": devices})
    assert (figures["bad"]["state"], figures["bad"]["stage"]) == ("halted", 1)
    assert figures["bad"]["devices"]["waiting"] == devices * 0.99


def test_services_cannot_change_under_a_running_server(rig, car):
    with pytest.raises(JumpseatError, match="server is running"):
        run("fleet", "configure", rig.fleet.folder, "--broker", "mqtts://localhost:1")
    assert "pi5" in run("fleet", "configure", rig.fleet.folder, "--require", "pi5")


@pytest.mark.long
def test_every_page_is_timed():
    figures = printed("fleet bench-pages", run("fleet", "bench-pages", "--events", 1000, "--json"))
    assert figures["slowest_ms"] >= figures["/review"] > 0
