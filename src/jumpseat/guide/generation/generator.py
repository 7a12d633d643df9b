"""The generator: the tuned language model, which rewords sentences and writes questions."""

from collections.abc import Sequence
from itertools import takewhile

from jumpseat.bundle.manifest import Bundle, Part
from jumpseat.bundle.passages import Passage
from jumpseat.bundle.tuning import AnswerStyle, read_tunings
from jumpseat.engine.generation import GenerationSequence, advance
from jumpseat.engine.model import Model
from jumpseat.engine.sampling import SamplingParams
from jumpseat.engine.session import cached_prefix_length
from jumpseat.errors import UnsupportedFeatureError
from jumpseat.guide.generation.candidates import make_candidates
from jumpseat.guide.generation.prompt import Prompt

_CONTEXT = 1024
_MAX_PART_TOKENS = 300  # of a passage, a question or an answer
_MAX_QUESTION_TOKENS = 32


class AnswerGenerator:
    """Runs the tuned model in `batch` sessions.

    Each session keeps the instruction in its KV cache, and keeps a passage there between writing a
    question about it and answering that question.
    """

    def __init__(self, model: Model, batch: int = 1) -> None:
        self._model, self._prompt = model, Prompt(model)
        self._sessions = [model.session(_CONTEXT) for _ in range(batch)]
        for session in self._sessions:
            session.feed(self._prompt.opening)

    def reword(self, sentence: Passage, question: str, slot: int = 0, anew: bool = False) -> str:
        """Picks one of the sentence's candidates by constrained greedy decoding, unverified.

        Tokens that all remaining candidates share need no choice, and go through the model as one
        batch. With `anew`, the unchanged sentence is picked only if it is the sole candidate.
        """
        texts = make_candidates(sentence.quote)
        candidates = {
            tuple(self._prompt.answer(candidate)): candidate for candidate in texts[anew:] or texts
        }
        left, session = list(candidates), self._sessions[slot]
        asked = self._encode_prompt(sentence) + self._prompt.question(question)[-_MAX_PART_TOKENS:]
        session.rewind(cached_prefix_length(session.tokens, asked))
        while len(left) > 1 and len(shared := _common_prefix(left)) < _MAX_PART_TOKENS:
            logits = session.feed([*asked, *shared][len(session.tokens) :])
            token = max((ids[len(shared)] for ids in left), key=lambda option: logits[option])
            left = [ids for ids in left if ids[len(shared)] == token]
        return candidates[left[0]]

    def write_questions(self, passages: Sequence[Passage], seeds: Sequence[int]) -> list[str]:
        """Samples one question about each passage, in one batch; "" where it ran out of tokens."""
        writers = [
            GenerationSequence(
                session,
                self._encode_prompt(passage),
                SamplingParams(_MAX_QUESTION_TOKENS, temperature=0.7, min_p=0.1, seed=seed),
                self._model.tokenizer.eos_ids,
            )
            for session, passage, seed in zip(self._sessions, passages, seeds, strict=False)
        ]
        while live := {
            writer: len(writer.outputs) for writer in writers if not writer.finish_reason
        }:
            advance(list(live), None)
            for writer, seen in live.items():
                if "\n" in self._decode(writer, seen):
                    writer.finish_reason = "stop"
        return [
            self._decode(writer).partition("\n")[0].strip()
            if writer.finish_reason == "stop"
            else ""
            for writer in writers
        ]

    def _decode(self, writer: GenerationSequence, start: int = 0) -> str:
        return self._model.decode([token for token, _ in writer.outputs][start:])

    def _encode_prompt(self, passage: Passage) -> list[int]:
        return self._prompt.opening + self._prompt.passage(passage.search_text)[-_MAX_PART_TOKENS:]


def _common_prefix(sequences: Sequence[Sequence[int]]) -> list[int]:
    columns = zip(*sequences, strict=False)
    return [column[0] for column in takewhile(lambda column: len(set(column)) == 1, columns)]


def load_generator(
    bundle: Bundle, style: str | None, threads: int | None, kernels: str | None
) -> AnswerGenerator | None:
    """Loads the generator, or returns None for the quoted style, which needs no language model."""
    tunings = read_tunings(bundle)
    style = style or (tunings[-1].style if tunings else AnswerStyle.QUOTED)
    if style not in list(AnswerStyle):
        raise UnsupportedFeatureError(f"There is no style {style}. Use {' or '.join(AnswerStyle)}.")
    if style == AnswerStyle.QUOTED:
        return None
    if not tunings:
        raise UnsupportedFeatureError(
            f"{bundle.folder} has no tuned model, so it can only quote. "
            "Run `jumpseat tune`, or use --style quoted."
        )
    adapter = bundle.path(Part.ADAPTER) if bundle.has(Part.ADAPTER) else None
    return AnswerGenerator(
        Model(bundle.path(Part.LANGUAGE_MODEL), threads, kernels, adapter=adapter)
    )
