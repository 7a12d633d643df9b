"""The text that the language model continues. Adapters are trained on it, so it must not change.

The passage comes before the question, so one adapter both asks about a passage and answers from it.
"""

from jumpseat.engine.model import Model

REFUSAL = "Not in the manual."
_INSTRUCTION = "Answer in one short sentence.\nManual:"


class Prompt:
    """Each part is one line, and no part is read for special tokens."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self.opening = [*model.start_tokens, *model.encode(_INSTRUCTION)]

    def passage(self, text: str) -> list[int]:
        return self._line(text, "Question:")

    def question(self, text: str) -> list[int]:
        return self._line(text, "Answer:")

    def answer(self, text: str) -> list[int]:
        return self._line(text, "")

    def _line(self, text: str, label: str) -> list[int]:
        return self._model.encode(f" {' '.join(text.split())}\n{label}", literal=True)
