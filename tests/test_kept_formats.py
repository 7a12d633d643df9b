"""What each release stored still opens. tests/kept/write.py keeps the samples."""

import json
import shutil
import tarfile
import time
from dataclasses import asdict
from pathlib import Path

import pytest
from support.events import stored
from support.fleet import Rig, answer_of, healthy_unless_bad, update
from support.programs import c_example, output_of

from jumpseat import Guide, Model
from jumpseat.bundle.manifest import REQUIRED, Bundle, Part, read_manifest
from jumpseat.bundle.report import passing_reports
from jumpseat.bundle.staging import stage_bundle
from jumpseat.bundle.tuning import read_tunings
from jumpseat.device.folder import Device
from jumpseat.device.ota import updater
from jumpseat.device.telemetry import outbox
from jumpseat.device.telemetry.clock import Instant
from jumpseat.fleet.dashboard import logins
from jumpseat.fleet.events.lake import Lake, now_ms
from jumpseat.fleet.queries import metrics, rollups
from jumpseat.fleet.review import amending, corrections
from jumpseat.quantize.sweep_results import read_results
from jumpseat.studio.tuning.examples import read_examples
from jumpseat.voice.asr.vocabulary import BiasVocabulary

RELEASES = sorted(Path(__file__).with_name("kept").glob("*.tar.xz"))
since_0_3 = pytest.mark.parametrize(
    "kept",
    [path for path in RELEASES if path.name != "0.2.0.tar.xz"],
    ids=lambda path: path.name,
    indirect=True,
)


@pytest.fixture(params=RELEASES, ids=lambda path: path.name)
def kept(request, tmp_path):
    with tarfile.open(request.param) as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path


@pytest.fixture
def facts(kept):
    return json.loads((kept / "facts.json").read_text())


@pytest.fixture
def car(kept, facts, monkeypatch):
    """On the day after, when the signatures have not expired."""
    monkeypatch.setattr("time.time", lambda: facts["time"] + 24 * 3600)
    monkeypatch.setattr(  # python-tuf asks `datetime` for the time
        "tuf.api.metadata.Signed.is_expired",
        lambda signed, _=None: signed.expires.timestamp() <= time.time(),
    )
    return Device(kept / "car")


@pytest.fixture
def rig(kept, car):
    with Rig(kept) as rig:
        settings = car.folder / "device.json"
        settings.write_text(json.dumps(json.loads(settings.read_text()) | {"url": rig.url}))
        yield rig


@pytest.fixture
def bundle(kept, sample_bundle):
    """The sample lacks the models, so today's stand in."""
    old, today = read_manifest(kept / "bundle"), read_manifest(sample_bundle)
    with stage_bundle(kept / "whole", old.language, old.models, version=old.version) as stage:
        for part, entry in old.files.items():
            if (kept / "bundle" / entry.path).exists():
                shutil.copyfile(kept / "bundle" / entry.path, stage / part)
            elif part in (Part.EMBEDDER, Part.RERANKER):
                shutil.copyfile(sample_bundle / today.files[part].path, stage / part)
            elif part in REQUIRED:
                shutil.copyfile(kept / "model.gguf", stage / part)
    return Bundle(kept / "whole")


def goes_on(model, prompt, tokens):
    logits = model.session().feed_all([*prompt, *tokens[:-1]], keep=len(tokens))
    return logits.argmax(1).tolist() == tokens


def holds(found, old):
    """A later release may add fields."""
    if isinstance(old, dict):
        return all(name in found and holds(found[name], value) for name, value in old.items())
    if isinstance(old, list):
        return len(found) == len(old) and all(map(holds, found, old))
    return found == old


def test_a_model_and_its_saved_session_go_on_as_they_did(kept, facts):
    session = Model(kept / "model.gguf").session()
    session.restore((kept / "session").read_bytes())
    assert list(session.tokens) == facts["prompt"]
    tokens = facts["continuation"]
    assert [int(session.feed([token]).argmax()) for token in tokens[:-1]] == tokens[1:]


def test_an_exported_plan_runs_from_c(kept, facts):
    printed = output_of(c_example(kept), kept / "model.plan", *facts["prompt"])
    assert [*map(int, printed.split())] == facts["continuation"]


