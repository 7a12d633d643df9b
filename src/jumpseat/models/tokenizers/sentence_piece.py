"""SentencePiece vocabularies, as in TinyLlama and Gemma.

The whole text is merged, with a mark for each space, and a character that has no token falls back
on tokens for its bytes. GGUF ranks the tokens by score, where tokenizer.json ranks the merges. Our
files hold both, since only the merges settle ties as Hugging Face does.
"""

import re
from collections.abc import Iterator
from enum import StrEnum
from itertools import islice
from typing import Any

import numpy as np
import tokenizers
from tokenizers import normalizers, pre_tokenizers

from jumpseat.formats.gguf_file import MAX_STRINGS, GgufFile
from jumpseat.models.tokenizers.token_list import TokenList, TokenType, unsupported_tokenizer_error

SPACE = "▁"
PREFIX_KEY = "tokenizer.jumpseat.space_prefix"
MAX_PIECE = 256  # characters; finding a token's merges takes the square of its length

_BYTE = re.compile("<0x([0-9A-F]{2})>")
_REPLACE_SPACES = {"type": "Replace", "pattern": {"String": " "}, "content": SPACE}
# Gemma splits at spaces once none are left.
_NO_OP_SPLIT = {
    "type": "Split",
    "pattern": {"String": " "},
    "behavior": "MergedWithPrevious",
    "invert": False,
}


class SpacePrefix(StrEnum):
    """Which runs of text, between added tokens, get a space in front."""

    NEVER = "never"
    EVERY = "every"  # SentencePiece's rule, and llama.cpp's
    ALWAYS = "always"  # those that have none
    FIRST = "first"  # the one that opens the text, if it has none


def convert(tokenizer: dict[str, Any], tokens: TokenList, source: object) -> dict[str, Any]:
    prefix = _detect_prefix(tokenizer, source)
    if tokenizer["model"].get("ignore_merges"):
        raise unsupported_tokenizer_error(source, "ignore_merges in a SentencePiece vocabulary")
    ranks: dict[str, int] = {}
    for merge in tokens.merges:
        ranks.setdefault(merge.replace(" ", ""), len(ranks))
    normalized = {added["id"] for added in tokenizer["added_tokens"] if added.get("normalized")}
    for index, (text, kind) in enumerate(tokens):
        if _BYTE.fullmatch(text):
            tokens.types[index] = TokenType.BYTE
        elif text == (tokenizer["model"].get("unk_token") or "<unk>") and kind == TokenType.CONTROL:
            tokens.types[index] = TokenType.UNKNOWN
        elif kind == TokenType.USER_DEFINED and index in normalized and prefix == SpacePrefix.EVERY:
            raise unsupported_tokenizer_error(source, f"the normalized added token {text!r}")
        elif kind == TokenType.USER_DEFINED and SPACE in text and text in ranks:
            tokens.types[index] = TokenType.NORMAL  # Gemma's runs of spaces, which merges make
    return {
        "tokenizer.ggml.model": "llama",
        "tokenizer.ggml.pre": "default",
        "tokenizer.ggml.scores": np.array([-ranks.get(t, len(ranks)) for t in tokens.texts], "f4"),
        "tokenizer.ggml.add_space_prefix": prefix != SpacePrefix.NEVER,
        PREFIX_KEY: prefix.value,
    }


def _detect_prefix(tokenizer: dict[str, Any], source: object) -> SpacePrefix:
    normalizer, pre_tokenizer = tokenizer["normalizer"] or {}, tokenizer["pre_tokenizer"] or {}
    steps = normalizer.get("normalizers", [normalizer] if normalizer else [])
    if pre_tokenizer in ({}, _NO_OP_SPLIT):
        if steps == [_REPLACE_SPACES]:
            return SpacePrefix.NEVER
        if steps == [{"type": "Prepend", "prepend": SPACE}, _REPLACE_SPACES]:
            return SpacePrefix.EVERY
    marks = {"type": "Metaspace", "replacement": SPACE, "split": False}
    for prefix in (SpacePrefix.NEVER, SpacePrefix.ALWAYS, SpacePrefix.FIRST):
        if not steps and pre_tokenizer == marks | {"prepend_scheme": prefix}:
            return prefix
    raise unsupported_tokenizer_error(source, "an unknown pre-tokenizer")


def read_prefix(file: GgufFile) -> SpacePrefix:
    adds = file.flag("tokenizer.ggml.add_space_prefix", True)
    return (
        SpacePrefix(file.text(PREFIX_KEY, default=SpacePrefix.EVERY)) if adds else SpacePrefix.NEVER
    )


def build(file: GgufFile, tokens: TokenList, prefix: SpacePrefix) -> tokenizers.Tokenizer:
    if file.flag("tokenizer.ggml.remove_extra_whitespaces", False):
        raise unsupported_tokenizer_error(file.path, "a vocabulary with remove_extra_whitespaces")
    if PREFIX_KEY not in file.metadata:
        tokens.merges = list(islice(_merges_by_score(file, tokens), MAX_STRINGS))
    unknown = next((text for text, kind in tokens if kind == TokenType.UNKNOWN), None)
    settings = {"unk_token": unknown, "fuse_unk": True} if unknown else {}
    tokenizer = tokenizers.Tokenizer(tokens.to_bpe(byte_fallback=True, **settings))
    if prefix == SpacePrefix.EVERY:
        steps = [normalizers.Prepend(SPACE), normalizers.Replace(" ", SPACE)]
        tokenizer.normalizer = normalizers.Sequence(steps)
    else:
        tokenizer.pre_tokenizer = pre_tokenizers.Metaspace(SPACE, prefix.value, split=False)
    return tokenizer


def _merges_by_score(file: GgufFile, tokens: TokenList) -> Iterator[str]:
    """SentencePiece joins any two tokens that spell a third, the best scored first."""
    scores = file.metadata.get("tokenizer.ggml.scores")
    if not isinstance(scores, np.ndarray) or len(scores) != len(tokens.texts):
        raise file.damage_error("its tokens and their scores differ in number")
    normal = TokenType.NORMAL
    parts = {text for text, kind in tokens if kind == normal and " " not in text}
    if max(map(len, parts), default=0) > MAX_PIECE:
        raise file.damage_error(f"it has a token of more than {MAX_PIECE} characters")
    # Some converters give all tokens one score. Llama's order is then by id, runs of spaces last.
    blank = np.array([not text.strip(SPACE) for text in tokens.texts])
    for index in np.lexsort((blank, -scores.astype(np.float64))).tolist():
        if (text := tokens.texts[index]) in parts:
            for cut in range(len(text) - 1, 0, -1):
                if text[:cut] in parts and text[cut:] in parts:
                    yield f"{text[:cut]} {text[cut:]}"


def token_bytes(token: str) -> bytes:
    byte = _BYTE.fullmatch(token)
    return bytes.fromhex(byte[1]) if byte else token.replace(SPACE, " ").encode()
