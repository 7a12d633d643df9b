"""The vehicle's live values, by their paths in COVESA's Vehicle Signal Specification (VSS) 6."""

import math
import re
import time
from collections.abc import Callable
from dataclasses import dataclass

from jumpseat.errors import JumpseatError

Value = bool | float | str

SPEED, IS_MOVING = "Vehicle.Speed", "Vehicle.IsMoving"
# Front left, front right, rear left, rear right.
WHEELS = tuple(
    f"Vehicle.Chassis.Axle.Row{row}.Wheel.{side}" for row in (1, 2) for side in ("Left", "Right")
)
_ENGINE, _LIGHTS = "Vehicle.Powertrain.CombustionEngine", "Vehicle.Body.Lights"
_OIL_LEVEL, _OIL_PRESSURE = f"{_ENGINE}.EngineOil.Level", f"{_ENGINE}.EngineOil.PressureStatus"
_PATH = re.compile(r"vehicle(?:\.\w+)+")
_MOTION_SECONDS, _STATE_SECONDS = 10, 60
_MOVING_ABOVE = 2  # km/h. A standing vehicle's sensor may not read exactly 0


@dataclass(frozen=True)
class Lamp:
    """A state that lights a lamp, when any of `paths` has one of the values `lit`."""

    name: str  # the key of its words in each language
    colour: str  # as ISO 2575 has it
    paths: tuple[str, ...]
    lit: tuple[Value, ...] = (True,)


# The gravest first.
LAMPS = (
    Lamp("brake fluid", "red", tuple(f"{wheel}.Brake.IsFluidLevelLow" for wheel in WHEELS)),
    Lamp("oil pressure", "red", (_OIL_PRESSURE,), ("ALERT",)),
    Lamp("parking brake", "red", ("Vehicle.Chassis.ParkingBrake.IsEngaged",)),
    Lamp("tyre pressure", "amber", tuple(f"{wheel}.Tire.IsPressureLow" for wheel in WHEELS)),
    Lamp("abs", "amber", ("Vehicle.ADAS.ABS.IsError",)),
    Lamp("stability control", "amber", ("Vehicle.ADAS.ESC.IsError",)),
    Lamp("check engine", "amber", ("Vehicle.OBD.Status.IsMILOn",)),  # in VSS 5 and before
    Lamp("oil level", "amber", (_OIL_LEVEL,), ("LOW", "CRITICALLY_LOW")),
    Lamp("brake pads", "amber", tuple(f"{wheel}.Brake.IsBrakesWorn" for wheel in WHEELS)),
    Lamp("fuel", "amber", ("Vehicle.Powertrain.FuelSystem.IsFuelLevelLow",)),
    Lamp("exhaust fluid", "amber", (f"{_ENGINE}.DieselExhaustFluid.IsLevelLow",)),
    Lamp("washer fluid", "amber", ("Vehicle.Body.Windshield.Front.WasherFluid.IsLevelLow",)),
    Lamp("rear fog", "amber", (f"{_LIGHTS}.Fog.Rear.IsOn",)),
    Lamp("high beam", "blue", (f"{_LIGHTS}.Beam.High.IsOn",)),
    Lamp("front fog", "green", (f"{_LIGHTS}.Fog.Front.IsOn",)),
)

_Parser = Callable[[str], Value | None]


def _parse_flag(text: str) -> bool | None:
    return {"true": True, "1": True, "false": False, "0": False}.get(text.lower())


def _number_between(low: float, high: float) -> _Parser:
    def parse(text: str) -> float | None:
        try:
            return float(text) if low <= float(text) <= high else None
        except ValueError:
            return None

    return parse


def _one_of(names: str) -> _Parser:
    return lambda text: text.upper() if text.upper() in names.split() else None


PARSERS: dict[str, _Parser] = {
    **{path: _parse_flag for lamp in LAMPS for path in lamp.paths},
    **{f"{wheel}.Tire.Pressure": _number_between(0, 1000) for wheel in WHEELS},  # kPa
    IS_MOVING: _parse_flag,
    SPEED: _number_between(-100, 500),  # km/h
    _OIL_LEVEL: _one_of("CRITICALLY_LOW LOW NORMAL HIGH CRITICALLY_HIGH"),
    _OIL_PRESSURE: _one_of("NORMAL WARNING ALERT"),  # its ERROR is a failed sensor
}
_PATHS = {path.lower(): path for path in PARSERS}


def find_path(path: str) -> str | None:
    """Returns VSS's spelling of a path that the guide uses, and None for any other signal."""
    if not _PATH.fullmatch(key := path.strip().lower()):
        raise JumpseatError(f'"{path[:200]}" is not a VSS path, such as {SPEED}.')
    return _PATHS.get(key)


class Signals:
    """The latest value of each signal. One that is stale, missing or impossible is None.

    Any thread may set a value while another reads it.
    """

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._values: dict[str, tuple[Value | None, float]] = {}  # with the time of its expiry

    def set(self, path: str, value: object, lasting: bool = False) -> bool:
        """Returns whether the value will be used. A `lasting` one never goes stale."""
        if not (known := find_path(path)):
            return False
        seconds = _MOTION_SECONDS if known in (SPEED, IS_MOVING) else _STATE_SECONDS
        parsed = PARSERS[known](str(value).strip())
        self._values[known] = parsed, math.inf if lasting else self._clock() + seconds
        return parsed is not None

    def get(self, path: str) -> Value | None:
        value, expiry = self._values.get(path, (None, 0))
        return value if self._clock() <= expiry else None

    def was_set(self, path: str) -> bool:
        return path in self._values

    def is_moving(self) -> bool:
        speed = self.get(SPEED)
        fast = isinstance(speed, float) and abs(speed) > _MOVING_ABOVE
        return fast or self.get(IS_MOVING) is True

    def list_lit_lamps(self) -> list[Lamp]:
        return [lamp for lamp in LAMPS if any(self.get(path) in lamp.lit for path in lamp.paths)]
