"""The options of a quantization job, validated before any work starts."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path

from jumpseat.errors import JumpseatError
from jumpseat.formats.mixes import Mix, find_mix
from jumpseat.models.plan.options import ACTIVATIONS, CACHE_BITS_KEY
from jumpseat.quantize.calibration import MIN_TOKENS, WINDOW
from jumpseat.quantize.recipes import parse_recipe

DEFAULT_TOKENS = 16_384
_COVERED_BY_IMATRIX = {"rtn", "imatrix"}  # need no text if an importance matrix is given


@dataclass(frozen=True)
class QuantizeRequest:
    """What to quantize to, by which methods, and on which calibration data."""

    type: str | None = None  # q4_0, unless there is a budget
    method: str | None = None  # rtn, or imatrix where there is calibration
    texts: Sequence[str] = ()  # with none, the model generates its own
    tokens: int | None = None
    top_up: bool = False  # if the texts are too short, the model generates the rest
    activations: str | None = None
    size: int | None = None  # of the file, in bytes
    bits: float | None = None
    imatrix: Path | None = None
    save_imatrix: Path | None = None
    threads: int | None = None

    def __post_init__(self) -> None:
        is_float, methods = self.mix.body.block == 1, self.methods
        rules = {
            "Give only one of --type, --size and --bits.": (
                [self.type, self.size, self.bits].count(None) >= 2
            ),
            "--bits must be above 0 and at most 32.": self.bits is None or 0 < self.bits <= 32,
            f"Calibration needs at least {MIN_TOKENS} tokens.": (
                self.tokens is None or self.tokens >= MIN_TOKENS
            ),
            f"There are no {self.activations!r} activations. Choose {', '.join(ACTIVATIONS)}.": (
                self.activations in (None, *ACTIVATIONS)
            ),
            f"{self.mix.name} is not quantized, so it takes no method and no activations.": (
                not is_float or (methods == ("rtn",) and self.activations in (None, "float"))
            ),
            "Only the method imatrix reads --imatrix. Leave out one or the other.": (
                not self.imatrix or "imatrix" in methods
            ),
        }
        for rule, holds in rules.items():
            if not holds:
                raise JumpseatError(rule)

    @property
    def mix(self) -> Mix:
        return find_mix("q4_0" if self.type is None else self.type)

    @property
    def has_budget(self) -> bool:
        return self.size is not None or self.bits is not None

    @property
    def methods(self) -> tuple[str, ...]:
        has_small_cache = CACHE_BITS_KEY in self.mix.settings
        given = self.texts or self.tokens or self.imatrix or self.save_imatrix
        calibrates = (given or self.has_budget or has_small_cache) and self.mix.body.block > 1
        recipe = self.method or ("imatrix" if calibrates else "rtn")
        if has_small_cache and parse_recipe(recipe) != ("rtn",):
            recipe += "+smoothkeys"
        return parse_recipe(recipe)

    @property
    def window_count(self) -> int:
        """How many calibration windows the layerwise pass reads; 0 if it needs no text."""
        measures = self.has_budget or self.save_imatrix or self.activations == "tensor"
        known = _COVERED_BY_IMATRIX if self.imatrix else {"rtn"}
        learns = measures or not known.issuperset(self.methods)
        return -(-(self.tokens or DEFAULT_TOKENS) // WINDOW) if learns else 0

    def to_cache_key(self) -> str:
        """The fields that the result depends on, as text to hash.

        Sweep results, work folders and cached models are stored under digests of this text, so
        its form, with the fields' names and order, must not change.
        """
        keyed = replace(self, threads=None)
        values = (f"{field.name}={getattr(keyed, field.name)!r}" for field in fields(keyed))
        return f"Request({', '.join(values)})"
