"""Unigram vocabularies, as in XLM-RoBERTa: a word is split into its best-scoring pieces.

The tokenizers package holds 250,000 pieces in a trie of 260 MB, and a guide has two such
vocabularies. So it only normalises and finds the words here, and the pieces are a sorted list.
"""

from bisect import bisect_left
from collections.abc import Iterator
from typing import Any

import numpy as np

from jumpseat.formats.gguf_file import GgufFile
from jumpseat.models.tokenizers.token_list import unsupported_tokenizer_error

PIECES_KEY = "tokenizer.jumpseat.unigram.pieces"  # sorted, one a line
_IDS_KEY = "tokenizer.jumpseat.unigram.ids"
_SCORES_KEY = "tokenizer.jumpseat.unigram.scores"
_UNKNOWN_KEY = "tokenizer.ggml.unknown_token_id"
_UNKNOWN_PENALTY = 10  # below the worst piece, as in SentencePiece


def convert(tokenizer: dict[str, Any], source: object) -> tuple[dict[str, Any], dict[str, Any]]:
    """GGUF's entries for the pieces, and a model for tokenizer.json with only control tokens."""
    model, added = tokenizer["model"], tokenizer["added_tokens"]
    if model.get("byte_fallback") or not all(token["special"] for token in added):
        raise unsupported_tokenizer_error(source, "a unigram vocabulary with bytes or added words")
    if any("\n" in text for text, _ in model["vocab"]):
        raise unsupported_tokenizer_error(source, "a unigram vocabulary with line breaks")
    # Ordinary text must never be cut into a control token.
    control = {token["content"]: token["id"] for token in added}
    pieces = sorted(
        (text, index, score)
        for index, (text, score) in enumerate(model["vocab"])
        if text not in control
    )
    entries = {
        PIECES_KEY: "\n".join(text for text, _, _ in pieces),
        _IDS_KEY: np.array([index for _, index, _ in pieces], np.int32),
        _SCORES_KEY: np.array([score for _, _, score in pieces], np.float64),
        _UNKNOWN_KEY: model["unk_id"],
    }
    unknown = model["vocab"][model["unk_id"]][0]
    return entries, {"type": "WordLevel", "vocab": control, "unk_token": unknown}


class Unigram:
    """A unigram model, which segments words by Viterbi search over a sorted list of pieces."""

    def __init__(self, file: GgufFile) -> None:
        self._pieces = file.text(PIECES_KEY).split("\n")
        self._ids = np.asarray(file.metadata[_IDS_KEY], np.int32)
        self._scores = np.asarray(file.metadata[_SCORES_KEY], np.float64)
        if not self._ids.shape == self._scores.shape == (len(self._pieces),):
            raise file.damage_error("its pieces, their ids and their scores differ in number")
        self._unknown = file.integer(_UNKNOWN_KEY, least=0)
        self._unknown_score = float(self._scores.min()) - _UNKNOWN_PENALTY

    def segment(self, word: str) -> list[int]:
        """Returns the word's token ids. A run of characters with no piece is one unknown token."""
        # For each place in the word, the best way there: its score, last start and last token.
        best = {0: (0.0, 0, 0)}
        for start in range(len(word)):
            for end, token, score in self._pieces_at(word, start):
                total = best[start][0] + score
                if end not in best or total > best[end][0]:
                    best[end] = total, start, token
        ids: list[int] = []
        place = len(word)
        while place:
            _, place, token = best[place]
            if token != self._unknown or ids[-1:] != [token]:
                ids.append(token)
        return ids[::-1]

    def _pieces_at(self, word: str, start: int) -> Iterator[tuple[int, int, float]]:
        """The end, id and score of each piece that begins at `start`."""
        at = 0
        for end in range(start + 1, len(word) + 1):
            text = word[start:end]
            at = bisect_left(self._pieces, text, at, len(self._pieces) - 1)
            if self._pieces[at] == text:
                yield end, int(self._ids[at]), float(self._scores[at])
            elif end == start + 1:
                yield end, self._unknown, self._unknown_score
            if not self._pieces[at].startswith(text):
                return
