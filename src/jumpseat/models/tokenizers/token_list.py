"""The part that every BPE vocabulary in GGUF has in common."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, Self

from tokenizers.models import BPE

from jumpseat.errors import JumpseatError
from jumpseat.formats.gguf_file import GgufFile

MAX_ADDED_CHARACTERS = 1 << 20  # the automaton that finds added tokens grows with them

TokenType = IntEnum("TokenType", "NORMAL UNKNOWN CONTROL USER_DEFINED UNUSED BYTE")
_ADDED = frozenset((TokenType.UNKNOWN, TokenType.CONTROL, TokenType.USER_DEFINED))


@dataclass
class TokenList:
    """A BPE vocabulary: the tokens by id, the type of each, and the merges."""

    texts: list[str]
    types: list[int]
    merges: list[str]  # "left right", the highest priority first

    @classmethod
    def from_json(cls, tokenizer: dict[str, Any], size: int, source: object) -> Self:
        model = tokenizer["model"]
        if model.get("type", "BPE") != "BPE":
            raise unsupported_tokenizer_error(source, f"a vocabulary of the kind {model['type']!r}")
        for setting in ("dropout", "continuing_subword_prefix", "end_of_word_suffix"):
            if model.get(setting):
                raise unsupported_tokenizer_error(source, f"a vocabulary with {setting}")
        texts = [f"[PAD{index}]" for index in range(size)]
        types: list[int] = [TokenType.UNUSED] * size
        for text, index in model["vocab"].items():
            texts[index], types[index] = text, TokenType.NORMAL
        # Gemma 3's text models list an image token for which they have no row.
        for added in (added for added in tokenizer["added_tokens"] if added["id"] < size):
            for setting in ("lstrip", "rstrip", "single_word"):
                if added.get(setting):
                    raise unsupported_tokenizer_error(
                        source, f"{setting} on the token {added['content']!r}"
                    )
            texts[added["id"]] = str(added["content"])
            types[added["id"]] = TokenType.CONTROL if added["special"] else TokenType.USER_DEFINED
        # Ordinary text must never merge into a control token.
        control = {t for t, kind in zip(texts, types, strict=True) if kind == TokenType.CONTROL}
        pairs = (m.split(" ") if isinstance(m, str) else m for m in model["merges"])
        return cls(texts, types, [" ".join(pair) for pair in pairs if "".join(pair) not in control])

    @classmethod
    def from_file(cls, file: GgufFile) -> Self:
        merges = "tokenizer.ggml.merges"
        tokens = cls(
            file.texts("tokenizer.ggml.tokens"),
            file.integers("tokenizer.ggml.token_type"),
            file.texts(merges) if merges in file.metadata else [],
        )
        if len(tokens.texts) != len(tokens.types):
            raise file.damage_error("its tokens and their types differ in number")
        if sum(len(text) for text, _ in tokens.added_tokens()) > MAX_ADDED_CHARACTERS:
            raise file.damage_error("its control tokens are too long")
        return tokens

    def __iter__(self) -> Iterator[tuple[str, int]]:
        return zip(self.texts, self.types, strict=True)

    def added_tokens(self) -> list[tuple[str, int]]:
        """The tokens that are found in the text before it is split and merged."""
        return [(text, kind) for text, kind in self if kind in _ADDED]

    def to_bpe(self, **settings: Any) -> BPE:
        unused = TokenType.UNUSED
        ids = {text: index for index, (text, kind) in enumerate(self) if kind != unused}
        texts, pairs = self.texts, []
        for merge in self.merges:
            left, _, right = merge.partition(" ")
            if left not in ids or right not in ids or left + right not in ids:
                raise ValueError(f"the merge {merge!r} has no tokens")
            # The list's own strings, since two new ones for each merge double the peak memory.
            pairs.append((texts[ids[left]], texts[ids[right]]))
        return BPE(ids, pairs, **settings)


def unsupported_tokenizer_error(source: object, what: str) -> JumpseatError:
    return JumpseatError(
        f"{source} has {what}, so its token ids could not be trusted. Jumpseat knows the "
        "vocabularies of GPT-2, SmolLM, Llama 2 and 3, Qwen2, Qwen3 and Gemma 3."
    )
