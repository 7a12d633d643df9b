"""A Hugging Face checkpoint folder: its JSON files and its safetensors, read without torch."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open

from jumpseat.errors import JumpseatError
from jumpseat.extras import require_extras
from jumpseat.formats.writer import Tensor

_FLOATS = ("F64", "F32", "F16", "BF16")


class Checkpoint:
    """A checkpoint folder, with its config and an index of its tensors, which load on demand."""

    def __init__(self, folder: Path) -> None:
        with require_extras("studio"):
            import ml_dtypes  # noqa: F401  (teaches NumPy bfloat16)

        self.folder = folder
        self.config = self.json("config.json")
        self.shards = sorted(folder.glob("model*.safetensors"))
        if not self.shards:
            raise JumpseatError(
                f"{folder} has no model.safetensors. Save the weights in that format."
            )
        self._index: dict[str, tuple[Path, tuple[int, ...]]] = {}
        for shard in self.shards:
            with self._open(shard) as file:
                for name in file.keys():  # noqa: SIM118  (not a dict)
                    self._index[name] = shard, tuple(file.get_slice(name).get_shape())

    def json(self, name: str, optional: bool = False) -> dict[str, Any]:
        path = self.folder / name
        if optional and not path.exists():
            return {}
        return read_settings(path)

    def text(self, name: str) -> str:
        """Reads an optional text file. A missing one gives an empty string."""
        path = self.folder / name
        try:
            return path.read_text("utf-8") if path.exists() else ""
        except (OSError, ValueError) as error:
            raise JumpseatError(f"Cannot read {path}: {error}.") from error

    def integer(self, key: str, default: int | None = None) -> int:
        value = self.config.get(key)
        return int(self.check_positive(key, default if value is None else value, whole=True))

    def check_positive(self, key: str, value: Any, whole: bool = False) -> float:
        """Returns a setting's `value`, if it is positive and fits GGUF's 32 bits."""
        kinds, limit = ((int,), 1 << 31) if whole else ((int, float), 1e30)
        if type(value) not in kinds or not 1e-30 < value < limit:
            raise JumpseatError(
                f"The settings in {self.folder} are incomplete or disagree: {key} is {value!r}. "
                "Check its config.json."
            )
        return float(value)

    def refuse(self, key: str, value: object) -> JumpseatError:
        """Returns the error to raise for a setting that is not supported."""
        return JumpseatError(
            f"{self.folder} sets {key} to {value!r}, which Jumpseat does not run. "
            "Use a model without it."
        )

    def __contains__(self, name: str) -> bool:
        return name in self._index

    def tensor(self, name: str, renamed: str) -> Tensor:
        if name not in self._index:
            raise JumpseatError(f"{self.folder} lacks the tensor {name}. Is a shard missing?")
        shard, shape = self._index[name]

        def values() -> NDArray[np.float32]:
            with self._open(shard) as file:
                if (stored := file.get_slice(name).get_dtype()) not in _FLOATS:
                    raise JumpseatError(
                        f"{shard} stores {name} as {stored}. Use the unquantized checkpoint."
                    )
                return np.asarray(file.get_tensor(name), np.float32)

        return Tensor(renamed, shape, values)

    def modules(self, names: dict[str, str], source: str = "", target: str = "") -> list[Tensor]:
        """The weight and any bias of each module in `names`, renamed, under the two prefixes."""
        return [
            self.tensor(f"{source}{old}.{part}", f"{target}{new}.{part}")
            for old, new in names.items()
            for part in ("weight", "bias")
            if part == "weight" or f"{source}{old}.{part}" in self
        ]

    @staticmethod
    def _open(shard: Path) -> Any:
        try:
            return safe_open(shard, "np")
        except (SafetensorError, OSError) as error:
            raise JumpseatError(
                f"{shard} is cut or damaged ({error}). Download it again."
            ) from error


def read_settings(path: Path) -> dict[str, Any]:
    try:
        settings = json.loads(path.read_bytes())
        json.dumps(settings, ensure_ascii=False).encode()  # an escape may name half a character
    except FileNotFoundError as error:
        raise JumpseatError(
            f"{path.parent} has no {path.name}, so it is no whole checkpoint."
        ) from error
    except OSError as error:
        raise JumpseatError(f"Cannot read {path}: {error.strerror}.") from error
    except (ValueError, RecursionError) as error:
        raise JumpseatError(f"{path} is not valid JSON: {error}.") from error
    if not isinstance(settings, dict):
        raise JumpseatError(f"{path} does not hold a JSON object.")
    return settings
