"""`jumpseat doctor`: describes this machine and the installed extras."""

import json
from dataclasses import asdict
from typing import TYPE_CHECKING

from jumpseat.cli.options import Json

if TYPE_CHECKING:
    from jumpseat.device.machine import Machine


def doctor(as_json: Json = False) -> None:
    """Show the CPU, kernels, threads, memory, audio and extras."""
    from jumpseat.device.machine import inspect_machine

    machine = inspect_machine()
    print(json.dumps(asdict(machine)) if as_json else _as_text(machine))


def _as_text(machine: "Machine") -> str:
    cpu, memory, audio = machine.cpu, machine.memory, machine.audio
    free = f", {memory.available_bytes / 1e9:.1f} GB available" if memory.available_bytes else ""
    devices = [f"{each.name} ({each.inputs} in, {each.outputs} out)" for each in audio.devices]
    rows = {
        "Jumpseat": f"{machine.version}, on Python {machine.python} and {machine.system}",
        "CPU": f"{cpu.name} ({cpu.architecture})",
        "Features": " ".join(cpu.features) or "none that the engine uses",
        "Kernels": f"{machine.kernels}, chosen from {', '.join(machine.available_kernels)}",
        "Threads": f"{machine.threads} by default, of {cpu.count} CPUs",
        "Memory": f"{memory.total_bytes / 1e9:.1f} GB{free}",
        "Audio": audio.problem or f"\n{'':10}".join(devices),
        "Extras": ", ".join(extra for extra, there in machine.extras.items() if there) or "none",
        "Without": ", ".join(extra for extra, there in machine.extras.items() if not there),
    }
    return "\n".join(f"{name:10}{text}" for name, text in rows.items() if text)
