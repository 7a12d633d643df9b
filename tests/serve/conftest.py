from types import SimpleNamespace

import pytest
from support.serving import started

from jumpseat import Guide
from jumpseat.bundle.manifest import read_manifest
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


@pytest.fixture(scope="package")
def guide_address(sample_bundle):
    with started("serve", sample_bundle) as (address, _):
        yield address


@pytest.fixture(scope="package")
def question_aloud(spoken):
    return spoken("How tight should the wheel nuts be?")
