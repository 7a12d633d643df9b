"""Jumpseat turns a manual into an offline voice guide.

`studio` reads a `manual` and builds a `bundle` from it. A `guide` answers questions from the
bundle, and the `assistant` adds hearing and speech through `voice`. Models run on the `engine`, and
`quantize` makes them small. `serve` offers a guide or a model over the network, and a `fleet` ships
releases to each `device`. `cli` is the command line.

    guide = Guide.open("bundle")
    print(guide.ask("How tight should the wheel nuts be?").answer)

The names in `__all__` are the public Python API.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from jumpseat.errors import JumpseatError

if TYPE_CHECKING:
    from jumpseat.engine.model import Model
    from jumpseat.engine.reply import Reply
    from jumpseat.engine.session import Session
    from jumpseat.guide.answer import Answer, Source
    from jumpseat.guide.dialogue.conversation import Conversation
    from jumpseat.guide.guide import Guide

__all__ = [
    "Answer",
    "Conversation",
    "Guide",
    "JumpseatError",
    "Model",
    "Reply",
    "Session",
    "Source",
]

# Imported on first use, so that a command pays only for the packages that it needs.
_MODULE_OF = {
    "Answer": "guide.answer",
    "Conversation": "guide.dialogue.conversation",
    "Guide": "guide.guide",
    "Model": "engine.model",
    "Reply": "engine.reply",
    "Session": "engine.session",
    "Source": "guide.answer",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"jumpseat.{_MODULE_OF[name]}"), name)
