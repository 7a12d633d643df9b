"""Keeps a tiny sample of each stored format, as the installed release writes it.

At each release, run: PYTHONPATH=tests python tests/kept/write.py
"""

import json
import tarfile
import tempfile
import time
from contextlib import chdir, closing
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path

import pyarrow.parquet
from support.fleet import Rig, update
from support.models import PROSE, tiny_decoder
from support.programs import command, output_of

from jumpseat import Model
from jumpseat.assistant.assistant import Assistant
from jumpseat.assistant.turn import Turn
from jumpseat.device.assistant_source import open_source
from jumpseat.device.telemetry import outbox, privacy
from jumpseat.fleet.dashboard import logins
from jumpseat.fleet.releases import usb_export
from jumpseat.fleet.review import corrections

MANUAL = """# Filling

Fill the kettle with at most 1.7 litres of cold water.

# Cleaning

Descale the kettle every {} months.
"""
APPROVED = "question,answer\nHow much water fits in the kettle?,Up to 1.7 litres.\n"
PROMPT = [5, 6, 7]
PASSWORD = "it guards nothing"


def run(words):
    return output_of(*command(*words.split()))


def continuation(model):
    session, tokens = model.session(), []
    logits = session.feed(PROMPT)
    for _ in range(16):
        tokens.append(int(logits.argmax()))
        logits = session.feed(tokens[-1:])
    return tokens


def write_model():
    shape = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 1}
    tiny_decoder(Path("tiny"), num_attention_heads=2, **shape)
    run("quantize tiny -o kept/model.gguf --type q4_0")
    run("export kept/model.gguf -o kept/model.plan")
    model = Model("kept/model.gguf")
    session = model.session()
    session.feed(PROMPT)
    Path("kept/session").write_bytes(session.save())
    return {"prompt": PROMPT, "continuation": continuation(model)}


def write_sweep():
    """With a file in each of our own types, whose rows are multiples of 64."""
    shape = {"hidden_size": 64, "intermediate_size": 64, "num_hidden_layers": 1}
    tiny_decoder(Path("wide"), num_attention_heads=2, **shape)
    Path("text").write_text(PROSE * 8)
    options = "--type nf4,fp6,w4a8kv4 --method rtn --calibration text --context 32 --keep --json"
    results = json.loads(run(f"sweep wide text -o kept/sweep {options}"))
    files = {path.name: continuation(Model(path)) for path in Path("kept/sweep").glob("*.gguf")}
    return {"sweep": results, "own_types": files}


def write_bundle():
    """Its second edition, tuned."""
    Path("approved.csv").write_text(APPROVED)
    build = "build kettle.md -o kept/bundle --model kept/model.gguf --approved approved.csv"
    for months, previous in ((6, ""), (3, "--previous kept/bundle")):
        Path("kettle.md").write_text(MANUAL.format(months))
        run(f"{build} {previous}")
    answers = [line for line in MANUAL.format(3).splitlines() if line.endswith(".")]
    rows = [f"{answer.split()[0]} kettle {n}?,{answer}" for answer in answers for n in "abcdef"]
    Path("pairs.csv").write_text("\n".join(["question,answer", *rows]))
    run("dataset kept/bundle -o kept/dataset.jsonl --pairs pairs.csv --examples 0")
    tune = "tune kept/bundle -o kept/bundle --pairs kept/dataset.jsonl --examples 0 --reports ."
    tuned = json.loads(run(f"{tune} --json"))
    (adapter,) = Path("kept/bundle").glob("adapter-*")
    return {
        "tuning": {name: tuned[name] for name in ("style", "examples", "steps", "seed")},
        "adapted": continuation(Model("kept/model.gguf", adapter=adapter)),
    }


def drive(car, *questions):
    assistant = Assistant(Path("kept/bundle"))
    with closing(open_source(car.folder, lambda _: assistant)) as source:
        for question in questions:
            source.record(Turn(source.current()).answer(question))


def write_fleet():
    """A device that runs 1.0, and a stick that holds 2.0. The keys guard nothing else.

    Two events have reached the fleet, and two wait on the device.
    """
    with Rig(Path("kept").resolve()) as rig:
        car = rig.enroll()
        rig.ship("1.0")
        privacy.set_consent(car, "text")
        update(car)
        drive(car, "How often should I descale the kettle?", "Which cheese goes with figs?")
        update(car)
        rig.publish("2.0")
        usb_export.export(rig.fleet, "2.0", Path("kept/stick"), "ann")
        logins.set_password(rig.fleet.database, "ann", PASSWORD, "ann")
        with rig.fleet.database.writing() as db:
            corrections.save(
                db, "default", None, ["Which cheese goes with figs?"], "A blue one.", "ann"
            )
    drive(car, "Should the water be cold?", "Who won the match?")
    with outbox.open_outbox(car) as box:
        waiting = [asdict(each) for each in box.peek()]
    files = Path("kept/fleet").rglob("*.parquet")
    stored = [row for path in files for row in pyarrow.parquet.read_table(path).to_pylist()]
    report = json.loads(run("fleet report kept/fleet --json"))
    return {"password": PASSWORD, "waiting": waiting, "stored": stored, "report": report}


def drop_what_is_large():
    models = [path for path in Path("kept/bundle").glob("*.gguf") if "adapter" not in path.name]
    patterns = "bundle/voice*", "bundle/*.mp3", "sweep/*.png", "sweep/*.npz"
    for path in [*models, *(path for pattern in patterns for path in Path("kept").glob(pattern))]:
        path.unlink()


def anonymous(member):
    return member.replace(uid=0, gid=0, uname="", gname="", mtime=0, deep=False)


if __name__ == "__main__":
    target = Path(__file__).resolve().with_name(f"{version('jumpseat')}.tar.xz")
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        Path("kept").mkdir()
        facts = write_model() | write_sweep() | write_bundle() | write_fleet()
        drop_what_is_large()
        Path("kept/facts.json").write_text(json.dumps(facts | {"time": time.time()}))
        with tarfile.open(target, "x:xz") as archive:
            archive.add("kept", ".", filter=anonymous)
