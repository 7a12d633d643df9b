"""Ranking the passages that search found, by the signs that each answers the question."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from jumpseat.bundle.text import MOST_WORDS, Passage
from jumpseat.guide.retrieval.question_types import shows_how
from jumpseat.guide.retrieval.search import Line, Near, apart, best_lines
from jumpseat.guide.retrieval.weights import Weights, weighed
from jumpseat.text.length import spoken_words

_COSINE_IN_LOGITS = 20
_LATER_STEP = re.compile(r"(?!1\.)\d+\. ")
_FIGURE = re.compile(r"\d\d")

Read = Callable[[Passage], float]  # the reranker's logit for a text, beside the question


@dataclass(frozen=True)
class Candidate:
    passage: Passage
    point: Passage  # the sentence of it that answers best
    signs: dict[str, float]
    score: float


def read_lines(nears: list[Near], read: Read, weights: Weights) -> dict[str, float]:
    """The reranker reads the nearest sentences in rounds, until one clearly answers."""
    lines, logits = best_lines(nears), dict[str, float]()
    for count in weights.rounds:
        for line in lines[len(logits) : count]:
            logits[line.sentence.titled] = read(line.sentence)
        if max(logits.values()) >= weights.enough:
            break
    return logits


def ranked(
    nears: Iterable[Near], logits: dict[str, float], question: str, weights: Weights
) -> list[Candidate]:
    """The passages that hold a sentence which was read, best first."""
    candidates = []
    for near in nears:
        read = [line for line in near.lines if line.sentence.titled in logits]
        if read:
            point = max(read, key=lambda line: _worth(line, logits))
            signs = _signs(near, point, logits[point.sentence.titled], question)
            score = weighed(signs, weights.choice)
            candidates.append(Candidate(near.passage, point.sentence, signs, score))
    return sorted(candidates, key=lambda candidate: -candidate.score)


def settled(candidates: list[Candidate], read: Read, weights: Weights) -> list[Candidate]:
    """In a close call, the reranker reads the rivals whole."""
    close = [c for c in candidates if candidates[0].score - c.score < weights.close]
    rivals = apart(close)[: weights.rivals]
    if len(rivals) < 2:
        return candidates
    wholes = [read(rival.passage) for rival in rivals]
    leads = (whole - min(wholes) for whole in wholes)
    judged = [
        replace(
            rival, signs=rival.signs | {"whole": lead}, score=rival.score + weights.whole * lead
        )
        for rival, lead in zip(rivals, leads, strict=True)
    ]
    others = [c for c in candidates if not any(c is rival for rival in rivals)]
    return sorted(judged + others, key=lambda candidate: -candidate.score)


def _worth(line: Line, logits: dict[str, float]) -> float:
    return logits[line.sentence.titled] + _COSINE_IN_LOGITS * line.cosine


def _signs(near: Near, point: Line, logit: float, question: str) -> dict[str, float]:
    passage, sentences = near.passage, near.passage.sentences
    first = passage.indices[0]
    # All entries of a list share its introduction, which therefore cannot tell them apart.
    body = [line for line in near.lines if not line.sentence.sentences[0].introduces] or near.lines
    return {
        "relevance": logit,
        "nearness": max(line.nearness for line in body),
        "passage_cosine": near.cosine,
        "passage_words": near.nearness - near.cosine,
        "opens_section": first == 0,
        "opens_paragraph": first == 0
        or passage.section.sentences[first - 1].block != sentences[0].block,
        "later_step": bool(_LATER_STEP.match(body[0].sentence.quote)),
        "table_fact": sentences[-1].kind == "fact",
        "figure": bool(_FIGURE.search(passage.quote)),
        "action": shows_how(question, passage.quote),
        "too_long": spoken_words(passage.quote) > MOST_WORDS,
    }
