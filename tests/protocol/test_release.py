import json
import random

import pytest

from jumpseat.errors import JumpseatError
from jumpseat.protocol.release import RELEASE, split_manifest


@pytest.mark.parametrize("seed", range(5))
def test_a_changed_entry_changes_at_most_two_pieces_of_a_manifest(seed):
    chance = random.Random(seed)
    entries = [{"sha256": chance.randbytes(32).hex()} for _ in range(4000)]
    before = split_manifest(json.dumps(entries).encode())
    entries.insert(chance.randrange(4000), {"sha256": f"0{seed * 3:x}".ljust(64, "a")})
    after = split_manifest(json.dumps(entries).encode())
    assert json.loads(b"".join(after)) == entries
    assert len(after) > 80
    assert 1 <= len({*after} - {*before}) <= 2


@pytest.mark.parametrize(
    "change",
    [
        {"wheels": {"../x.whl": {"sha256": "0" * 64, "bytes": 1}}},
        {"manifest": [{"sha256": "../keys/root.pem", "bytes": 1}]},
        {"manifest": None},
    ],
)
def test_a_document_cannot_name_a_path(change):
    sound = {"manifest": [], "wheels": {}, "checks": [], "later": 1}
    assert RELEASE.decode(RELEASE.encode(sound), "it").wheels == {}
    with pytest.raises(JumpseatError, match="damaged"):
        RELEASE.decode(RELEASE.encode(sound | change), "it")
