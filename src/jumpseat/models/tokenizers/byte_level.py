"""Byte-level BPE, as in SmolLM, Llama 3 and Qwen: text is split into words, then merged."""

import json
from dataclasses import dataclass
from typing import Any

import tokenizers

from jumpseat.formats.gguf_file import GgufFile
from jumpseat.models.tokenizers.token_list import TokenList, unsupported_tokenizer_error

# Tokens spell a byte as its Latin-1 character, or, if that is invisible, as one from U+0100 on.
_INVISIBLE = [*range(33), *range(127, 161), 173]
_TO_LATIN1 = {256 + index: byte for index, byte in enumerate(_INVISIBLE)}


@dataclass(frozen=True)
class _PreTokenizer:
    """How text is split before byte-pair merging. GGUF stores only a name for it."""

    steps: list[dict[str, Any]]
    ignore_merges: bool = False
    normalizer: dict[str, Any] | None = None


def _byte_level_step(use_regex: bool) -> dict[str, Any]:
    return {
        "type": "ByteLevel",
        "add_prefix_space": False,
        "trim_offsets": True,
        "use_regex": use_regex,
    }


def _regex_steps(number: str) -> list[dict[str, Any]]:
    pattern = (
        r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|"
        + number
        + r"| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
    )
    split = {"type": "Split", "pattern": {"Regex": pattern}, "behavior": "Isolated"}
    return [split | {"invert": False}, _byte_level_step(False)]


_PRE_TOKENIZERS = {
    "gpt-2": _PreTokenizer([_byte_level_step(True)]),
    "smollm": _PreTokenizer(
        [{"type": "Digits", "individual_digits": True}, _byte_level_step(True)]
    ),
    "llama-bpe": _PreTokenizer(_regex_steps(r"\p{N}{1,3}"), ignore_merges=True),
    "qwen2": _PreTokenizer(_regex_steps(r"\p{N}"), normalizer={"type": "NFC"}),
}
_ALIASES = {"llama3": "llama-bpe", "llama-v3": "llama-bpe", "deepseek-r1-qwen": "qwen2"}


def convert(tokenizer: dict[str, Any], tokens: TokenList, source: object) -> dict[str, Any]:
    pre_tokenizer = tokenizer["pre_tokenizer"] or {}
    steps = [
        step | {"trim_offsets": True} if "trim_offsets" in step else step  # it changes no id
        for step in pre_tokenizer.get("pretokenizers", [pre_tokenizer])
    ]
    found = _PreTokenizer(
        steps, bool(tokenizer["model"].get("ignore_merges")), tokenizer["normalizer"]
    )
    for name, known in _PRE_TOKENIZERS.items():
        if found == known:
            return {"tokenizer.ggml.model": "gpt2", "tokenizer.ggml.pre": name}
    raise unsupported_tokenizer_error(source, "an unknown pre-tokenizer")


def build(file: GgufFile, tokens: TokenList) -> tokenizers.Tokenizer:
    name = file.text("tokenizer.ggml.pre", default="")
    pre_tokenizer = _PRE_TOKENIZERS.get(_ALIASES.get(name, name))
    if pre_tokenizer is None:
        raise unsupported_tokenizer_error(file.path, f"the pre-tokenizer {name!r}")
    if not tokens.merges:
        raise file.damage_error("its vocabulary has no merges")
    description = {
        "normalizer": pre_tokenizer.normalizer,
        "pre_tokenizer": {"type": "Sequence", "pretokenizers": pre_tokenizer.steps},
        "model": {"type": "BPE", "vocab": {}, "merges": []},
    }
    tokenizer = tokenizers.Tokenizer.from_str(json.dumps(description))
    tokenizer.model = tokens.to_bpe(ignore_merges=pre_tokenizer.ignore_merges)
    return tokenizer


def token_bytes(token: str) -> bytes:
    return token.translate(_TO_LATIN1).encode("latin-1", errors="replace")
