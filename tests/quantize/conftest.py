from functools import cache

import pytest
from support.models import tiny_decoder
from support.quantizing import FAMILIES

from jumpseat.models.source import as_gguf


@pytest.fixture(scope="module")
def full(tiny_checkpoint):
    return as_gguf(tiny_checkpoint, "f16")


@pytest.fixture
def target(tmp_path):
    (tmp_path / "out").mkdir()
    return tmp_path / "out" / "model.gguf"


@pytest.fixture(scope="module")
def family(tmp_path_factory):
    @cache
    def make(name):
        folder = tmp_path_factory.mktemp(name)
        model = tiny_decoder(folder, **FAMILIES[name])
        return as_gguf(folder, "f32"), model

    return make
