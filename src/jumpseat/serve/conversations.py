"""The conversations that are kept between requests, and how a chat's history finds its own."""

import copy
import hashlib
import secrets
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

from jumpseat.guide.answer import Answer
from jumpseat.guide.dialogue.conversation import Conversation
from jumpseat.guide.guide import Guide

MAX_CONVERSATIONS = 1024  # a chat takes one for each turn, since its client may go back
MAX_REPLAYED_TURNS = 200


class Exchange(NamedTuple):
    """One question of a chat, and the reply that it got."""

    question: str
    reply: str


@dataclass
class ClientConversation:
    """A conversation as it stood after some turn."""

    conversation: Conversation
    asker: str  # by which the recorder knows whose answer a complaint or a repeat is about
    key: bytes = b""  # a hash of all its questions
    exchanges: tuple[int, ...] = ()  # a hash of each of the latest

    def branch(self) -> "ClientConversation":
        """Strangers may have the same history, so only the first to go on is the same asker."""
        branch = copy.copy(self)
        branch.conversation, self.asker = copy.copy(self.conversation), secrets.token_hex(8)
        return branch

    def note(self, answer: Answer) -> None:
        self.key = extend_key(self.key, answer.question)
        latest = hash(Exchange(answer.question, answer.answer))
        self.exchanges = (*self.exchanges, latest)[-MAX_REPLAYED_TURNS:]


class ConversationStore:
    """The conversations that were used most recently. A caller gets a copy to go on with."""

    def __init__(self, guide: Guide) -> None:
        self._guide = guide
        self._kept: dict[Hashable, ClientConversation] = {}  # oldest first

    def keep(self, key: Hashable, own: ClientConversation) -> None:
        self._kept.pop(key, None)
        self._kept[key] = own
        if len(self._kept) > MAX_CONVERSATIONS:
            del self._kept[next(iter(self._kept))]

    def resume(self, key: Hashable) -> ClientConversation:
        """Returns the conversation that was kept as `key`, or a new one."""
        return self._kept[key].branch() if key in self._kept else self._start()

    def resume_history(self, history: Sequence[Exchange]) -> tuple[ClientConversation, list[str]]:
        """Returns the conversation nearest to a history's end, and the questions that it lacks."""
        if not history:
            return self._start(), []
        questions = [exchange.question for exchange in history]
        keys = list(accumulate(questions, extend_key, initial=b""))
        if found := self._match_ending(history, keys[-1]):
            return found.branch(), []
        first = max(0, len(history) - MAX_REPLAYED_TURNS)
        for known in range(len(history), first, -1):
            if keys[known] in self._kept:
                return self.resume(keys[known]), questions[known:]
        return self._start(keys[first]), questions[first:]

    def _match_ending(self, history: Sequence[Exchange], key: bytes) -> ClientConversation | None:
        """Many clients send only their last few messages, which may lack a procedure's start."""
        ending = tuple(map(hash, history[-MAX_REPLAYED_TURNS:]))
        found = [own for own in self._kept.values() if own.exchanges[-len(ending) :] == ending]
        if whole := next((own for own in found if own.key == key), None):
            return whole
        # The same side question may have been asked in two procedures, and a guess is unsafe.
        places = [own.conversation.procedure for own in found]
        return found[-1] if found and places.count(places[0]) == len(places) else None

    def _start(self, key: bytes = b"") -> ClientConversation:
        return ClientConversation(self._guide.conversation(), secrets.token_hex(8), key)


def extend_key(key: bytes, question: str) -> bytes:
    """Returns the key of a conversation after one more question."""
    return hashlib.sha256(key + question.encode(errors="replace")).digest()
