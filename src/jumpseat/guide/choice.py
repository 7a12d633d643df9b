"""Ranking the passages that search found, by the signs that each answers the question."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from jumpseat.bundle.text import Passage, spoken_words
from jumpseat.guide.asked import Asked
from jumpseat.guide.search import Line, Near, apart, best_lines
from jumpseat.guide.weights import Weights, weighed

MOST_WORDS = 70  # about 25 seconds of speech
_COSINE_IN_LOGITS = 20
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
    for count, enough in weights.rounds:
        for line in lines[len(logits) : count]:
            logits[line.sentence.titled] = read(line.sentence)
        if max(logits.values()) >= enough:
            break
    return logits


def ranked(
    nears: Iterable[Near], logits: dict[str, float], asked: Asked, weights: Weights
) -> list[Candidate]:
    """The passages that hold a sentence which was read, best first."""
    candidates = []
    for near in nears:
        read = [line for line in near.lines if line.sentence.titled in logits]
        if read:
            point = max(read, key=lambda line: _worth(line, logits))
            signs = _signs(near, point, logits[point.sentence.titled], asked)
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
        replace(rival, signs=rival.signs | {"whole": lead}, score=rival.score + weights.whole * lead)
        for rival, lead in zip(rivals, leads, strict=True)
    ]
    others = [c for c in candidates if not any(c is rival for rival in rivals)]
    return sorted(judged + others, key=lambda candidate: -candidate.score)


def _worth(line: Line, logits: dict[str, float]) -> float:
    return logits[line.sentence.titled] + _COSINE_IN_LOGITS * line.cosine


def _signs(near: Near, point: Line, logit: float, asked: Asked) -> dict[str, float]:
    passage, sentences = near.passage, near.passage.sentences
    first, words = passage.indices[0], spoken_words(passage.quote)
    fits = any(asked.fits(sentence.text) for sentence in sentences)
    return {
        "relevance": logit,
        "cosine": point.cosine,
        "words_shared": point.nearness - point.cosine,
        "passage_cosine": near.cosine,
        "passage_words_shared": near.nearness - near.cosine,
        "point_first": point is near.lines[0],
        "opens_section": first == 0,
        "opens_paragraph": passage.section.sentences[first - 1].block != sentences[0].block or first == 0,
        "table_fact": sentences[-1].kind == "fact",
        "has_figure": bool(_FIGURE.search(passage.quote)),
        "value_at_point": bool(asked.value) and asked.fits(point.sentence.quote),
        "value": bool(asked.value) and fits,
        "action": asked.how and fits,
        "length": min(words, MOST_WORDS) / MOST_WORDS,
        "too_long": words > MOST_WORDS,
    }
