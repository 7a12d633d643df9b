"""Written English as a person would say it."""

import re
import unicodedata

from jumpseat.voice.tts.normalize.markup import strip_markup
from jumpseat.voice.tts.normalize.verbalizer import verbalize

_VARIANTS = {
    **{"’": "'", "‐": "-", "‑": "-", "‒": "–", "⁄": "/", "º": "°", "˚": "°"},
    **dict.fromkeys("™®©\u00ad\u200b\u200c\u200d\ufeff\ufffe", ""),
}
_THIN_THOUSANDS = re.compile(r"(?<=\d)[\u2009\u202f](?=\d{3}\b)")
_RAISED = re.compile("[⁻⁰¹²³⁴-⁹]+")
_SELF_CONTAINED = re.compile("[¼-¾⅐-⅞①-⒛]")
_LOOSE_MINUS = re.compile(r"\b(to|below|above|at|of|than|from|and) ?[-–] ?(?=\d{1,3} ?°)")


def to_spoken_form(text: str) -> str:
    """Return `text` as words and the punctuation that marks pauses, with no digits or markup."""
    text = _normalize_unicode(strip_markup(_THIN_THOUSANDS.sub(",", text)))
    return _tidy_punctuation(verbalize(text))


def _normalize_unicode(text: str) -> str:
    # Unicode's own normalization would turn 10³ into 103, and 1½ into 11/2.
    text = _SELF_CONTAINED.sub(r" \g<0> ", _RAISED.sub(r"^\g<0>", text))
    variants = str.maketrans(_VARIANTS)
    # A character at a time, because reordering a long run of accents takes quadratic time.
    text = "".join(unicodedata.normalize("NFKC", char) for char in text.translate(variants))
    text = text.translate(variants).replace("+/-", "±").replace("<=", "≤").replace(">=", "≥")
    return _LOOSE_MINUS.sub(r"\1 −", " ".join(text.split()))


def _tidy_punctuation(text: str) -> str:
    text = re.sub(r"[()\[\]{}|—–•→]|(?<= )-+(?= )|--+", ",", text)
    text = "".join(
        char if unicodedata.category(char)[0] in "LM" or char in ".,;:!?'-" else " "
        for char in text
    )
    text = re.sub(r"(?<=\w) 's\b", "'s", text)
    text = " ".join(re.sub(r"(?<!\w)['-]|['-](?!\w)", " ", text).split())
    return (
        re.sub(r" ?[.,;:!?][ .,;:!?]*", _pick_strongest_mark, text).lstrip(" .,;:!?").rstrip(" ,")
    )


def _pick_strongest_mark(marks: re.Match[str]) -> str:
    return next(mark for mark in "?!.:;," if mark in marks[0]) + " "
