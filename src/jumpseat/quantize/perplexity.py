"""A model's perplexity on a text, and its KL divergence from a reference model.

As in llama-perplexity, the text is cut into chunks that each start with an empty cache, and only
the second half of a chunk is scored, so that every prediction has some context.
"""

import logging
import math
import re
import sys
import tempfile
from array import array
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from jumpseat.engine.model import Model
from jumpseat.engine.session import BATCH_ROWS
from jumpseat.errors import JumpseatError
from jumpseat.formats.codecs.grid import Floats
from jumpseat.progress import Progress

log = logging.getLogger(__name__)

Chunks = NDArray[np.int32]  # [chunks, context]

MIN_CONTEXT = 8
MAX_TEXT_BYTES = 32 << 20
_STEPS_PER_NAT = 1024  # in a stored log-probability; rounding adds a KL of about 4e-8
# The tokenizer needs hundreds of bytes of memory per character, so it gets the text in pieces. Each
# ends at the end of a word if one is near, since no token spans a letter and a following separator.
_PIECE = re.compile(r".{1,8192}(?:.{0,8192}?[^\W\d_](?=[ \r\n。]))?", re.DOTALL)


@dataclass(frozen=True)
class PerplexityScore:
    """A model's perplexity, and how it compares with a reference model.

    Errors are standard errors over the tokens. Entropies and divergences are in nats.
    """

    tokens: int
    perplexity: float
    perplexity_error: float
    cross_entropy: float
    cross_entropy_error: float
    # These need a reference.
    reference_perplexity: float | None = None
    perplexity_ratio: float | None = None
    perplexity_ratio_error: float | None = None
    kl: float | None = None
    kl_error: float | None = None
    top_agreement: float | None = None
    top_agreement_error: float | None = None


def read_text(path: Path) -> str:
    """Reads UTF-8 text. Line ends are kept, as in llama.cpp, since they affect perplexity."""
    try:
        with path.open("rb") as stream:
            data = stream.read(MAX_TEXT_BYTES + 1)
    except OSError as error:
        raise JumpseatError(f"Cannot read {path}: {error.strerror}.") from error
    if len(data) > MAX_TEXT_BYTES:
        raise JumpseatError(f"{path} is over {MAX_TEXT_BYTES >> 20} MiB. Use a part of it.")
    if b"\0" not in data:
        with suppress(UnicodeDecodeError):
            return data.decode("utf-8-sig")
    raise JumpseatError(f"{path} is not UTF-8 text. Save its words as plain text in UTF-8.")


