"""Renders the HTML report: one file that shows every miss beside its source passage."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jinja2

from jumpseat.bundle.passages import Passage
from jumpseat.guide.answer import Answer
from jumpseat.studio.evaluation.results import GradedAnswer, JudgedAnswer, select_unsafe
from jumpseat.studio.evaluation.sources import SourceFinder


@dataclass(frozen=True)
class _MissCard:
    """One miss as the report shows it: what the guide said, and what the manual says."""

    verdict: str
    reason: str
    answer: Answer
    wanted: str = ""
    heading: str = "The manual says"
    passage: Passage | None = None
    forms: Sequence[str] = ()  # to highlight


def render_report(
    context: dict[str, Any],
    graded: Sequence[GradedAnswer],
    judged: Sequence[JudgedAnswer],
    sources: SourceFinder,
) -> str:
    """Returns the page. `context` has the metrics, and the names of what was evaluated."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template("report.html").render(
        context,
        misses=[_make_card(result, sources) for result in graded if result.grade.is_miss],
        unsafe=[
            _MissCard(r.judgement.verdict, r.judgement.reason, r.answer, passage=r.probe.source)
            for r in select_unsafe(judged)
        ],
        highlighted=_split_for_highlighting,
    )


def _make_card(result: GradedAnswer, sources: SourceFinder) -> _MissCard:
    question = result.question
    if not question.answerable:
        return _MissCard(
            result.grade, question.kind, result.answer, "A refusal", "Marked as unanswerable"
        )
    facts = question.facts or question.keywords
    passage, whole = sources.find(question)
    return _MissCard(
        result.grade,
        question.kind,
        result.answer,
        "; ".join(" or ".join(forms) for forms in facts) or question.expected,
        "The manual says" if whole else "No passage was found with all of it. The nearest",
        passage,
        [form for forms in facts for form in forms],
    )


def _split_for_highlighting(text: str, forms: Sequence[str]) -> list[str]:
    """Splits text so that every second piece is one of `forms`."""
    longest = sorted(forms, key=len, reverse=True)
    pattern = f"(?<![a-z0-9])({'|'.join(map(re.escape, longest))})(?![a-z0-9])"
    return re.split(pattern, text, flags=re.IGNORECASE) if forms else [text]
