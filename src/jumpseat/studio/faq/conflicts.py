"""Finds the sentence of the manual that an approved answer contradicts, by figures or by meaning.

An entailment model reads each sentence of the answer, with its question, against the manual's
nearest sentence. It often takes unrelated text for a contradiction, so it reads no other. It
knows only English, so in other languages only figures are compared. The limits were chosen on
`training/conflicts/answers.txt`.
"""

import re
from functools import lru_cache
from pathlib import Path

from jumpseat.bundle.approved import GroundingPassage
from jumpseat.bundle.manifest import FOR_SEARCH, Bundle, Part
from jumpseat.bundle.passages import Passage
from jumpseat.engine.encoders import Embedder, EntailmentModel
from jumpseat.guide.retrieval.search import HybridSearch
from jumpseat.models.defaults import ENTAILMENT_MODEL
from jumpseat.models.source import as_gguf
from jumpseat.studio.faq.grounding import find_number_conflict
from jumpseat.text.sentences import split_sentences

_UNITS, _SENTENCES = 12, 4
# Below these, the manual is silent on the subject. A denial is often of a thing that it lacks.
_MIN_COSINE, _MIN_DENIAL_COSINE = 0.44, 0.55
_DENIAL = re.compile(r"\b(?:no|not|never|cannot)\b|n['’]t\b", re.IGNORECASE)
_SUPPORT_MARGIN = 0.08  # in cosine, within which another sentence may support the answer
_MIN_CONTRADICTION, _MIN_ENTAILMENT = 0.57, 0.6  # probabilities
_VERDICT = re.compile(
    r"(?:(?P<yes>yes|sure|of course|certainly|absolutely)|no|never)\s*(?:[,.!;:–—]\s*|$)", re.I
)
_STATEMENTS = [  # a question that wants a yes or a no, and each of those as a statement
    (re.compile(rf"(?:.*, )?{question}\W*", re.I), yes, no)
    for question, yes, no in (
        (r"(?:can|may|could) (?:i|we|you) (.+?)", r"You may \1.", r"Do not \1."),
        (r"(?:should|must|do) (?:i|we|you) (?:need to )?(.+?)", r"You should \1.", r"Do not \1."),
        (r"is it (?:ok|okay|safe|fine|allowed|possible) to (.+?)", r"You may \1.", r"Do not \1."),
        (r"(is|are) there (.+?)", r"There \1 \2.", r"There \1 not \2."),
        (
            r"(is|are|does|do|can|will|has) (it|they|(?:the|my|a|an) \w+|\w+) (.+?)",
            r"\2 \1 \3.",
            r"\2 \1 not \3.",
        ),
    )
]


class ConflictChecker:
    """Checks answers against one bundle's manual, on one thread at a time."""

    def __init__(self, folder: Path, threads: int | None) -> None:
        """The folder needs only the manifest, and the parts that search reads."""
        bundle = Bundle(folder, only=FOR_SEARCH)
        embedder = Embedder(bundle.path(Part.EMBEDDER), threads)
        self._search = HybridSearch.open(bundle, threads, None, embedder).top_passages
        self._embed = lru_cache(1024)(embedder.embed)
        is_english = bundle.manifest.language == "en"
        self._model = (
            EntailmentModel(as_gguf(ENTAILMENT_MODEL, "q8_0"), threads) if is_english else None
        )

    def find_conflict(self, question: str, answer: str) -> str:
        """Quotes the manual's sentence that the answer contradicts, if there is one."""
        verdict = _VERDICT.match(answer)
        opening = verdict[0] if verdict else ""
        statement = _spell_out(question, bool(verdict["yes"])) if verdict else None
        for sentence in split_sentences(answer.removeprefix(opening)) or [""]:
            claims = [text[0].upper() + text[1:] for text in (statement, sentence) if text]
            if found := self._find_contradicted(
                f"{question} {opening}{sentence}", sentence, claims
            ):
                where = " > ".join(found.section.headings) or found.section.file
                return f"In {where}, the manual says: “{found.quote}”"
            opening, statement = "", None
        return ""

    def _find_contradicted(self, exchange: str, sentence: str, claims: list[str]) -> Passage | None:
        """`exchange` is a question with a `sentence` of its answer, and `claims` what that says."""
        found = {
            (one := Passage(passage.section, (index,))).search_text: one
            for passage in self._search(exchange, _UNITS)
            for index in passage.indices
        }
        cosines = {text: float(self._embed(text) @ self._embed(exchange)) for text in found}
        nearest = sorted(found, key=lambda text: -cosines[text])
        least = _MIN_DENIAL_COSINE if any(map(_DENIAL.search, claims)) else _MIN_COSINE
        if not (related := [text for text in nearest if cosines[text] >= least]):
            return None
        # The nearest sentences may speak of the subject and give no figure, so all are tried too.
        for texts in (related[:_SENTENCES], related):
            if _differs_in_figures(sentence, [found[text] for text in texts]):
                return next(found[t] for t in texts if _differs_in_figures(sentence, [found[t]]))
        related, quote = related[:_SENTENCES], found[related[0]].quote
        if not self._model or self._model.judge(quote, exchange)[0] < _MIN_CONTRADICTION:
            return None
        rivals = (t for t in related if cosines[t] >= cosines[related[0]] - _SUPPORT_MARGIN)
        pairs = ((found[text].quote, claim) for text in rivals for claim in claims)
        is_supported = any(self._model.judge(*pair)[2] >= _MIN_ENTAILMENT for pair in pairs)
        return None if is_supported else found[related[0]]


def _differs_in_figures(sentence: str, passages: list[Passage]) -> bool:
    quotes = tuple(passage.quote for passage in passages)
    return bool(find_number_conflict(sentence, [GroundingPassage("", (), (), quotes)]))


def _spell_out(question: str, is_yes: bool) -> str | None:
    for pattern, yes, no in _STATEMENTS:
        if match := pattern.fullmatch(question):
            return re.sub(r"\bmy\b", "your", match.expand(yes if is_yes else no))
    return None
