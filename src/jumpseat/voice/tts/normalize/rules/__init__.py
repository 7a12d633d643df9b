"""A rule is a pattern, and how to say what it matches."""

import re
from collections.abc import Callable

Match = re.Match[str]
Say = Callable[[Match], str]

START = r"(?<![^\W_])"
END = r"(?![^\W_])"
_CONTEXT = 40


class Rules(list[tuple[str, Say]]):
    def add(self, pattern: str) -> Callable[[Say], Say]:
        def register(say: Say) -> Say:
            self.append((pattern, say))
            return say

        return register

    def fixed(self, pattern: str, words: str) -> None:
        self.append((pattern, lambda match: words))


def before(match: Match) -> str:
    return match.string[max(match.start() - _CONTEXT, 0) : match.start()]
