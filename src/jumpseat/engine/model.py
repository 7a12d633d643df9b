"""The public `Model`: a language model that tokenizes, makes sessions and generates."""

import operator
import os
import threading
from collections import deque
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from jumpseat.engine.generation import GenerationSequence, advance
from jumpseat.engine.native_model import NativeModel, open_model_file
from jumpseat.engine.native_session import Ids, NativeSession
from jumpseat.engine.reply import Reply
from jumpseat.engine.sampling import SamplingParams
from jumpseat.engine.session import Session, feed_together
from jumpseat.engine.tokenizer import Tokenizer
from jumpseat.errors import JumpseatError
from jumpseat.models.architectures import decoder
from jumpseat.models.plan.ops import MAX_WIDTH
from jumpseat.models.plan.options import CACHE_BITS_KEY, PlanOptions
from jumpseat.models.source import as_gguf

MAX_SEQUENCES = 64  # in one batch
_DEFAULT_CONTEXT = 2048

# One message from the user, or a conversation of messages with a "role" and a "content".
Prompt = str | Sequence[Mapping[str, Any]]


class Model:
    """A language model, loaded into the engine.

    `model` is a GGUF file, or a checkpoint folder or hub id, which runs as Q8_0.

    By default it uses the CPUs that the process may use, and the fastest kernels that they run.
    `decode_threads` applies to passes of a few tokens, which are bound by memory bandwidth.
    `cache_bits` is the precision of the KV cache: 16, 8 or 4. `activations` says how the inputs of
    quantized weights are quantized: "blocks", "token", "tensor" or "float". The file may set both,
    and otherwise the first of each applies. `adapter` is a GGUF file of a LoRA adapter for this
    model.
    """

    def __init__(
        self,
        model: str | os.PathLike[str],
        threads: int | None = None,
        kernels: str | None = None,
        *,
        decode_threads: int | None = None,
        cache_bits: int | None = None,
        activations: str | None = None,
        adapter: str | os.PathLike[str] | None = None,
    ) -> None:
        file = open_model_file(as_gguf(model, "q8_0"), decoder.ROLE)
        if cache_bits is None:
            cache_bits = file.integer(CACHE_BITS_KEY, default=16)
        if cache_bits not in (16, 8, 4):
            raise JumpseatError(f"The cache has 16, 8 or 4 bits, not {cache_bits}.")
        self._cache_bits = int(cache_bits)
        self.tokenizer = Tokenizer(file)
        self.context_length = min(
            MAX_WIDTH, file.integer(f"{file.text('general.architecture')}.context_length")
        )
        self._template = file.text("tokenizer.chat_template", default="")
        file.drop_lists()
        options = PlanOptions(None if adapter is None else Path(adapter), activations)
        self._native_model = NativeModel(file, threads, kernels, decode_threads, options)
        self.vocab_size = self._native_model.programs["logits"][1]  # how many token ids there are
        self._cached_session: deque[Session] = deque(maxlen=1)  # for prefix caching

    @property
    def kernels(self) -> str:
        return self._native_model.kernels

    @property
    def threads(self) -> int:
        return self._native_model.threads

    @property
    def resident_bytes(self) -> int:
        """The memory that the packed weights take."""
        return self._native_model.resident_bytes

    @property
    def start_tokens(self) -> tuple[int, ...]:
        """What the model expects in front of a text, which `encode` does not add."""
        return self.tokenizer.start_tokens

    def encode(self, text: str, literal: bool = False) -> list[int]:
        """Tokenizes without adding special tokens. With `literal`, none is parsed from the text."""
        return self.tokenizer.encode(text, literal)

    def decode(self, ids: Sequence[int]) -> str:
        return self.tokenizer.decode(ids)

    def session(self, context: int = _DEFAULT_CONTEXT) -> Session:
        if not 1 <= operator.index(context) <= MAX_WIDTH:
            raise JumpseatError(f"A context holds from 1 to {MAX_WIDTH:,} tokens, not {context:,}.")
        return Session(NativeSession(self._native_model, int(context), self._cache_bits))

    def feed_batch(self, sessions: Sequence[Session], ids: Sequence[Ids]) -> NDArray[np.float32]:
        """`Session.feed` for several sessions, which share their passes over the weights."""
        if not 1 <= len(sessions) == len(ids) <= MAX_SEQUENCES:
            raise JumpseatError(f"A batch is 1 to {MAX_SEQUENCES} sessions, each with its tokens.")
        return np.concatenate(feed_together(sessions, ids, [1] * len(sessions)))

    def generate(
        self,
        prompt: Prompt,
        *,
        raw: bool = False,
        cancel: threading.Event | None = None,
        **settings: Any,
    ) -> Reply:
        """Streams a reply. With `raw`, or with no chat template, it continues the prompt instead.

        Setting `cancel`, from any thread, ends the work after the forward pass under way.
        `settings` are the fields of `jumpseat.engine.sampling.Settings`.
        """
        return self._start_replies([prompt], raw, cancel, SamplingParams.from_mapping(settings))[0]

    def generate_batch(
        self,
        prompts: Sequence[Prompt],
        *,
        raw: bool = False,
        cancel: threading.Event | None = None,
        **settings: Any,
    ) -> list[Reply]:
        """Generates for several prompts at once. Each reply is what `generate` gives alone."""
        if isinstance(prompts, str) or len(prompts) > MAX_SEQUENCES:
            raise JumpseatError(f"A batch is a list of at most {MAX_SEQUENCES} prompts.")
        unfinished = replies = self._start_replies(
            prompts, raw, cancel, SamplingParams.from_mapping(settings)
        )
        while unfinished:
            unfinished = [reply for reply in unfinished if next(reply, None) is not None]
        return replies

    def _start_replies(
        self,
        prompts: Sequence[Prompt],
        raw: bool,
        cancel: threading.Event | None,
        settings: SamplingParams,
    ) -> list[Reply]:
        sequences: list[GenerationSequence] = []
        replies = []
        for ids in [self.prompt_ids(prompt, raw) for prompt in prompts]:
            session = self._acquire_session(len(ids), settings.max_tokens)
            sequences.append(GenerationSequence(session, ids, settings, self.tokenizer.eos_ids))
            step = partial(advance, sequences, cancel)
            release = partial(self._cached_session.append, session)
            decode = partial(self.tokenizer.stream, after=ids)
            replies.append(Reply(sequences[-1], step, decode, settings.stop, release))
        return replies

    def _acquire_session(self, prompt_length: int, max_tokens: int) -> Session:
        """Returns the latest reply's session if it is large enough, or else a new one."""
        if prompt_length >= self.context_length:
            raise JumpseatError(
                f"The prompt has {prompt_length:,} tokens, and the model's context holds "
                f"{self.context_length:,}. Shorten it."
            )
        try:
            cached = self._cached_session.pop()
        except IndexError:
            cached = None
        if cached and cached.context >= min(prompt_length + max_tokens, self.context_length):
            return cached
        # Spare context takes no memory until it is filled, and lets the next chat turn fit.
        return self.session(min(prompt_length + max_tokens + _DEFAULT_CONTEXT, self.context_length))

    def prompt_ids(self, prompt: Prompt, raw: bool) -> list[int]:
        if not prompt:
            raise JumpseatError("The prompt is empty.")
        if raw or not self._template:
            if not isinstance(prompt, str):
                raise JumpseatError("Messages need a chat template. Give the prompt as text.")
            return [*self.start_tokens, *self.encode(prompt)]
        from jumpseat.engine.chat import encode_chat  # Jinja is slow to import

        messages = [{"role": "user", "content": prompt}] if isinstance(prompt, str) else prompt
        return encode_chat(self._template, messages, self.tokenizer)
