"""Updates in processes of their own, which die where a test says."""

import multiprocessing
import os
import signal
import sys

from jumpseat.device.folder import Device
from jumpseat.device.ota import updater

_WRITES = {"os.rename", "os.link", "os.remove", "os.mkdir", "os.rmdir", "os.truncate", "os.chmod"}
_context = multiprocessing.get_context("forkserver")
_context.set_forkserver_preload(["pytest", "jumpseat.device.ota.updater"])


def died_updating(folder, at_write=None, after_seconds=None):
    process = _context.Process(target=_update, args=(folder, at_write, after_seconds))
    process.start()
    process.join()
    assert process.exitcode in (0, -signal.SIGKILL, -signal.SIGALRM)
    return process.exitcode != 0


def _update(folder, at_write, after_seconds):
    writes = 0

    def watch(event, arguments):
        nonlocal writes
        if event in _WRITES or (event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)):
            writes += 1
            if writes == at_write:
                os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(watch)
    if after_seconds:  # with no handler, the kernel ends the process wherever it is
        signal.setitimer(signal.ITIMER_REAL, after_seconds)
    updater.update(Device(folder), health=lambda *_: None)
