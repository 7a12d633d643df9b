"""The verbalizer's rules. A rule is a pattern, and a function that says what it matches.

They are tried in the order `shorthand`, `notations`, the verbalizer's own rules for figures,
`codes` and `symbols`.
"""

import re
from collections.abc import Callable

Match = re.Match[str]
Say = Callable[[Match], str]

START = r"(?<![^\W_])"
END = r"(?![^\W_])"
_CONTEXT = 40


class RuleList(list[tuple[str, Say]]):
    """Rules, in the order in which they are tried. `add` is a decorator that appends one."""

    def add(self, pattern: str) -> Callable[[Say], Say]:
        def register(say: Say) -> Say:
            self.append((pattern, say))
            return say

        return register

    def add_fixed(self, pattern: str, words: str) -> None:
        self.append((pattern, lambda match: words))


def get_text_before(match: Match) -> str:
    return match.string[max(match.start() - _CONTEXT, 0) : match.start()]
