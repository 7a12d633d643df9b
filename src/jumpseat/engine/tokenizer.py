"""Converts between text and token ids."""

import codecs
import threading
from collections.abc import Iterable, Iterator, Sequence

from jumpseat.engine.native import trim_heap
from jumpseat.errors import JumpseatError
from jumpseat.formats.gguf_file import GgufFile
from jumpseat.models.tokenizers import vocabulary
from jumpseat.models.tokenizers.sentence_piece import SpacePrefix


class Tokenizer:
    """The tokenizer of a GGUF file, with its special tokens and streaming detokenization."""

    control: dict[str, int]  # the id of each control token, by its spelling
    eos_ids: frozenset[int]  # every token that ends a reply
    start_tokens: tuple[int, ...]  # what the model expects in front of a raw prompt, such as BOS
    template_variables: dict[str, str]  # bos_token, eos_token and so on, for a chat template

    def __init__(self, file: GgufFile) -> None:
        found = vocabulary.read(file)
        trim_heap()
        self._path, self._tokenizer = file.path, found.tokenizer
        self._token_bytes, self._segment = found.token_bytes, found.segment
        self._prefix = found.prefix
        self._lock = threading.Lock()  # encode() changes settings of the shared tokenizer
        added = self._tokenizer.get_added_tokens_decoder()
        self._added = {index: token.content.encode() for index, token in added.items()}
        self.control = {token.content: index for index, token in added.items() if token.special}
        self.eos_ids = vocabulary.read_eos_ids(file, self.control)
        special_ids = vocabulary.read_special_token_ids(file)
        self.template_variables = {
            name: self.decode([token]) for name, token in special_ids.items()
        }
        adds_start = file.flag("tokenizer.ggml.add_bos_token", found.adds_start)
        self.start_tokens = (
            (special_ids["bos_token"],) if adds_start and "bos_token" in special_ids else ()
        )

    def encode(self, text: str, literal: bool = False, at_start: bool = True) -> list[int]:
        """Tokenizes the text, without adding special tokens.

        With `literal`, a control token in the text is tokenized as ordinary text, as it always is
        in a unigram vocabulary. Without `at_start`, the text is read as it would be after a control
        token.
        """
        try:
            text.encode()
        except UnicodeEncodeError as error:
            raise JumpseatError("The text holds bytes that are not valid UTF-8.") from error
        if self._segment:
            return [token for word in self._split_words(text) for token in self._segment(word)]
        with self._lock:
            self._tokenizer.encode_special_tokens = literal
            if self._prefix == SpacePrefix.FIRST:
                self._tokenizer.pre_tokenizer.prepend_scheme = "first" if at_start else "never"
            try:
                return list(self._tokenizer.encode(text, add_special_tokens=False).ids)
            except Exception as error:  # tokenizers raises nothing narrower
                raise JumpseatError(f"{self._path} has a damaged vocabulary: {error}.") from error

    def _split_words(self, text: str) -> list[str]:
        normalizer, splitter = self._tokenizer.normalizer, self._tokenizer.pre_tokenizer
        text = normalizer.normalize_str(text) if normalizer else text
        return [word for word, _ in splitter.pre_tokenize_str(text)] if splitter else [text]

    def decode(self, ids: Sequence[int]) -> str:
        return "".join(self.stream(ids))

    def stream(self, ids: Iterable[int], after: Sequence[int] = ()) -> Iterator[str]:
        """Yields pieces that join to `decode(ids)`. A character split across tokens comes whole.

        `after` holds the preceding ids, which decide whether a leading space is part of the text.
        """
        if self._token_bytes is None:
            yield self._tokenizer.decode([*map(_check_token_id, ids)], skip_special_tokens=False)
            return
        decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
        previous = after[-1] if len(after) else None
        for token in map(_check_token_id, ids):
            if piece := decoder.decode(self.token_bytes(token, previous)):
                yield piece
            previous = token
        if rest := decoder.decode(b"", final=True):
            yield rest

    def token_bytes(self, token: int, previous: int | None) -> bytes:
        """The bytes of a language model's token after `previous`, maybe part of a character."""
        assert self._token_bytes
        if token in self._added:
            return self._added[token]
        # Rows that only pad the model have no token, and spell nothing.
        data = self._token_bytes(self._tokenizer.id_to_token(token) or "")
        return data.removeprefix(b" ") if self._space_was_added(previous) else data

    def _space_was_added(self, previous: int | None) -> bool:
        if previous is None:
            return self._prefix != SpacePrefix.NEVER
        return self._prefix in (SpacePrefix.EVERY, SpacePrefix.ALWAYS) and previous in self._added


def _check_token_id(token: int) -> int:
    if not 0 <= token < 1 << 31:
        raise JumpseatError(f"{token} is not a token id.")
    return int(token)