def split_into_chunks(
    model: Model, text: str, context: int = 512, limit: int | None = None
) -> Chunks:
    """Tokenizes the text, and returns its whole chunks, or the first `limit` of them."""
    if context < MIN_CONTEXT:
        raise JumpseatError(f"A context of {context} is too short. Use {MIN_CONTEXT} or more.")
    if context > model.context_length:
        log.warning(
            "The model is made for %s tokens, and predicts badly past them.", model.context_length
        )
    wanted = None if limit is None else min(limit * context, sys.maxsize)
    ids = np.fromiter(islice(chain(model.start_tokens, _tokenize(model, text)), wanted), np.int32)
    if len(ids) < context:
        raise JumpseatError(
            f"The text has {len(ids):,} tokens, too few for one chunk of {context:,}. "
            "Use a longer text or a smaller --context."
        )
    chunks = ids[: len(ids) // context * context].reshape(-1, context)
    chunks[:, : len(model.start_tokens)] = model.start_tokens
    return chunks


def _tokenize(model: Model, text: str) -> Iterator[int]:
    """Tokenizes the text in pieces. Each is encoded after the character before it, so that the
    tokenizer does not treat it as the start of a text."""
    before = ""
    for piece in _PIECE.finditer(text):
        known = len(model.encode(before, literal=True))
        yield from model.encode(before + piece[0], literal=True)[known:]
        before = piece[0][-1]


def check_same_vocabulary(model: Model, reference: Model, chunks: Chunks, name: str) -> None:
    """Raises if the models' vocabularies differ. The error calls one of them `name`."""
    ids = chunks[0].tolist()
    widths = {len(each.session(1).feed([0])) for each in (model, reference)}
    if len(widths) > 1 or model.decode(ids) != reference.decode(ids):
        raise JumpseatError(
            f"{name} has another vocabulary, so the two models' predictions cannot be compared. "
            "Name two forms of the same model."
        )


class ReferenceLogprobs:
    """A model's log-probabilities, kept in a temporary file to compare many others with.

    It takes two bytes for each scored token and each token of the vocabulary.
    """

    def __init__(
        self,
        model: Model,
        chunks: Chunks,
        progress: Progress | None = None,
        folder: Path | None = None,
    ) -> None:
        self._file = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115  (closed by __exit__)
        self._shapes = []
        for logprobs, _ in _predict_logprobs(model, chunks, progress):
            logprobs *= -_STEPS_PER_NAT
            self._file.write(np.rint(logprobs.clip(0, 0xFFFF)).astype(np.uint16).tobytes())
            self._shapes.append(logprobs.shape)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    def __iter__(self) -> Iterator[Floats]:
        self._file.seek(0)
        for shape in self._shapes:
            stored = np.frombuffer(self._file.read(2 * math.prod(shape)), np.uint16).reshape(shape)
            yield _log_softmax(stored * np.float32(-1 / _STEPS_PER_NAT))


def measure_perplexity(
    model: Model,
    chunks: Chunks,
    reference: ReferenceLogprobs | Model | None = None,
    progress: Progress | None = None,
) -> PerplexityScore:
    """Scores a model on the chunks, and compares it with a reference if one is given.

    `ReferenceLogprobs` must come from the same chunks. A reference `Model` runs alongside this one.
    """
    if isinstance(reference, Model):
        expectations: Iterator[Floats] = (p for p, _ in _predict_logprobs(reference, chunks, None))
    else:
        expectations = iter(reference or ())
    samples: dict[str, array[float]] = defaultdict(lambda: array("d"))
    for logprobs, targets in _predict_logprobs(model, chunks, progress):
        target_index = np.arange(len(targets)), targets
        samples["loss"].extend(-logprobs[target_index])
        if reference is not None:
            expected = next(expectations)
            samples["excess"].extend(expected[target_index] - logprobs[target_index])
            samples["top"].extend((expected.argmax(1) == logprobs.argmax(1)).tolist())
            samples["kl"].extend(
                np.exp(p) @ (p - q) for p, q in zip(expected, logprobs, strict=True)
            )
    loss, error = _mean_and_error(samples["loss"])
    base_fields = len(samples["loss"]), _clamped_exp(loss), _clamped_exp(loss) * error, loss, error
    if reference is None:
        return PerplexityScore(*base_fields)
    excess, excess_error = _mean_and_error(samples["excess"])
    kl, kl_error = _mean_and_error(samples["kl"])
    return PerplexityScore(
        *base_fields,
        _clamped_exp(loss - excess),
        *(_clamped_exp(excess), _clamped_exp(excess) * excess_error),
        *(max(kl, 0.0), kl_error),
        *_mean_and_error(samples["top"]),
    )


def _predict_logprobs(
    model: Model, chunks: Chunks, progress: Progress | None
) -> Iterator[tuple[Floats, NDArray[np.int32]]]:
    """Yields log-probabilities and their target tokens, for a few positions at a time."""
    context = chunks.shape[1]
    session = model.session(context)
    for done, chunk in enumerate(chunks, 1):
        session.rewind(0)
        session.feed_all(chunk[: context // 2], keep=0)
        for start in range(context // 2, context - 1, BATCH_ROWS):
            end = min(start + BATCH_ROWS, context - 1)
            logits = session.feed_all(chunk[start:end])
            if not np.isfinite(logits).all():
                raise JumpseatError("A model predicts NaN or infinity: its weights are damaged.")
            yield _log_softmax(logits), chunk[start + 1 : end + 1]
        if progress:
            progress(done, len(chunks))


def _log_softmax(logits: Floats) -> Floats:
    """In place, and row by row to stay in the cache."""
    for row in logits:
        row -= row.max()
        row -= np.log(np.exp(row).sum())
    return logits


def _mean_and_error(samples: Sequence[float]) -> tuple[float, float]:
    return float(np.mean(samples)), float(np.std(samples, ddof=1)) / math.sqrt(len(samples))


def _clamped_exp(nats: float) -> float:
    """Clamped so that even a ruined model gets a finite number, which JSON can hold."""
    return math.exp(min(nats, 600))