def test_a_bundle_quotes_and_gives_its_approved_answers_and_its_news(kept, bundle):
    guide = Guide.open(kept / "whole")
    quoted = guide.ask("How often should I descale the kettle?")
    assert quoted.answer == "Descale the kettle every 3 months."
    approved = guide.ask("How much water fits in the kettle?")
    assert (approved.origin, approved.answer) == ("approved", "Up to 1.7 litres.")
    assert "3 months" in guide.ask("What's new?").answer
    vocabulary = BiasVocabulary(bundle.path(Part.VOCABULARY), "en", lambda _: [0])
    assert vocabulary.score_text("descale", whole=True) > vocabulary.score_text(
        "detail", whole=True
    )


def test_a_validation_report_still_counts(kept):
    assert list(passing_reports(kept / "bundle-1")) == ["host"]


def test_a_device_runs_its_release_and_takes_the_next_from_a_stick(kept, car):
    assert answer_of(car) == "1.0"
    updater.update_from_usb(car, kept / "stick", healthy_unless_bad)
    assert (answer_of(car), car.state().previous.version) == ("2.0", "1.0")


def test_a_fleet_is_migrated_and_ships_to_its_device(rig, car):
    assert {release["version"] for release in rig.view("published")} == {"1.0", "2.0"}
    rig.roll_out("2.0")
    update(Device(car.folder))
    assert answer_of(car) == "2.0"
    assert rig.view("device", "car")["version"] == "2.0"


@since_0_3
def test_a_fleet_has_its_events_its_users_and_its_corrections(rig, facts):
    with Lake(rig.fleet).snapshot() as snapshot:
        rows = snapshot.dataset().to_table().sort_by("id").to_pylist()
        report = metrics.build_report(rollups.read_all(snapshot, now_ms()))
    assert len(rows) == report["answers"] == 2
    assert holds(rows, sorted(facts["stored"], key=lambda row: row["id"]))
    assert holds(report, facts["report"])
    assert logins.log_in(rig.fleet.database, "ann", facts["password"])
    with rig.fleet.database.reading() as db:
        listed, roles = corrections.list_all(db, "default"), logins.list_users(db)
    assert corrections.to_pairs(listed) == {"Which cheese goes with figs?": "A blue one."}
    assert roles == {"ann": "admin"}
    (change,) = amending.plan_release(rig.fleet, None, None).changes
    assert (change.kind, change.after) == ("added", "A blue one.")


@since_0_3
def test_an_outbox_is_delivered_and_a_stored_event_counts_once(rig, car, facts, monkeypatch):
    monkeypatch.setattr(outbox, "read_clock", lambda _: Instant("a later boot", 0, now_ms()))
    events = [each["event"] for each in facts["waiting"]]
    with outbox.open_outbox(car) as box:
        assert holds([asdict(each) for each in box.peek()], facts["waiting"])
        box.add(events[0] | {"id": facts["stored"][0]["id"]}, box.now)
    update(Device(car.folder))
    assert outbox.count_waiting(car) == 0
    expected = [(each["id"], each["question"], each["answer"]) for each in events + facts["stored"]]
    assert len(expected) == 4
    assert stored(rig.fleet, "id, question, answer") == sorted(expected)


@since_0_3
def test_a_tuned_bundle_has_its_tuning_and_its_adapter(kept, bundle, facts):
    assert holds([asdict(each) for each in read_tunings(bundle)], [facts["tuning"]])
    model = Model(kept / "model.gguf", adapter=bundle.path(Part.ADAPTER))
    assert goes_on(model, facts["prompt"], facts["adapted"])
    assert (model.session().feed([5]) != Model(kept / "model.gguf").session().feed([5])).any()
    guide = Guide.open(kept / "whole", style="generated")
    assert "every 3 months" in guide.ask("How often should I descale the kettle?").answer.lower()


@since_0_3
def test_a_dataset_is_read_whole(kept):
    lines = [json.loads(line) for line in (kept / "dataset.jsonl").read_text().splitlines()]
    found = [asdict(each) | {"version": 1} for each in read_examples([kept / "dataset.jsonl"])]
    assert len(found) == 12 and holds(found, lines)


@since_0_3
def test_a_sweep_has_its_results_and_our_own_types_run_as_they_did(kept, facts):
    results = read_results(kept / "sweep" / "results.json")
    assert holds([asdict(each) for each in results.values()], facts["sweep"])
    assert len(results) == len(facts["own_types"]) == 3
    for name, tokens in facts["own_types"].items():
        assert goes_on(Model(kept / "sweep" / name), facts["prompt"], tokens)
