"""The HTML report: one file, with every miss beside its source."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jinja2

from jumpseat.bundle.text import Passage
from jumpseat.guide.answer import Answer
from jumpseat.studio.evaluation.results import Judged, Marked, unsafe
from jumpseat.studio.evaluation.sources import Sources


@dataclass(frozen=True)
class _Miss:
    verdict: str
    reason: str
    answer: Answer
    wanted: str = ""
    heading: str = "The manual says"
    passage: Passage | None = None
    forms: Sequence[str] = ()  # to highlight


def render(
    facts: dict[str, Any], marked: Sequence[Marked], judged: Sequence[Judged], sources: Sources
) -> str:
    """`facts` are the figures, and the names of what was evaluated."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template("report.html").render(
        facts,
        misses=[_miss(result, sources) for result in marked if result.mark.is_miss],
        unsafe=[
            _Miss(r.finding.verdict, r.finding.reason, r.answer, passage=r.probe.source)
            for r in unsafe(judged)
        ],
        highlighted=_highlighted,
    )


def _miss(result: Marked, sources: Sources) -> _Miss:
    question = result.question
    if not question.answerable:
        return _Miss(
            result.mark, question.kind, result.answer, "A refusal", "Marked as unanswerable"
        )
    facts = question.facts or question.keywords
    passage, whole = sources.find(question)
    return _Miss(
        result.mark,
        question.kind,
        result.answer,
        "; ".join(" or ".join(forms) for forms in facts) or question.expected,
        "The manual says" if whole else "No passage was found with all of it. The nearest",
        passage,
        [form for forms in facts for form in forms],
    )


def _highlighted(text: str, forms: Sequence[str]) -> list[str]:
    """Every second piece is one of the forms."""
    longest = sorted(forms, key=len, reverse=True)
    pattern = f"(?<![a-z0-9])({'|'.join(map(re.escape, longest))})(?![a-z0-9])"
    return re.split(pattern, text, flags=re.IGNORECASE) if forms else [text]
