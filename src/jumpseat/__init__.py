"""Jumpseat turns a manual into an offline voice guide."""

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

# Imported on first use, so that a command pays only for the rooms that it needs.
_HOMES = {
    "Answer": "guide.answer",
    "Conversation": "guide.dialogue.conversation",
    "Guide": "guide.guide",
    "Model": "engine.model",
    "Reply": "engine.reply",
    "Session": "engine.session",
    "Source": "guide.answer",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"jumpseat.{_HOMES[name]}"), name)
