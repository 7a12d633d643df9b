"""`Profile`, which describes one vehicle, and the TOML file that it is read from."""

import re
import tomllib
from dataclasses import dataclass
from difflib import get_close_matches
from enum import StrEnum
from pathlib import Path
from typing import Any

from jumpseat.errors import JumpseatError

_MAX_BYTES, _MAX_NAMES, _MAX_NAME_CHARACTERS = 100_000, 500, 100
_KEYS = ("has", "lacks", "units", "emergency_number")


class Market(StrEnum):
    """The sets of units that a driver may be used to."""

    METRIC = "metric"
    US = "us"
    UK = "uk"


@dataclass(frozen=True)
class Profile:
    """What one vehicle has and lacks, and where it is driven. What it leaves out is unknown."""

    has: tuple[str, ...] = ()
    lacks: tuple[str, ...] = ()
    units: Market | None = None
    emergency_number: str = ""
    strict: bool = True  # a name that the manual does not know is an error, and not a warning


def read_profile(path: Path) -> Profile:
    values: dict[str, Any] = {}
    for written, value in _read_toml(path).items():
        key = re.sub(r"[- ]", "_", written.strip().lower())
        if key not in _KEYS:
            near = "".join(f" Did you mean {each}?" for each in get_close_matches(key, _KEYS, 1))
            raise JumpseatError(
                f'{path} has "{written}", which is no part of a profile.{near} A profile has '
                f"{', '.join(_KEYS)}, with no [table] above them."
            )
        if key in values:
            raise JumpseatError(f"{path} gives {key} twice. Keep one.")
        values[key] = value
    if not values:
        raise JumpseatError(f"{path} is empty. A profile has any of {', '.join(_KEYS)}.")
    return Profile(
        _parse_names(values.get("has", []), f"{path}: has"),
        _parse_names(values.get("lacks", []), f"{path}: lacks"),
        _parse_market(values.get("units", ""), path),
        _parse_number(values.get("emergency_number", ""), path),
    )


def _read_toml(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            content = file.read(_MAX_BYTES + 1)
        if len(content) > _MAX_BYTES:
            raise JumpseatError(f"{path} has over {_MAX_BYTES:,} bytes, too many for a profile.")
        return tomllib.loads(content.decode("utf-8-sig"))
    except OSError as error:
        raise JumpseatError(f"Cannot read the profile {path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise JumpseatError(f"{path} is not UTF-8, as TOML must be. Save it as UTF-8.") from error
    except (ValueError, RecursionError) as error:
        raise JumpseatError(
            f"{path} is not valid TOML: {error}. Write each setting once, with straight quotes, "
            'as in: has = ["diesel", "sunroof"]'
        ) from error


def _parse_names(value: object, where: str) -> tuple[str, ...]:
    """A string stands for a list, with commas between its names. "1,5 diesel" is one name."""
    given = re.split(r"[;\n]|(?<!\d),|,(?!\d)", value) if isinstance(value, str) else value
    if not isinstance(given, list) or not all(isinstance(name, str) for name in given):
        raise JumpseatError(f'{where} must be names in quotes, as in ["diesel", "sunroof"].')
    if len(given) > _MAX_NAMES or any(len(name) > _MAX_NAME_CHARACTERS for name in given):
        raise JumpseatError(
            f"{where} takes up to {_MAX_NAMES} names, of up to {_MAX_NAME_CHARACTERS} characters."
        )
    return tuple(" ".join(name.split()) for name in given if name.strip())


def _parse_market(value: object, path: Path) -> Market | None:
    name = str(value).strip().lower().replace(".", "")
    if name and name not in list(Market):
        raise JumpseatError(f'{path}: units is "{value}", and must be "metric", "us" or "uk".')
    return Market(name) if name else None


def _parse_number(value: object, path: Path) -> str:
    number = " ".join(str(value).split())
    if number and not re.fullmatch(r"\+?[0-9][0-9 -]{0,18}[0-9]", number):
        raise JumpseatError(
            f'{path}: emergency_number is "{value}", and must be one telephone number, as in "112".'
        )
    return number
