"""Reads a build's settings from a TOML file, whose keys are the options of `build`."""

import difflib
import tomllib
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from jumpseat.engine.capabilities import MAX_THREADS
from jumpseat.errors import JumpseatError

_MAX_BYTES = 1 << 20
_MAX_VALUES = {"threads": MAX_THREADS, "tokens": 1 << 28}


@dataclass(frozen=True)
class BuildSettings:
    """The options of `build`, from a TOML file or the command line."""

    manuals: list[Path] | None = None
    output: Path | None = None
    model: str | None = None
    type: str | None = None
    method: str | None = None
    tokens: int | None = None
    approved: Path | None = None
    previous: Path | None = None
    language: str = "en"
    voice: str | None = None
    product: str | None = None
    variant: str | None = None
    threads: int | None = None
    pairs: Path | None = None
    emergencies: Path | None = None
    embedder: str | None = None
    reranker: str | None = None


KEYS = [field.name for field in fields(BuildSettings)]


def read_build_file(path: Path) -> BuildSettings:
    settings = {}
    for written, value in read_toml(path).items():
        key = written.lower()
        if key not in KEYS:
            hint = "".join(f" Did you mean {k}?" for k in difflib.get_close_matches(key, KEYS, 1))
            raise JumpseatError(
                f"{path} has the unknown {'table' if isinstance(value, dict) else 'key'} "
                f"{written!r}.{hint} The keys are {', '.join(KEYS)}, in no table."
            )
        if key in settings:
            raise JumpseatError(f"{path} gives {key} twice. Keep one.")
        settings[key] = _parse_setting(key, value, path)
    return BuildSettings(**settings)


def read_toml(path: Path, example: str = 'output = "guides/hatchback"') -> dict[str, Any]:
    if not path.is_file():
        raise JumpseatError(f"{path} does not exist. Check the path.")
    if path.stat().st_size > _MAX_BYTES:
        raise JumpseatError(
            f"{path} has over {_MAX_BYTES:,} bytes, which is too many for settings."
        )
    try:
        return tomllib.loads(path.read_text("utf-8-sig"))
    except UnicodeDecodeError as error:
        raise JumpseatError(f"{path} is not UTF-8, as TOML must be. Save it as UTF-8.") from error
    except (ValueError, RecursionError) as error:
        raise JumpseatError(
            f"{path} is not valid TOML: {error}. Write each setting once, with straight quotes "
            f"and forward slashes, as in: {example}"
        ) from error


def _parse_setting(key: str, value: object, file: Path) -> Any:
    if largest := _MAX_VALUES.get(key):
        if type(value) is not int or not 1 <= value <= largest:
            raise JumpseatError(
                f"In {file}, {key} must be a number from 1 to {largest:,}, with no quotes."
            )
        return value
    if key == "manuals":
        names = value if isinstance(value, list) else [value]
        return [_resolve_path(file, _parse_text(key, name, file)) for name in names]
    text = _parse_text(key, value, file)
    if key in ("output", "approved", "previous", "pairs", "emergencies"):
        return _resolve_path(file, text)
    if key in ("model", "voice", "embedder", "reranker") and _is_path(text, file):
        return str(_resolve_path(file, text).absolute())
    return text


def _parse_text(key: str, value: object, file: Path) -> str:
    if not isinstance(value, str) or not value.strip():
        raise JumpseatError(f"In {file}, {key} must be text in quotes, and not empty.")
    if any(character < " " for character in value):
        raise JumpseatError(
            f"In {file}, {key} holds a control character: {value!r}. Write paths with /, not \\."
        )
    return value


def _is_path(text: str, file: Path) -> bool:
    """Whether a model or voice is given as a path, and not as a hub id or a voice's name.

    A name that exists only in the working folder counts as a path too. It is then resolved beside
    the TOML file, so that the working folder never decides which file is used.
    """
    looks_like_path = text.startswith((".", "~")) or text.lower().endswith((".gguf", ".onnx"))
    return looks_like_path or _resolve_path(file, text).exists() or Path(text).exists()


def _resolve_path(file: Path, name: str) -> Path:
    """Resolves a path against the TOML file's folder, or against the home folder for "~/"."""
    return Path.home() / name[2:] if name.startswith("~/") else file.parent / name
