"""Converts a checkpoint's tokenizer.json to GGUF's tokenizer entries, and reads those back.

Each kind of BPE vocabulary is a module with `convert` (its own entries), `build` (a tokenizer from
them) and `token_bytes` (the bytes that a token stands for).
"""

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import tokenizers

from jumpseat.errors import JumpseatError
from jumpseat.formats.checkpoint import Checkpoint
from jumpseat.formats.gguf_file import GgufFile
from jumpseat.models.tokenizers import byte_level, sentence_piece, unigram
from jumpseat.models.tokenizers.token_list import TokenList, TokenType, unsupported_tokenizer_error

TOKENIZER_JSON_KEY = "tokenizer.huggingface.json"
EOS_IDS_KEY = "tokenizer.jumpseat.end_token_ids"  # GGUF's own entries hold no more than three

# What transformers calls each role, and what GGUF does.
_ROLES = {"bos": "bos", "eos": "eos", "unk": "unknown", "pad": "padding"}
# Files may name one end token, but chat models also end a turn with these.
_EOS_TOKENS = (
    *("<|im_end|>", "<|endoftext|>", "<|end_of_text|>", "<|eot_id|>", "<|eom_id|>"),
    *("<end_of_turn>", "<eos>", "</s>"),
)


def convert_as_json(checkpoint: Checkpoint) -> dict[str, Any]:
    """Stores tokenizer.json itself, for families that only Jumpseat runs.

    The pieces of a unigram vocabulary are taken out of it, and stored as entries of their own.
    """
    tokenizer = checkpoint.json("tokenizer.json")
    tokenizer.update(padding=None, truncation=None)
    pieces: dict[str, Any] = {}
    if tokenizer["model"].get("type") == "Unigram":
        pieces, tokenizer["model"] = unigram.convert(tokenizer, checkpoint.folder)
    return pieces | {
        TOKENIZER_JSON_KEY: json.dumps(tokenizer, ensure_ascii=False, separators=(",", ":"))
    }


def convert_as_lists(checkpoint: Checkpoint, size: int) -> dict[str, Any]:
    """Stores lists of tokens and merges, as every reader of a GGUF language model expects."""
    tokenizer = checkpoint.json("tokenizer.json")
    tokens = TokenList.from_json(tokenizer, size, checkpoint.folder)
    kind = sentence_piece if tokenizer["model"].get("byte_fallback") else byte_level
    return {
        **kind.convert(tokenizer, tokens, checkpoint.folder),
        "tokenizer.ggml.tokens": tokens.texts,
        "tokenizer.ggml.token_type": np.array(tokens.types, np.int32),
        "tokenizer.ggml.merges": tokens.merges,
        "tokenizer.ggml.add_bos_token": _adds_start(tokenizer["post_processor"] or {}),
        **_chat_settings(checkpoint, tokens.texts),
    }


def _adds_start(processor: dict[str, Any]) -> bool:
    steps = processor.get("processors", [processor])
    return any("SpecialToken" in step["single"][0] for step in steps if "single" in step)


def _chat_settings(checkpoint: Checkpoint, tokens: list[str]) -> dict[str, Any]:
    settings = checkpoint.json("tokenizer_config.json", optional=True)
    metadata: dict[str, Any] = {}
    for role, key in _ROLES.items():
        token = settings.get(f"{role}_token")
        text = token["content"] if isinstance(token, dict) else token
        index = tokens.index(text) if text in tokens else checkpoint.config.get(f"{role}_token_id")
        if type(index) is int and 0 <= index < len(tokens):
            metadata[f"tokenizer.ggml.{key}_token_id"] = index
    generation = checkpoint.json("generation_config.json", optional=True)
    eos_ids = generation.get("eos_token_id", checkpoint.config.get("eos_token_id"))
    eos_ids = eos_ids if isinstance(eos_ids, list) else [eos_ids]
    metadata[EOS_IDS_KEY] = np.array(
        [e for e in eos_ids if type(e) is int and 0 <= e < len(tokens)], "i4"
    )
    template = checkpoint.text("chat_template.jinja") or settings.get("chat_template")
    if isinstance(template, list):
        template = {entry["name"]: entry["template"] for entry in template}["default"]
    if isinstance(template, str):
        metadata["tokenizer.chat_template"] = template
    return metadata


@dataclass(frozen=True)
class LoadedTokenizer:
    """A Hugging Face tokenizer built from a GGUF file, and what it leaves to the caller."""

    tokenizer: tokenizers.Tokenizer
    token_bytes: Callable[[str], bytes] | None = None  # without one, the tokenizer decodes
    prefix: sentence_piece.SpacePrefix = sentence_piece.SpacePrefix.NEVER
    adds_start: bool = False  # where the file does not say
    segment: Callable[[str], list[int]] | None = None  # with one, the tokenizer only finds words


def read(file: GgufFile) -> LoadedTokenizer:
    try:
        return _read(file)
    except (JumpseatError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # tokenizers raises Exception itself, and its panics are not one
        raise file.damage_error(f"its vocabulary is not valid ({error})") from error


def _read(file: GgufFile) -> LoadedTokenizer:
    if TOKENIZER_JSON_KEY in file.metadata:
        segment = unigram.Unigram(file).segment if unigram.PIECES_KEY in file.metadata else None
        return LoadedTokenizer(
            tokenizers.Tokenizer.from_str(file.text(TOKENIZER_JSON_KEY)), segment=segment
        )
    kind, tokens = file.text("tokenizer.ggml.model"), TokenList.from_file(file)
    if kind == "gpt2":
        tokenizer = byte_level.build(file, tokens)
        found = LoadedTokenizer(
            tokenizer, byte_level.token_bytes, adds_start=tokenizer.model.ignore_merges
        )
    elif kind == "llama":
        prefix = sentence_piece.read_prefix(file)
        tokenizer = sentence_piece.build(file, tokens, prefix)
        found = LoadedTokenizer(tokenizer, sentence_piece.token_bytes, prefix, adds_start=True)
    else:
        raise unsupported_tokenizer_error(file.path, f"a vocabulary of the kind {kind!r}")
    tokenizer.add_tokens(
        [
            tokenizers.AddedToken(text, normalized=False, special=kind != TokenType.USER_DEFINED)
            for text, kind in tokens.added_tokens()
        ]
    )
    return found


def read_special_token_ids(file: GgufFile) -> dict[str, int]:
    """The ids of bos_token, eos_token and so on."""
    keys = {f"{role}_token": f"tokenizer.ggml.{key}_token_id" for role, key in _ROLES.items()}
    return {name: file.integer(key, least=0) for name, key in keys.items() if key in file.metadata}


def read_eos_ids(file: GgufFile, control: dict[str, int]) -> frozenset[int]:
    keys = [f"tokenizer.ggml.{role}_token_id" for role in ("eos", "eot", "eom")]
    return frozenset().union(
        (file.integer(key, least=0) for key in keys if key in file.metadata),
        (control[text] for text in _EOS_TOKENS if text in control),
        file.integers(EOS_IDS_KEY) if EOS_IDS_KEY in file.metadata else (),
    )
