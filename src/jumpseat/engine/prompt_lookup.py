"""Prompt lookup decoding: speculative decoding that copies its drafts from the context."""

from collections.abc import Iterable

_NGRAM = 3  # tokens that must match
# A draft token costs part of a step even when it is rejected, so longer matches get longer drafts.
# With the token before them, these fill the kernels' tiles of 8, 4 and 2 rows.
_DRAFT_LENGTHS = ((9, 7), (5, 3), (_NGRAM, 1))  # (tokens matched, tokens drafted)


class PromptLookupDrafter:
    """Proposes the tokens that followed the latest n-gram when it last occurred."""

    def __init__(self, tokens: Iterable[int]) -> None:
        self._tokens: list[int] = []
        self._position_after: dict[tuple[int, ...], int] = {}  # the latest position after each key
        self._source = self._matched = 0  # the next position to copy from, and the match's length
        for token in tokens:
            self.append(token)

    def append(self, token: int) -> None:
        copies = self._matched and self._tokens[self._source] == token
        self._tokens.append(token)
        key = tuple(self._tokens[-_NGRAM:])
        if copies:
            self._source, self._matched = self._source + 1, self._matched + 1
        else:
            self._source = self._position_after.get(key, 0)
            self._matched = _NGRAM if self._source else 0
        self._position_after[key] = len(self._tokens)

    def propose(self) -> list[int]:
        length = next((length for least, length in _DRAFT_LENGTHS if self._matched >= least), 0)
        return self._tokens[self._source : self._source + length]
