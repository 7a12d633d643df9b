"""Text encoders: one that embeds a text, and two that score a pair of texts."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from jumpseat.engine.native_model import NativeModel, open_model_file
from jumpseat.engine.native_session import ForwardBatch, NativeSession
from jumpseat.engine.tokenizer import Tokenizer
from jumpseat.errors import JumpseatError
from jumpseat.models.architectures import bert


@dataclass(frozen=True)
class _SpecialTokens:
    """The control tokens and segment ids that frame one text or a pair of texts."""

    openings: tuple[tuple[str, ...], tuple[str, ...]]
    end: str
    segments: tuple[int, int]


_SPECIAL_TOKENS = (
    _SpecialTokens((("[CLS]",), ()), "[SEP]", (0, 1)),  # BERT: [CLS] a [SEP] b [SEP]
    _SpecialTokens((("<s>",), ("</s>",)), "</s>", (0, 0)),  # XLM-RoBERTa: <s> a </s> </s> b </s>
)


class _Encoder:
    """A BERT-like model with its tokenizer. A subclass names the plan's program to run."""

    _program: str

    def __init__(self, path: Path, threads: int | None = None, kernels: str | None = None) -> None:
        file = open_model_file(path, bert.ROLE)
        self.tokenizer = Tokenizer(file)
        native_model = NativeModel(file, threads, kernels)
        known = [
            m for m in _SPECIAL_TOKENS if {*m.openings[0], m.end} <= self.tokenizer.control.keys()
        ]
        if self._program not in native_model.programs or not known:
            raise JumpseatError(f"{path} cannot {self._program} text.")
        self._special = known[0]
        self.context_length = file.integer("bert.context_length")
        self._native_session = NativeSession(native_model, self.context_length)

    def _run(self, *texts: str) -> NDArray[np.float32]:
        """Encodes one text or a pair, truncated to fit the model's context."""
        special, control = self._special, self.tokenizer.control
        ids: list[int] = []
        segments: list[int] = []
        for number, text in enumerate(texts):
            ids += [control[token] for token in special.openings[number]]
            room = (self.context_length - len(ids)) // (len(texts) - number) - 1
            ids += [*self.tokenizer.encode(text, literal=True)[:room], control[special.end]]
            segments += [special.segments[number]] * (len(ids) - len(segments))
        return self._native_session.run(
            self._program, ForwardBatch(ids, segments=segments)
        ).reshape(-1)


class Embedder(_Encoder):
    """A sentence embedding model."""

    _program = "embed"

    def embed(self, text: str) -> NDArray[np.float32]:
        """Returns the text's embedding, which has unit length."""
        return self._run(text)


class Reranker(_Encoder):
    """A cross-encoder that scores how well a text answers a question."""

    _program = "score"

    def score(self, question: str, text: str) -> float:
        """Returns the relevance of the text to the question, as a logit."""
        return float(self._run(question, text)[0])


class EntailmentModel(_Encoder):
    """A cross-encoder for natural language inference."""

    _program = "score"

    def judge(self, premise: str, hypothesis: str) -> NDArray[np.float32]:
        """Returns the probabilities of MNLI's classes: contradiction, neutral and entailment."""
        logits = self._run(premise, hypothesis)
        odds = np.exp(logits - logits.max())
        return np.asarray(odds / odds.sum(), np.float32)
