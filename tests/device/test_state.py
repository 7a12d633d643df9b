import json

import pytest
from support.fleet import update

from jumpseat.errors import JumpseatError


def test_what_a_later_application_stored_survives_and_a_newer_format_is_refused(rig, car):
    path = car.folder / "state.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"later": [1]}))
    rig.ship("2")
    update(car)
    assert json.loads(path.read_text())["later"] == [1]
    path.write_text(json.dumps(json.loads(path.read_text()) | {"version": 2}))
    with pytest.raises(JumpseatError, match="Upgrade Jumpseat"):
        car.state()
