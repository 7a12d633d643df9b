"""From the models' scores to the units that are said, and to the chance that they are right.

Everything here is a function of plain data, with the same result on every CPU.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from jumpseat.bundle.passages import MAX_ANSWER_WORDS
from jumpseat.bundle.ranking import RankingParameters
from jumpseat.bundle.units.unit import Unit
from jumpseat.guide.probability import log, sigmoid, softmax
from jumpseat.text.analyzer import search_words
from jumpseat.text.length import spoken_words

# Another unit is said too if it is at least this likely, as a share of the best one's probability.
_SAME_SECTION, _OTHER_SECTION, _PROHIBITION, _LIKE_ROW, _OTHER_ROW = 0.1, 0.3, 0.15, 0.1, 0.25
_ANSWERS_ALONE = 1  # the reranker's logit that a unit of another section needs as well
_WORDS_FOR_SECOND_UNIT = 45
_MAX_DIFFERING_WORDS = 2  # between like rows, apart from their figures


@dataclass(frozen=True)
class Candidate:
    """A unit, with its features for a question, and the probability that it is the best answer."""

    unit: Unit
    features: dict[str, float]
    score: float
    probability: float


def weighted_sum(features: dict[str, float], weights: dict[str, float]) -> float:
    return math.fsum(weight * features.get(name, 0) for name, weight in weights.items())


def rank_candidates(
    found: Sequence[tuple[Unit, dict[str, float]]], parameters: RankingParameters
) -> list[Candidate]:
    """Returns them best first. What their probabilities leave of 1 is that of "none of these"."""
    scores = [weighted_sum(features, parameters.weights) for _, features in found]
    rows = zip(found, scores, softmax([*scores, parameters.none]), strict=False)
    ranked = (Candidate(*pair, score, probability) for pair, score, probability in rows)
    return sorted(ranked, key=lambda candidate: -candidate.score)


def select_units(candidates: Sequence[Candidate], query: str, language: str) -> list[Unit]:
    """Returns the best unit, and then those that must or may be heard with it.

    A prohibition that the question touches is always heard. So is each row of a table that the
    question does not tell from the best one: a driver who names no wheel must not hear one
    wheel's pressure as if it were the only one.
    """
    best, *others = candidates
    chosen = [best.unit]
    words = spoken_words(best.unit.quote) * (not best.unit.steps)
    for other in others:
        unit, share = other.unit, other.probability / max(best.probability, 1e-12)
        if unit.steps or is_said(unit, chosen):
            continue
        longer = words + spoken_words(unit.quote)
        has_rule = any(each.sentence.forbids for each in chosen)
        if unit.sentence.forbids and share >= _PROHIBITION and not has_rule:
            wanted = True
        elif best.unit.steps:
            wanted = False
        elif unit.section is not best.unit.section:
            is_close = share >= _OTHER_SECTION and other.features["reranker"] > _ANSWERS_ALONE
            wanted = is_close and longer <= _WORDS_FOR_SECOND_UNIT
        elif share >= _LIKE_ROW and _is_like_row(best.unit, unit, query, language):
            wanted = longer <= MAX_ANSWER_WORDS
        else:
            least = _OTHER_ROW if unit.sentence.kind == "fact" else _SAME_SECTION
            wanted = share >= least and longer <= _WORDS_FOR_SECOND_UNIT
        if wanted:
            chosen.append(unit)
            words = longer
    return chosen


def add_context(chosen: Sequence[Unit], nearby: Sequence[Unit], words: int) -> list[Unit]:
    """Adds the first of `nearby` for as long as the answer stays within `words`.

    In the result, prohibitions follow the best unit, and then the rest of its section.
    """
    filled = list(chosen)
    for unit in () if chosen[0].steps else nearby:
        if not (unit.steps or is_said(unit, filled)):
            texts = {sentence.text for each in (*filled, unit) for sentence in each.sentences}
            if sum(map(spoken_words, texts)) > words:
                break
            filled.append(unit)
    best, *others = filled
    others.sort(key=lambda unit: (not unit.sentence.forbids, unit.section is not best.section))
    return [best, *others]


def is_said(unit: Unit, chosen: Sequence[Unit]) -> bool:
    """Whether the chosen units hold this one's own sentence, which a manual may print twice."""
    if unit.steps:
        return any(each.steps and each.quote == unit.quote for each in chosen)
    return any(
        unit.sentence.text == sentence.text for each in chosen for sentence in each.sentences
    )


def describe_choice(candidates: Sequence[Candidate], chosen: Sequence[Unit]) -> dict[str, float]:
    """Returns the features from which the confidence is computed."""
    said = math.fsum(each.probability for each in candidates if is_said(each.unit, chosen))
    section = chosen[0].section
    nearby = math.fsum(each.probability for each in candidates if each.unit.section is section)
    anywhere = math.fsum(each.probability for each in candidates)
    shares = {"said": said, "in_section": nearby, "in_manual": anywhere}
    return {"base": 1} | {name: _to_log_odds(share) for name, share in shares.items()}


def estimate_confidence(features: dict[str, float], parameters: RankingParameters) -> float:
    return round(sigmoid(weighted_sum(features, parameters.confidence)), 3)


def may_answer(features: dict[str, float], parameters: RankingParameters) -> bool:
    """The answer must be likely to be right, and "none of these" must be unlikely."""
    is_covered = features["in_manual"] >= _to_log_odds(1 - parameters.none_below)
    return is_covered and estimate_confidence(features, parameters) >= parameters.answer_above


def _to_log_odds(share: float) -> float:
    bounded = min(max(share, 1e-3), 1 - 1e-3)
    return log(bounded / (1 - bounded))


def _is_like_row(best: Unit, other: Unit, query: str, language: str) -> bool:
    if not best.sentence.kind == other.sentence.kind == "fact":
        return False
    own, theirs = (set(search_words(unit.sentence.text, language)) for unit in (best, other))
    named = own.intersection(search_words(query, language))
    return named <= theirs and sum(map(str.isalpha, own ^ theirs)) <= _MAX_DIFFERING_WORDS
