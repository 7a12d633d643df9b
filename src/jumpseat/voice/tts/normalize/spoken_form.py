"""Written English as a person would say it."""

import re
import unicodedata

from jumpseat.text.notation import mark_minus_signs, standardize_figures
from jumpseat.voice.tts.normalize.markup import strip_markup
from jumpseat.voice.tts.normalize.references import drop_callouts, drop_figure_references
from jumpseat.voice.tts.normalize.verbalizer import verbalize

_VARIANTS = str.maketrans(
    {"’": "'", "‘": "'", "º": "°", "˚": "°", "№": "#", "⩽": "≤", "≦": "≤", "⩾": "≥", "≧": "≥"}
    | dict.fromkeys("™®©\u00ad\u200b\u200c\u200d\u2060\ufe0f\ufeff\ufffe", "")
)
# A typesetter's hyphen at a line's end, after which some bundles also have a full stop.
_BROKEN_WORD = re.compile(r"(?<=[a-z])‐\.? (?=[a-z])(?!(?:and|or|und|oder)\b)")
_PLUS_OR_MINUS = re.compile(r"\+ ?/ ?[-–−]|\+[-–−](?= ?\d)")
_FRACTION = re.compile(r"[¼-¾⅐-⅞]|[⁰¹²³⁴-⁹]{1,2}[⁄/][₀-₉\d]{1,2}")
_RAISED = re.compile("[⁻⁰¹²³⁴-⁹]+")
_CIRCLED = re.compile("[①-⒛❶-➓]")


def to_spoken_form(text: str) -> str:
    """Return `text` as words and the punctuation that marks pauses, with no digits or markup."""
    text = drop_callouts(drop_figure_references(_to_plain_text(text), "the picture"))
    return _tidy_punctuation(verbalize(_normalize_unicode(standardize_figures(text))))


def prepare_for_espeak(text: str) -> str:
    """For languages whose figures espeak reads. It says a minus only if it is a − on the figure."""
    text = mark_minus_signs(drop_figure_references(_to_plain_text(text)))
    return " ".join(re.sub(r"− ?(?=\d)", " −", text).split())


def _to_plain_text(text: str) -> str:
    return _BROKEN_WORD.sub("", strip_markup(text.translate(_VARIANTS)).translate(_VARIANTS))


def _normalize_unicode(text: str) -> str:
    # Unicode's own normalization would turn 10³ into 103, and 1½ into 11⁄2.
    text = _FRACTION.sub(lambda it: f" {unicodedata.normalize('NFKC', it[0])} ", text)
    text = _RAISED.sub(r"^\g<0>", re.sub(r"(?<=\d)- (?=\d+⁄)", " ", text))
    text = _CIRCLED.sub(lambda it: f" {unicodedata.numeric(it[0]):.0f} ", text)
    # A character at a time, because reordering a long run of accents takes quadratic time.
    text = "".join(unicodedata.normalize("NFKC", char) for char in text)
    text = _PLUS_OR_MINUS.sub("±", text).replace("<=", "≤").replace(">=", "≥")
    return " ".join(text.split())


def _tidy_punctuation(text: str) -> str:
    text = re.sub(r"[()\[\]{}|—–•→]|(?<= )-+(?= )|--+", ",", text)
    text = "".join(
        char if unicodedata.category(char)[0] in "LM" or char in ".,;:!?'-" else " "
        for char in text
    )
    text = re.sub(r"(?<=\w) +'s\b", "'s", text)
    text = " ".join(re.sub(r"(?<!\w)['-]|['-](?!\w)", " ", text).split())
    return (
        re.sub(r" ?[.,;:!?][ .,;:!?]*", _pick_strongest_mark, text).lstrip(" .,;:!?").rstrip(" ,")
    )


def _pick_strongest_mark(marks: re.Match[str]) -> str:
    return next(mark for mark in "?!.:;," if mark in marks[0]) + " "
