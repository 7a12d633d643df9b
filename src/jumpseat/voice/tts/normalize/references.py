"""Dropping what points at a picture, which a listener cannot see: "⇒ Fig. 58", "lever (2)"."""

import re

_NUMBER = r"\d{1,4}(?:[.-]\d{1,3})?[A-Za-z]?\b(?: ?[①-⑳]| \(\d\d?\))?"
_AND = "(?:, | and | or | thr(?:u|ough) )"
# In lower case, "figure" may be a value, a digit or a shape, unless something points at it.
_NAME = (
    r"\b(?:(?i:figs?)\.? ?|Abb\. ?|(?:Figures?|FIGURES?|Illustration|Abbildung) "
    r"|(?:(?<=\()|(?<=[Ss]ee )|(?<=\b[Ii]n )|(?<=efer to )|(?<=[⇒→] ))figures? )"
)
_ANOTHER = rf"{_AND}(?:(?:⇒ ?)?{_NAME}{_NUMBER}|{_NUMBER}(?= ?(?:[.,;:)](?!\d)|$)))"
_FIGURES = rf"{_NAME}{_NUMBER}(?:{_ANOTHER}){{0,6}}"
_REFERENCE = rf"(?:[⇒→] ?)?{_FIGURES}"
_SEE = r"(?i:\b(?:see(?: also)?|refer to|cf\.|siehe|vgl\.) )"

_ASIDE = re.compile(
    rf" ?[(\[]{_SEE}?{_REFERENCE}(?:,? (?:item|pos\.) \d\d?)? ?[)\]]| ?\(arrows?\)"
    rf"|,? ?{_SEE}{_REFERENCE}(?= ?(?:[.,;:)]|$))"
)
# Here the sentence needs a noun in the reference's place.
_NOUN = re.compile(
    rf"(?P<before>(?i:\b(?:see|shown in|key to|refer to|of|(?:in|to|from|with|use)(?! [⇒→])) ))"
    rf"{_REFERENCE}|(?:^|(?<=[.!?] )){_FIGURES}(?= [a-z]+s\b)"
)
_POINTER = re.compile(rf"{_REFERENCE}|⇒(?= ?(?:[.,;:)⇒]|$))")

_CALLOUT = r"(?:\([1-9]\d?[a-z]?(?:, ?[1-9]\d?){0,6}\)|[①-⑳❶-❿➀-➓])"
_PART = re.compile(
    rf"\b(?P<word>[^\W\d]{{2,}}+) ?{_CALLOUT}(?:(?:,| and| or)? {_CALLOUT}){{0,6}}(?!\w)"
)
# After these, the number is what the sentence is about.
_NEEDS_ITS_NUMBER = re.compile(
    r"(?:position|step|level|gear|setting|mode|stage|number|item|page|note|limit|speed|age"
    r"|fuse|relay|pin|quantity|qty)s?"
    r"|the|to|at|in|on|of|from|and|or|then|is|are|press|select|see",
    re.IGNORECASE,
)
# Brackets then hold the values of a setting, or number the clauses.
_NO_CALLOUTS = re.compile(r"\(0\)|(?:^|[.:;] )\(1\) ")


def drop_figure_references(text: str, picture: str = "") -> str:
    """Returns the text without them. `picture` stands in for one that a sentence cannot lose."""
    text = _ASIDE.sub("", text)
    if picture:
        text = _NOUN.sub(lambda match: (match["before"] or "") + picture, text)
    return _POINTER.sub(" ", text)


def drop_callouts(text: str) -> str:
    """Returns the text without the numbers that tie its parts to a picture."""
    if _NO_CALLOUTS.search(text):
        return text
    return _PART.sub(_name_part, text)


def _name_part(part: re.Match[str]) -> str:
    if _NEEDS_ITS_NUMBER.fullmatch(part["word"]):
        return part[0].replace("(", " ").replace(")", "")
    return part["word"]
