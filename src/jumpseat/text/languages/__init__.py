"""The languages that a guide can be built in. Each has a folder, named by its code.

A folder's `__init__.py` holds its `Language`, `grammar.py` how it forbids, permits and asks, and
`lexicon.txt` the words by which approved questions are matched.
"""

import re

from jumpseat.errors import JumpseatError
from jumpseat.text.languages import de, en, zh
from jumpseat.text.languages.base import Language

LANGUAGES = {language.code: language for language in (en.LANGUAGE, de.LANGUAGE, zh.LANGUAGE)}


def language_named(code: str) -> Language:
    """Returns the language for a code in any case, with or without a region, or an English name."""
    wanted = re.split(r"[-_.]", code.strip().casefold())[0]
    for language in LANGUAGES.values():
        if wanted in (language.code, language.name.casefold()):
            return language
    known = ", ".join(f"{language.code} ({language.name})" for language in LANGUAGES.values())
    raise JumpseatError(f"There is no language {code!r}. Choose one of {known}.")
