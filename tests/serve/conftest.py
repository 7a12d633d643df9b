from contextlib import closing
from dataclasses import replace
from types import SimpleNamespace

import pytest
from PIL import Image, ImageDraw
from support.serving import started

from jumpseat import Guide
from jumpseat.bundle.manifest import Part, read_manifest
from jumpseat.bundle.pictures import PictureCaption, write_captions
from jumpseat.engine.tokenizer import Tokenizer
from jumpseat.formats.gguf_file import GgufFile
from jumpseat.guide.answer import Answer, decline
from jumpseat.guide.pipeline import PipelineResult
from jumpseat.serve.worker import GuideWorker, ServedRelease
from jumpseat.text.languages import LANGUAGES


@pytest.fixture(scope="package")
def guide(sample_bundle):
    return Guide.open(sample_bundle, threads=1)


@pytest.fixture
def device(guide, sample_bundle):
    bundle = SimpleNamespace(manifest=read_manifest(sample_bundle))
    assistant = SimpleNamespace(bundle=bundle, guide=guide, language=LANGUAGES["en"])
    device = SimpleNamespace(active=assistant, recorded=[])
    device.current = lambda: device.active
    device.record = lambda answer, asker: device.recorded.append((answer, asker))
    return device


@pytest.fixture
def illustrated(device, guide, searches, tmp_path, monkeypatch):
    """The device, with a picture and a printed page number for every source."""
    picture, captions = tmp_path / "picture-0123456789ab.webp", tmp_path / "captions.json"
    drawing = Image.new("RGB", (900, 360), "white")
    for radius in (160, 110, 25):
        ImageDraw.Draw(drawing).circle((450, 180), radius, outline="black", width=6)
    drawing.save(picture)
    write_captions(captions, [PictureCaption("wheel", "The <i>wheel</i>", ["1 Hub"])])
    vars(device.active.bundle).update(
        has=lambda part: part == Part.CAPTIONS,
        path=lambda _: captions,
        members=lambda _: {"wheel": picture},
    )
    cite, place = guide.pipeline.cite, {"page": 9, "page_label": "7-3", "images": [picture.name]}
    monkeypatch.setattr(
        guide.pipeline, "cite", lambda passages: [replace(own, **place) for own in cite(passages)]
    )
    device.picture, device.active.speaks = picture, False
    return device


@pytest.fixture
def illustrated_worker(illustrated, tokenizer, monkeypatch):
    monkeypatch.setattr(ServedRelease, "tokenizer", tokenizer)
    with closing(GuideWorker(illustrated, 1)) as worker:
        yield worker


@pytest.fixture(scope="package")
def tokenizer(sample_bundle):
    name = read_manifest(sample_bundle).files[Part.LANGUAGE_MODEL].path
    return Tokenizer(GgufFile(sample_bundle / name))


@pytest.fixture
def searches(guide, monkeypatch):
    """The questions that reach the search. It goes by one word, so no ranking decides a test."""
    pipeline, asked = guide.pipeline, []
    units = sorted(pipeline.search.units, key=lambda unit: len(unit.steps))
    by_heading = {unit.section.headings[-1]: unit for unit in units}  # its procedure, if it has one
    headings = {
        "wheel": "Changing a wheel",
        "fob": "Replacing the key fob battery",
        "roof": "Carrying loads",
    }

    def search(query):
        asked.append(query.question)
        for word, heading in headings.items():
            if word in query.question:
                script = pipeline.write_script([by_heading[heading]])
                return PipelineResult(Answer("", "", False, confidence=0.8), script)
        offers = by_heading["Seat belts"], by_heading["Child locks"]
        return PipelineResult(decline("", ""), offers=offers if "buckle" in query.question else ())

    monkeypatch.setattr(pipeline, "answer_query", search)
    return asked


@pytest.fixture(scope="package")
def guide_address(sample_bundle):
    with started("serve", sample_bundle) as (address, _):
        yield address


@pytest.fixture(scope="package")
def question_aloud(spoken):
    return spoken("How tight should the wheel nuts be?")
