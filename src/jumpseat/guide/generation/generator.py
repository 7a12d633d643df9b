"""The tuned model, putting a sentence in the way that suits the question."""

from collections.abc import Sequence
from itertools import takewhile

from jumpseat.bundle.manifest import Bundle, Part
from jumpseat.bundle.text import Passage
from jumpseat.bundle.tuning import Style, read_tunings
from jumpseat.engine.generation import Writer, advance
from jumpseat.engine.model import Model
from jumpseat.engine.sampling import Settings
from jumpseat.engine.session import reusable
from jumpseat.errors import NotOffered
from jumpseat.guide.generation.candidates import ways_of
from jumpseat.guide.generation.prompt import Prompt

_CONTEXT = 1024
_MOST_PART = 300  # tokens of a passage, a question or an answer
_MOST_QUESTION_TOKENS = 32


class Author:
    """Its sessions keep the instruction's state, and a passage's from asking to answering."""

    def __init__(self, model: Model, batch: int = 1) -> None:
        self._model, self._prompt = model, Prompt(model)
        self._sessions = [model.session(_CONTEXT) for _ in range(batch)]
        for session in self._sessions:
            session.feed(self._prompt.opening)

    def answer(self, point: Passage, question: str, slot: int = 0, anew: bool = False) -> str:
        """Greedy decoding among the sentence's ways, not yet checked.

        Tokens that all remaining ways share need no choice, and go through the model as one batch.
        With `anew`, the sentence is left as it is only if it has no other way.
        """
        texts = ways_of(point.quote)
        ways = {tuple(self._prompt.answer(way)): way for way in texts[anew:] or texts}
        left, session = list(ways), self._sessions[slot]
        asked = self._prompted(point) + self._prompt.question(question)[-_MOST_PART:]
        session.rewind(reusable(session.tokens, asked))
        while len(left) > 1 and len(shared := _shared_start(left)) < _MOST_PART:
            logits = session.feed([*asked, *shared][len(session.tokens) :])
            token = max((ids[len(shared)] for ids in left), key=lambda option: logits[option])
            left = [ids for ids in left if ids[len(shared)] == token]
        return ways[left[0]]

    def questions(self, passages: Sequence[Passage], seeds: Sequence[int]) -> list[str]:
        """One about each passage, or "" where it ran out of room. They share passes."""
        writers = [
            Writer(
                session,
                self._prompted(passage),
                Settings(_MOST_QUESTION_TOKENS, temperature=0.7, min_p=0.1, seed=seed),
                self._model.tokenizer.ends,
            )
            for session, passage, seed in zip(self._sessions, passages, seeds, strict=False)
        ]
        while live := {writer: len(writer.ready) for writer in writers if not writer.finish_reason}:
            advance(list(live), None)
            for writer, seen in live.items():
                if "\n" in self._text(writer, seen):
                    writer.finish_reason = "stop"
        return [
            self._text(writer).partition("\n")[0].strip() if writer.finish_reason == "stop" else ""
            for writer in writers
        ]

    def _text(self, writer: Writer, start: int = 0) -> str:
        return self._model.decode([token for token, _ in writer.ready][start:])

    def _prompted(self, passage: Passage) -> list[int]:
        return self._prompt.opening + self._prompt.passage(passage.titled)[-_MOST_PART:]


def _shared_start(sequences: Sequence[Sequence[int]]) -> list[int]:
    columns = zip(*sequences, strict=False)
    return [column[0] for column in takewhile(lambda column: len(set(column)) == 1, columns)]


def author_for(
    bundle: Bundle, style: str | None, threads: int | None, kernels: str | None
) -> Author | None:
    """None for a guide that quotes, which then never loads its language model."""
    tunings = read_tunings(bundle)
    style = style or (tunings[-1].style if tunings else Style.QUOTED)
    if style not in list(Style):
        raise NotOffered(f"There is no style {style}. Use {' or '.join(Style)}.")
    if style == Style.QUOTED:
        return None
    if not tunings:
        raise NotOffered(
            f"{bundle.folder} has no tuned model, so it can only quote. "
            "Run `jumpseat tune`, or use --style quoted."
        )
    adapter = bundle.path(Part.ADAPTER) if bundle.has(Part.ADAPTER) else None
    return Author(Model(bundle.path(Part.LANGUAGE_MODEL), threads, kernels, adapter=adapter))
