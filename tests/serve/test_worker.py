"""Serving a device's folder: its releases change, and its answers are recorded."""

import asyncio
import threading
from importlib.metadata import version
from pathlib import Path
from types import SimpleNamespace

import pytest
from support.fleet import Rig, update, validated, wait_for, wheel
from support.programs import jumpseat
from support.serving import fetch, said, started

import jumpseat as package
from jumpseat.fleet.releases import publishing
from jumpseat.serve.conversations import Exchange
from jumpseat.serve.worker import GuideWorker

NUTS = "How tight should the wheel nuts be?"


def test_only_the_new_question_is_recorded_and_a_new_release_starts_afresh(device):
    async def talk(worker):
        await worker.answer_after("repeat", [Exchange(NUTS, "")])
        await worker.answer(NUTS, "kept")
        await worker.answer("say that again", "kept")
        device.active = SimpleNamespace(**vars(device.active))
        await worker.answer("repeat", "kept")

    asyncio.run(talk(GuideWorker(device, 1)))
    assert [(answer.question, answer.declined) for answer, _ in device.recorded] == [
        ("repeat", False),
        (NUTS, False),
        ("say that again", False),
        ("repeat", True),
    ]


def test_each_conversation_is_recorded_under_an_asker_of_its_own(device):
    async def talk(worker):
        for *earlier, question in (
            [NUTS],
            ["hello"],
            [NUTS, "no"],
            [NUTS, "no", "no"],
            [NUTS, "yes"],
        ):
            await worker.answer_after(question, [Exchange(each, "") for each in earlier])

    asyncio.run(talk(GuideWorker(device, 1)))
    first, stranger, second, third, branch = (asker for _, asker in device.recorded)
    assert first == second == third
    assert len({first, stranger, branch}) == 3


def test_a_caller_that_leaves_has_no_further_step_taken(device):
    worker, taken, go_on = GuideWorker(device, 1), [], threading.Event()

    def steps(name):
        while True:
            taken.append(name)
            yield go_on.wait()

    async def consume(name):
        async for _ in worker.iterate(steps(name)):
            pass

    async def leave():
        callers = [asyncio.create_task(consume(name)) for name in ("at work", "in the queue")]
        await asyncio.to_thread(wait_for, lambda: taken, "the first step")
        for caller in callers:
            caller.cancel()
        await asyncio.wait(callers)
        go_on.set()
        await worker.current()

    asyncio.run(leave())
    assert taken == ["at work"]


@pytest.mark.long
def test_a_served_device_records_and_restarts_in_a_new_application(tmp_path, sample_bundle):
    (bundle := tmp_path / "bundle").mkdir()
    for path in sample_bundle.iterdir():
        if not path.name.startswith("validation-"):
            (bundle / path.name).symlink_to(path)
    validated(bundle, application=version("jumpseat"))
    files = {
        f"jumpseat/{path.relative_to(folder)}": path.read_bytes()
        for folder in map(Path, package.__path__)
        for path in folder.rglob("*")
        if path.is_file() and path.suffix != ".pyc"
    }
    files["jumpseat/__init__.py"] += b"import sys; print('I am 9.0', file=sys.stderr)"
    files["jumpseat-9.0.dist-info/METADATA"] = "Name: jumpseat\nVersion: 9.0\n"
    with Rig(tmp_path) as rig:
        car = rig.enroll()

        def ship(name, *wheels):
            publishing.publish(rig.fleet, bundle, name, "ann", wheels)
            rig.roll_out(name)
            update(car, health=lambda *_: None)

        ship("1")
        assert jumpseat("device", "consent", car.folder, "text").returncode == 0
        with started("serve", car.folder) as (address, process):
            reply = fetch(address, "/v1/chat/completions", {"messages": said(NUTS)})[1]
            assert reply["sources"]
            ship("2", wheel(tmp_path, "9.0", files))
            assert process.stderr.readline() == "I am 9.0\n"
            assert process.stderr.readline().startswith("Serving car")
        assert '"answers": 1' in jumpseat("fleet", "report", rig.fleet.folder, "--json").stdout
