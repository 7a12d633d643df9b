"""The text that the language model continues. Adapters are trained on it, so it must not change.

The passage comes before the question, so one adapter both asks about a passage and answers from it.
"""

from jumpseat.engine.model import Model

REFUSAL = "Not in the manual."
_INSTRUCTION = "Answer in one short sentence.\nManual:"


class Prompt:
    """Encodes the parts of the prompt as tokens.

    Each part is one line. Text that spells a special token is encoded as plain text.
    """

    def __init__(self, model: Model) -> None:
        self._model = model
        self.opening = [*model.start_tokens, *model.encode(_INSTRUCTION)]

    def passage(self, text: str) -> list[int]:
        return self._encode_line(text, "Question:")

    def question(self, text: str) -> list[int]:
        return self._encode_line(text, "Answer:")

    def answer(self, text: str) -> list[int]:
        return self._encode_line(text, "")

    def _encode_line(self, text: str, label: str) -> list[int]:
        return self._model.encode(f" {' '.join(text.split())}\n{label}", literal=True)
