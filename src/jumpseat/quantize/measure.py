"""How well a model predicts a text, and how far it is from another model.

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

LEAST_CONTEXT = 8
MAX_TEXT_BYTES = 32 << 20
_STEPS_PER_NAT = 1024  # of a kept log-probability, which leaves a KL divergence of about 4e-8
# A tokenizer needs hundreds of bytes for a character, so it gets a text in pieces. Each ends after
# a word if one ends soon enough, since no token reaches from a letter into what parts words.
_PIECE = re.compile(r".{1,8192}(?:.{0,8192}?[^\W\d_](?=[ \r\n。]))?", re.DOTALL)


@dataclass(frozen=True)
class Score:
    """Errors are standard errors over the tokens. Entropies and divergences are in nats."""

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
    """Line ends stay as they are, as in llama.cpp: they are tokens too, and move a perplexity."""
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


def chunks_of(model: Model, text: str, context: int = 512, limit: int | None = None) -> Chunks:
    """The text's whole chunks, or the first `limit` of them."""
    if context < LEAST_CONTEXT:
        raise JumpseatError(f"A context of {context} is too short. Use {LEAST_CONTEXT} or more.")
    if context > model.longest:
        log.warning("The model is made for %s tokens, and predicts badly past them.", model.longest)
    wanted = None if limit is None else min(limit * context, sys.maxsize)
    ids = np.fromiter(islice(chain(model.start_tokens, _tokens(model, text)), wanted), np.int32)
    if len(ids) < context:
        raise JumpseatError(
            f"The text has {len(ids):,} tokens, too few for one chunk of {context:,}. "
            "Use a longer text or a smaller --context."
        )
    chunks = ids[: len(ids) // context * context].reshape(-1, context)
    chunks[:, : len(model.start_tokens)] = model.start_tokens
    return chunks


def _tokens(model: Model, text: str) -> Iterator[int]:
    """Each piece is read after the letter before it, so that it is not taken for a text's start."""
    before = ""
    for found in _PIECE.finditer(text):
        known = len(model.encode(before, literal=True))
        yield from model.encode(before + found[0], literal=True)[known:]
        before = found[0][-1]


def check_same_tokens(model: Model, reference: Model, chunks: Chunks, name: str) -> None:
    """`name` is that of either model."""
    ids = chunks[0].tolist()
    widths = {len(each.session(1).feed([0])) for each in (model, reference)}
    if len(widths) > 1 or model.decode(ids) != reference.decode(ids):
        raise JumpseatError(
            f"{name} has another vocabulary, so the two models' predictions cannot be compared. "
            "Name two forms of the same model."
        )


class Reference:
    """A model's predictions, kept in a temporary file for measuring many others against them.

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
        for found, _ in _predictions(model, chunks, progress):
            found *= -_STEPS_PER_NAT
            self._file.write(np.rint(found.clip(0, 0xFFFF)).astype(np.uint16).tobytes())
            self._shapes.append(found.shape)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    def __iter__(self) -> Iterator[Floats]:
        self._file.seek(0)
        for shape in self._shapes:
            kept = np.frombuffer(self._file.read(2 * math.prod(shape)), np.uint16).reshape(shape)
            yield _log_softmax(kept * np.float32(-1 / _STEPS_PER_NAT))


def measure(
    model: Model,
    chunks: Chunks,
    reference: Reference | Model | None = None,
    progress: Progress | None = None,
) -> Score:
    """A `Reference` is of the same chunks. A model as the reference runs in step with this one."""
    if isinstance(reference, Model):
        expectations: Iterator[Floats] = (p for p, _ in _predictions(reference, chunks, None))
    else:
        expectations = iter(reference or ())
    samples: dict[str, array[float]] = defaultdict(lambda: array("d"))
    for found, targets in _predictions(model, chunks, progress):
        right = np.arange(len(targets)), targets
        samples["loss"].extend(-found[right])
        if reference is not None:
            expected = next(expectations)
            samples["excess"].extend(expected[right] - found[right])
            samples["top"].extend((expected.argmax(1) == found.argmax(1)).tolist())
            samples["kl"].extend(np.exp(p) @ (p - q) for p, q in zip(expected, found, strict=True))
    loss, error = _mean_and_error(samples["loss"])
    own = len(samples["loss"]), _exp(loss), _exp(loss) * error, loss, error
    if reference is None:
        return Score(*own)
    excess, excess_error = _mean_and_error(samples["excess"])
    kl, kl_error = _mean_and_error(samples["kl"])
    return Score(
        *own,
        _exp(loss - excess),
        *(_exp(excess), _exp(excess) * excess_error),
        *(max(kl, 0.0), kl_error),
        *_mean_and_error(samples["top"]),
    )


def _predictions(
    model: Model, chunks: Chunks, progress: Progress | None
) -> Iterator[tuple[Floats, NDArray[np.int32]]]:
    """Log-probabilities and the tokens that came, for a few positions at a time."""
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


def _exp(nats: float) -> float:
    """A ruined model still gets a number that JSON can hold."""
    return math.exp(min(nats, 600))
