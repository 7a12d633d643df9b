"""Decodes a JSON object that states the version of its format."""

import json
from collections.abc import Callable
from typing import Any, TypeVar

from jumpseat.errors import JumpseatError

T = TypeVar("T")


def decode_versioned(
    data: bytes,
    where: object,
    newest: int,
    build: Callable[[dict[str, Any]], T],
    *,
    name: str | None = None,
    complaint: str = "is damaged. Build the bundle again.",
) -> T:
    """Checks the object's "version", and its "format" if `name` is given, and then calls `build`.

    `build` gets the remaining fields. If it fails on them, the error is `where` and `complaint`.
    """
    try:
        fields = json.loads(data)
        if name and fields.pop("format") != name:
            raise ValueError(name)
        if (version := fields.pop("version")) > newest:
            raise JumpseatError(
                f"{where} has format {version}, and this Jumpseat reads up to {newest}. "
                "Upgrade Jumpseat."
            )
        return build(fields)
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise JumpseatError(f"{where} {complaint}") from error
