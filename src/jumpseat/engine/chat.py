"""Turns chat messages into token ids, through the model's own chat template."""

import re
import secrets
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from jumpseat.engine.tokenizer import Tokenizer
from jumpseat.errors import JumpseatError
from jumpseat.models.tokenizers.template import render

Messages = Sequence[Mapping[str, Any]]  # each with a "role" and a "content"

_DEFAULTS: dict[str, Any] = {"add_generation_prompt": True, "tools": None, "documents": None}


def encode_chat(
    template: str,
    messages: Messages,
    tokenizer: Tokenizer,
    extra_variables: Mapping[str, Any] | None = None,
) -> list[int]:
    """Renders the template and tokenizes the result.

    Only the template can write control tokens. In a message, their text is tokenized as ordinary
    text. The template alone decides on a start token. `extra_variables` go to the template, such as
    tools, enable_thinking or add_generation_prompt.
    """
    if not template:
        raise JumpseatError("The model has no chat template. Use an instruction-tuned model.")
    spellings = sorted(tokenizer.control, key=len, reverse=True)
    control = re.compile(f"({'|'.join(map(re.escape, spellings)) or '(?!)'})")
    separator = secrets.token_hex(16)  # hides control tokens in messages from the split below
    variables = {
        **_DEFAULTS,
        **tokenizer.template_variables,
        **(extra_variables or {}),
        "messages": [*map(_normalize_message, messages)],
    }
    for name in ("messages", "tools", "documents"):
        variables[name] = _map_strings(
            variables[name],
            lambda text: control.sub(lambda m: m[0][0] + separator + m[0][1:], text),
        )
    ids: list[int] = []
    for index, part in enumerate(control.split(render(template, variables))):
        if index % 2:
            ids.append(tokenizer.control[part])
        else:
            ids += tokenizer.encode(part.replace(separator, ""), literal=True, at_start=index == 0)
    return ids


def _normalize_message(message: Any) -> dict[str, Any]:
    """Drops null fields and joins content parts: API clients send both, and templates do not."""
    match message:
        case {"role": str(), "content": list() as parts} if all(map(_is_text_part, parts)):
            content = "".join(part["text"] for part in parts)
        case {"role": str()} if isinstance(message.get("content"), str | None):
            content = message.get("content") or ""
        case _:
            raise JumpseatError('Each message needs a "role", and a "content" of text alone.')
    return {key: value for key, value in message.items() if value is not None} | {
        "content": content
    }


def _is_text_part(part: Any) -> bool:
    return isinstance(part, Mapping) and isinstance(part.get("text"), str)


def _map_strings(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, str):
        return change(value)
    if isinstance(value, Mapping):
        return {
            _map_strings(key, change): _map_strings(item, change) for key, item in value.items()
        }
    if isinstance(value, Sequence):
        return [_map_strings(item, change) for item in value]
    return value
