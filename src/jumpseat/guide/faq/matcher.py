"""The FAQ matcher, which finds the approved question that means the same as the one asked."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache, partial

import numpy as np
from numpy.typing import NDArray

from jumpseat.bundle.approved import ApprovedAnswer
from jumpseat.bundle.index import COSINE_UNIT, cosine_similarity, to_fixed_point
from jumpseat.engine.encoders import Embedder
from jumpseat.guide.answer import Source
from jumpseat.guide.faq.paraphrase import QuestionDifference, compare_questions, score_paraphrase
from jumpseat.guide.faq.question_parser import ParsedQuestion, parse_question

_SHORTLIST_SIZE = 24
_MAX_SCORED = 3  # uncertain matches; each costs an embedding for every word that differs
_MIN_COSINE = 0.35
_MIN_COSINE_FOR_SAME_TERMS = 0.1
_CACHE_SIZE = 4096


def cite_approved(entry: ApprovedAnswer) -> list[Source]:
    """Returns the places in the manual that an approved answer is grounded in."""
    places = (
        Source(ground.file, page, " > ".join(ground.headings))
        for ground in entry.grounds
        for page in ground.pages
    )
    return list(dict.fromkeys(places))


class FaqMatcher:
    """Matches questions against a bundle's approved answers.

    Embeddings give a shortlist, and a comparison of the parsed questions decides.
    """

    def __init__(
        self, entries: Sequence[ApprovedAnswer], embedder: Embedder, language: str
    ) -> None:
        self._entries, self._language = entries, language
        self._vectors = np.array([np.frombuffer(entry.vector, "<i2") for entry in entries])
        self._verbatim = {entry.question: entry for entry in entries}
        self._with_number: dict[str, list[int]] = defaultdict(list)
        for at, entry in enumerate(entries):
            for number in set(re.findall(r"\d+", entry.question)):
                self._with_number[number].append(at)
        self._parse = lru_cache(_CACHE_SIZE)(partial(parse_question, language=language))
        self._embed = lru_cache(_CACHE_SIZE)(lambda text: to_fixed_point(embedder.embed(text)))
        if entries:
            self._parse(entries[0].question)  # compiles the lexicon before anyone waits for it

    def __len__(self) -> int:
        return len(self._entries)

    def lists(self, question: str) -> bool:
        """Whether it is an approved question, word for word."""
        return question in self._verbatim

    def match(self, question: str, vector: NDArray[np.int16]) -> ApprovedAnswer | None:
        """Returns the approved answer to the question, whose embedding is `vector`, or None.

        An answer that is held for review can still win the match, and then None is returned.
        Otherwise the answer to a similar question would be spoken in its place.
        """
        if not self._entries:
            return None
        entry = self._verbatim.get(question) or self._match_paraphrase(question, vector)
        return entry if entry and not entry.held else None

    def _match_paraphrase(self, question: str, vector: NDArray[np.int16]) -> ApprovedAnswer | None:
        asked, unsure = parse_question(question, self._language), []
        for at, cosine in self._make_shortlist(question, vector) if asked.terms else ():
            entry = self._entries[at]
            found = compare_questions(
                asked, self._parse(entry.question), partial(self._parse, entry.answer)
            )
            if found and not found.unanswered and not found.missing:
                return entry
            # The multilingual embedder cannot tell one part's name from another's.
            if (
                found
                and cosine >= _MIN_COSINE
                and (self._language == "en" or not found.swaps_a_noun)
            ):
                unsure.append((at, found))
        odds = {
            at: self._score_match(asked, vector, at, found) for at, found in unsure[:_MAX_SCORED]
        }
        best = max(odds, key=odds.__getitem__, default=None)
        return self._entries[best] if best is not None and odds[best] > 0 else None

    def _score_match(
        self, asked: ParsedQuestion, vector: NDArray[np.int16], at: int, found: QuestionDifference
    ) -> float:
        def affinity(word: str) -> float:
            own = self._embed(word)
            return cosine_similarity(own, vector) - cosine_similarity(own, self._vectors[at])

        approved = self._parse(self._entries[at].question)
        similarity = cosine_similarity(self._embed(asked.words), self._embed(approved.words))
        return score_paraphrase(found, similarity, affinity)

    def _make_shortlist(self, question: str, vector: NDArray[np.int16]) -> list[tuple[int, float]]:
        """Returns the indices and cosines of the most similar approved questions.

        A shared number earns a bonus, since an embedding hardly tells error 17 from error 71.
        """
        cosines = np.einsum("ad,d->a", self._vectors, vector, dtype=np.int32).astype(np.int64)
        ranks = cosines.copy()
        for number in set(re.findall(r"\d+", question)) & self._with_number.keys():
            ranks[self._with_number[number]] += COSINE_UNIT // 4
        best = np.argsort(-ranks, kind="stable")[:_SHORTLIST_SIZE].tolist()
        near = ((at, int(cosines[at]) / COSINE_UNIT) for at in best)
        return [(at, cosine) for at, cosine in near if cosine >= _MIN_COSINE_FOR_SAME_TERMS]
