"""What the tests of spoken conversation share."""

import os
import shutil

from jumpseat.bundle.manifest import bundle_digest
from jumpseat.device.folder import Device
from jumpseat.device.state import Slot
from jumpseat.protocol.enrolment import ENROLMENT


def device_with(bundle, folder):
    """A device that has just been updated to `bundle`, as release 2.0."""
    digest = bundle_digest(bundle)
    shutil.copytree(bundle, folder / "releases" / digest, copy_function=os.link)
    enrolment = {"name": "car", "url": "http://127.0.0.1:1", "token": "x", "enrolled": 0}
    ENROLMENT.write(folder / "device.json", enrolment)
    with Device(folder).edit_state() as state:
        state.active = Slot("2.0", digest, None, 2)
    return folder
