"""The analyzer, which turns text into the terms that keyword search compares.

A bundle's index stores these terms, so a change here needs a new bundle format.
"""

import unicodedata

from jumpseat.text.languages import LANGUAGES


def search_words(text: str, language: str = "en") -> list[str]:
    """Returns the text's search terms, such as stems without stop words."""
    return LANGUAGES[language].analyze(unicodedata.normalize("NFKC", text).casefold())
