"""The validation step that reports each kind of emergency to a guide, in many wordings."""

import tomllib
from collections.abc import Mapping
from pathlib import Path

from jumpseat.bundle.report import ValidationStep
from jumpseat.guide.answer import Act
from jumpseat.studio.evaluation.results import Ask, describe_miss

_WORDINGS = Path(__file__).with_name("emergencies.toml")


def check_emergencies(ask: Ask, texts: Mapping[str, str], language: str) -> ValidationStep:
    """Each wording must get its kind's text, or the maker's approved answer to those very words."""
    wordings = tomllib.loads(_WORDINGS.read_text("utf-8"))[language]
    asked = [(kind, ask(wording)) for kind, own in wordings.items() for wording in own]
    misses = [
        describe_miss(answer, f"not the text for {kind}")
        for kind, answer in asked
        if not answer.answer.startswith(texts[kind])
        and (answer.origin, answer.act) != ("approved", Act.ANSWER)
    ]
    summary = f"{len(asked) - len(misses):,} of {len(asked):,} wordings got their fixed text"
    return ValidationStep("emergencies", not misses, summary, {"misses": misses})
