"""The JSON that commands print, checked against the fields that programs may rely on."""

import json
from pathlib import Path


def _pinned_fields():
    """A line has a command, any path into its JSON, and the fields there. Add; never take away."""
    fields = {}
    for line in (Path(__file__).parents[1] / "json_fields.txt").read_text().splitlines():
        place, names = line.split(": ")
        command, *path = place.split(".")
        fields.setdefault(command, []).extend([*path, name] for name in names.split())
    return fields


_FIELDS = _pinned_fields()


def printed(command, text):
    found = json.loads(text)
    missing = [".".join(path) for path in _FIELDS[command] if not _has(found, path)]
    assert not missing, f"{command} no longer prints {missing}"
    return found


def _has(value, path):
    """A list has the fields that any of its items has, and an empty one lacks none."""
    if not path or value == []:
        return True
    if isinstance(value, list):
        return any(_has(item, path) for item in value)
    return isinstance(value, dict) and path[0] in value and _has(value[path[0]], path[1:])
