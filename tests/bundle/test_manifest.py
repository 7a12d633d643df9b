import json
import os

import pytest

from jumpseat import JumpseatError
from jumpseat.bundle.manifest import Bundle, Part


@pytest.mark.parametrize("part", Part)
@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (os.unlink, "is missing"),
        (lambda path: path.write_text("o"), "has 1 bytes instead of 3"),
        (lambda path: path.write_text("odd"), "does not match its hash"),
    ],
)
def test_damage_to_any_file_is_named(target, part, damage, message):
    path = Bundle(target).path(part)
    damage(path)
    with pytest.raises(JumpseatError, match=f"damaged: {path.name} {message}"):
        Bundle(target)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: text[:100], "damaged"),
        (lambda text: "[]", "damaged"),
        (lambda text: text.replace('"path": "', '"path": "../bundle/'), "damaged"),
        (lambda text: json.dumps(json.loads(text) | {"files": {}}), "damaged"),
        (lambda text: json.dumps(json.loads(text) | {"version": 99}), "format 99.*Upgrade"),
    ],
)
def test_a_bad_manifest_is_refused_and_can_be_built_over(target, change, message, write, editions):
    manifest = target / "manifest.json"
    manifest.write_text(change(manifest.read_text()))
    with pytest.raises(JumpseatError, match=message):
        Bundle(target)
    write(target, "new")
    assert editions(target) == {"new"}
