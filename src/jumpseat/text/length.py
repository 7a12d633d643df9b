"""The length of a text as speech, in any script."""

import re

HAN = "\u3400-\u4dbf\u4e00-\u9fff\U00020000-\U0003134f"  # for a character class
HAN_PER_WORD = 2  # Chinese is spoken at about five characters a second, and English at 2.7 words


def spoken_words(text: str) -> int:
    """Returns the number of English words that take as long to say as the text."""
    others, characters = re.subn(f"[{HAN}]", " ", text)
    if not characters:
        return len(text.split())
    return -(-characters // HAN_PER_WORD) + len(re.findall(r"\w+", others))
