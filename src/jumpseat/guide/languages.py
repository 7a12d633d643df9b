"""The languages that a guide can be built in, and the models that each uses."""

import re
from dataclasses import dataclass

from jumpseat.errors import JumpseatError
from jumpseat.models import defaults


@dataclass(frozen=True)
class Language:
    code: str
    name: str
    embedder: str  # a hub id, as is the reranker
    reranker: str


_ENGLISH = (defaults.ENGLISH_EMBEDDER, defaults.ENGLISH_RERANKER)
_MULTILINGUAL = (defaults.MULTILINGUAL_EMBEDDER, defaults.MULTILINGUAL_RERANKER)

LANGUAGES = {
    language.code: language
    for language in (
        Language("en", "English", *_ENGLISH),
        Language("de", "German", *_MULTILINGUAL),
        Language("zh", "Chinese", *_MULTILINGUAL),
    )
}


def language_named(code: str) -> Language:
    """Takes a code in any case, with or without a region ("de-AT", "zh_CN"), or an English name."""
    wanted = re.split(r"[-_.]", code.strip().casefold())[0]
    for language in LANGUAGES.values():
        if wanted in (language.code, language.name.casefold()):
            return language
    known = ", ".join(f"{language.code} ({language.name})" for language in LANGUAGES.values())
    raise JumpseatError(f"There is no language {code!r}. Choose one of {known}.")
