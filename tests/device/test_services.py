"""The systemd units and the Greengrass recipe."""

import json
import os
import subprocess
import sys

import pytest
from support.programs import assert_refused, jumpseat, program

pytestmark = pytest.mark.slow
WHEEL = "s3://agents/jumpseat-0.2.0-py3-none-linux_aarch64.whl"


@pytest.mark.parametrize(
    ("options", "ending"), [((), '"--wake" "hey jumpseat"'), (("--push",), '"--push"')]
)
def test_systemd_accepts_the_units_and_the_guide_waits_to_be_called(rig, options, ending):
    car = rig.enroll(url="http://127.0.0.1:1").folder.rename(rig.folder / 'a 100% "car"')
    units = jumpseat("device", "units", car, "-o", rig.folder, *options).stdout.splitlines()
    done = subprocess.run([program("systemd-analyze"), "verify", *units], capture_output=True)
    assert (len(units), done.returncode, b"jumpseat-" in done.stderr) == (3, 0, False), done.stderr
    assert f"{ending}\nStandardOutput=null\n" in (rig.folder / "jumpseat-guide.service").read_text()


def make_manifest(folder):
    recipe = json.loads(jumpseat("device", "recipe", WHEEL, "--folder", folder).stdout)
    assert recipe["ComponentVersion"] == "0.2.0"
    return recipe["Manifests"][0]


def test_the_recipe_keeps_to_what_greengrass_lite_supports():
    listed = make_manifest("/var/lib/my car")
    assert listed["Artifacts"] == [{"Uri": WHEEL}]
    assert listed["Platform"]["runtime"] == "aws_nucleus_lite"
    assert listed["Lifecycle"].keys() == {"install", "run"}
    for step in listed["Lifecycle"].values():
        variables = {part.partition("}")[0] for part in step["Script"].split("{")[1:]}
        assert variables <= {"work:path", "artifacts:path", "iot:thingName"}
        subprocess.run(["sh", "-n", "-c", step["Script"]], check=True)
    assert_refused(jumpseat("device", "recipe", WHEEL, "--folder", "car"), "full path")


def test_the_recipe_runs_as_the_owner_shows_failures_and_shares_no_client_id(rig, car, proxy):
    """`sleep` only notes its time, and `setpriv` its arguments, since a test may not be root."""

    def run_component(thing="core"):
        script = step["Script"].replace("{work:path}", str(work)).replace("{iot:thingName}", thing)
        environment = os.environ | {"PATH": f"{programs}:{os.environ['PATH']}"}
        return subprocess.run(["sh", "-c", script], env=environment, capture_output=True, text=True)

    step, work = make_manifest(car.folder)["Lifecycle"]["run"], rig.folder / "work"
    (programs := work / "venv/bin").mkdir(parents=True)
    stand_ins = {
        "jumpseat": f'exec {sys.executable} -m jumpseat "$@"',
        "setpriv": 'echo "as $2 $3" >&2; shift 6; exec "$@"',
        "sleep": f'echo "slept $1"; echo broken > {car.folder}/device.json',
    }
    for name, text in stand_ins.items():
        (programs / name).write_text(f"#!/bin/sh\n{text}\n")
        (programs / name).chmod(0o700)
    enrolment = (car.folder / "device.json").read_text()
    done = run_component()
    assert step["RequiresPrivilege"] and f"as --reuid {os.getuid()}" in done.stderr
    assert (done.returncode, done.stdout.splitlines()[1:]) == (1, ["slept 900"])
    assert "Release 1 is active" in done.stdout and "damaged" in done.stderr
    (car.folder / "device.json").write_text(enrolment)
    assert run_component().stdout == "slept 1260\n"  # so there are at most 3 starts an hour
    (car.folder / "device.json").write_text(enrolment)
    (car.folder / "identity.pem").touch()
    done = run_component("car")
    assert (done.returncode, "client id" in done.stderr) == (1, True)
