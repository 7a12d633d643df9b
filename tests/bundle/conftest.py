import pytest

from jumpseat.bundle.manifest import Bundle, Part
from jumpseat.bundle.staging import stage_bundle


@pytest.fixture
def write():
    """Writes a bundle in which every part holds the same text."""

    def write(target, edition):
        with stage_bundle(target, "en", {}) as stage:
            for part in Part:
                (stage / part).write_text(edition)

    return write


@pytest.fixture
def editions():
    """The distinct texts in a bundle's parts."""

    def editions(target):
        bundle = Bundle(target)
        return {bundle.path(part).read_text() for part in Part}

    return editions


@pytest.fixture
def target(tmp_path, write):
    write(tmp_path / "bundle", "old")
    return tmp_path / "bundle"
