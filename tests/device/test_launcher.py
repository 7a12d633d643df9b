"""Starting the application that a release carries, and leaving one that fails."""

import subprocess
import sys

import pytest
from support.fleet import answer_of, text_of, update, wheel
from support.programs import jumpseat

from jumpseat.device import launcher, watchdog
from jumpseat.device.ota import preflight
from jumpseat.device.release_watcher import ReleaseWatcher
from jumpseat.errors import JumpseatError

pytestmark = pytest.mark.slow


def fussy(bundle):
    if text_of(bundle) == "2":
        raise RuntimeError("no memory")
    return text_of(bundle)


def application(folder, version, main):
    return wheel(folder, version, {"jumpseat/__init__.py": "", "jumpseat/__main__.py": main})


def test_the_launcher_runs_a_releases_application_and_rolls_it_back(rig, car):
    good = application(rig.folder, "8", "import sys; print('application 8', sys.argv[1:3])")
    rig.ship("2", wheels=[good])
    update(car)
    rig.ship("3", wheels=[application(rig.folder, "9", "raise ImportError('no such library')")])
    update(car)
    assert len(list(car.applications.iterdir())) == 2
    assert jumpseat("device", "update", car.folder).stdout == "application 8 ['device', 'update']\n"
    assert answer_of(car) == "2"
    assert "no such library" in car.state().problem


@pytest.mark.parametrize("previous_starts", [False, True])
def test_across_applications_blame_waits_for_the_previous_release(
    rig, car, monkeypatch, previous_starts
):
    def become(words):
        options = (words[at + 1] for at, word in enumerate(words) if word == "-X")
        monkeypatch.setattr(sys, "_xoptions", dict(option.split("=", 1) for option in options))
        raise SystemExit

    rig.ship("2", wheels=[application(rig.folder, "8", "")])
    update(car)
    monkeypatch.setattr(launcher, "_exec", become)
    for start in (lambda: launcher.enter(car.folder), lambda: ReleaseWatcher(car.folder, fussy)):
        with pytest.raises(SystemExit):
            start()
    launcher.enter(car.folder)
    if previous_starts:
        assert ReleaseWatcher(car.folder, fussy).current() == "1"
        assert "no memory" in car.state().failed.popitem()[1]
    else:
        with pytest.raises(JumpseatError, match="does not start"):
            ReleaseWatcher(car.folder, lambda bundle: 1 / 0)
        assert (answer_of(car), car.state().failed) == ("2", {})


@pytest.mark.parametrize("ending", ["1 / 0", "os.kill(os.getpid(), 11)", "sys.exit(1)"])
def test_the_installed_updater_takes_over_from_one_that_crashes(rig, car, ending):
    main = f"import os, sys\nif 'update' in sys.argv: {ending}"
    rig.ship("2", wheels=[application(rig.folder, "8", main)])
    update(car)
    done = jumpseat("device", "update", car.folder)
    expected = (1, False) if "exit" in ending else (0, True)
    assert (done.returncode, "Release 2 is active" in done.stdout) == expected


def run_update(car, watchdog_seconds):
    start = f"launcher._WATCHDOG_SECONDS = {watchdog_seconds}; cli.main()"
    script = f"from jumpseat import cli; from jumpseat.device import launcher; {start}"
    arguments = [sys.executable, "-c", script, "device", "update", car.folder]
    return subprocess.run(arguments, capture_output=True, text=True)


@pytest.mark.parametrize("hang", ["signal.pause()", "re.match('(a+)+b', 'a' * 99)"])
def test_the_installed_updater_takes_over_from_one_that_hangs(rig, car, hang):
    main = (
        "import fcntl, os, re, signal, sys\nif 'update' in sys.argv:\n"
        " signal.signal(signal.SIGTERM, signal.SIG_IGN)\n"
        f" fcntl.flock(os.open(sys.argv[3], os.O_RDONLY), fcntl.LOCK_EX); {hang}"
    )
    rig.ship("2", wheels=[application(rig.folder, "8", main)])
    update(car)
    rig.roll_out("2")
    done = run_update(car, 0.5)
    assert (done.returncode, "hung" in done.stderr) == (0, True), done.stderr
    assert rig.view("device", "car")["jobs"][-1]["status"].upper() == "SUCCEEDED"
    assert "installed one stands in" in rig.view("device", "car")["problem"]


def test_the_installed_updater_takes_over_from_one_that_keeps_failing(rig, car):
    rig.ship("2", wheels=[application(rig.folder, "8", "import sys; exit('update' in sys.argv)")])
    update(car)
    passes = [jumpseat("device", "update", car.folder) for _ in range(3)]
    assert [done.returncode for done in passes] == [1, 1, 0]
    assert "Release 2 is active" in passes[2].stdout


def test_the_watchdog_waits_for_slow_steps_but_not_for_an_endless_loop(rig, car, monkeypatch):
    def check_health(*_):
        allowed.clear()
        return preflight.run_health_check(rig.folder, None, []) and None

    allowed = []
    monkeypatch.setattr(sys, "_xoptions", {watchdog.OPTION: "60"})
    monkeypatch.setattr(watchdog.signal, "setitimer", lambda _, seconds: allowed.append(seconds))
    monkeypatch.setattr(watchdog, "_last_progress", -1e9)
    update(car)
    assert not allowed
    rig.ship("2")
    update(car, health=check_health)
    assert allowed[0] == 660


def test_an_application_that_hangs_is_rolled_back(rig, car, monkeypatch):
    rig.ship("2", wheels=[application(rig.folder, "8", "import signal; signal.pause()")])
    update(car)
    monkeypatch.setattr(launcher, "_START_SECONDS", 0.1)
    launcher.enter(car.folder)
    assert (answer_of(car), "did not start" in car.state().problem) == ("1", True)


def test_an_application_that_is_damaged_on_the_device_is_unpacked_again(rig, car):
    rig.ship("2", wheels=[application(rig.folder, "8", "pass")])
    update(car)
    main = car.application(car.state().active) / "jumpseat" / "__main__.py"
    main.write_text("pas(")
    launcher.enter(car.folder)
    assert (answer_of(car), car.state().failed) == ("1", {})
    update(car)
    assert (answer_of(car), main.read_text()) == ("2", "pass")
    assert len(list(car.applications.iterdir())) == 1
