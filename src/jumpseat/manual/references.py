"""Removing what a listener cannot use: references to figures, pages and sections.

A reference that is an aside goes. One that its sentence needs is reworded, so that it stays whole.
"""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from jumpseat.manual.cues import ARROWS, is_function_word, looks_like_order
from jumpseat.manual.document import Block
from jumpseat.manual.outline import Element, Heading
from jumpseat.manual.prose import STEP, parse_notice
from jumpseat.text.sentences import split_sentences

FIGURE_NUMBER = r"[A-Z]?\d{1,4}(?:[.-]\d{1,3}){0,3}"
FIGURE_WORD = (
    r"(?:(?<!\ba )\b(?i:fig(?:ure)?s?|abb(?:ildung(?:en)?)?|illustrations?)\.?"
    r"|\bBild|(?<![地视试意])图)"
)
_NUMBERS = rf"{FIGURE_NUMBER}(?:[a-z]|[A-Z])?(?![A-Za-z\d]|[.,]\d)"
_NEXT_NUMBER = r"(?:(?: and | und |, )(?=[\d.-]+(?:[,).]|$| and| show))|[–、和])"
_FIGURE = rf"{FIGURE_WORD} ?{_NUMBERS}(?:{_NEXT_NUMBER}{_NUMBERS}){{0,5}}"
_PAGE = (
    r"(?:(?:\b(?:[Pp]ages?|Seiten?|pp?\.|S\.)|页码) ?\d{1,4}"
    r"(?:[-–]\d{1,4}|, \d{1,3}(?=[,.)]|$)){0,4}"
    r"(?!\d| of\b)|第 ?\d{1,4} ?页)"
)
_PICTURE = (
    r"(?:the |this )?(?:\w+ )?(?:fig(?:ure)?\b(?:\.(?= ?[a-z),]))?|illustration|picture)"
    r"(?: below| above| opposite)?(?! ?\d)"
)
_SEE = (
    r"(?:(?i:(?:please |also )?(?:see|refer(?: to)?|cf\.|siehe|vgl\.)(?: also| auch)?) "
    r"|请?(?:参阅|参见|详见|见))"
)
_ARROW = rf"(?:[{ARROWS}»] ?)"
_PLACE = rf"(?:{_FIGURE}|{_PAGE})"
_DETAIL = (
    r"(?: ?[①-⑳Ⓐ-Ⓩ㊀一]| \((?:arrows?|magnified view|inset|Pfeile?)\)"
    r"|, (?:item|[Pp]os\.) \w{1,2}\b)"
)
_NEXT_PLACE = r"(?:,? (?:and|or|und|oder) |[,;] | )(?:on )?"
_PLACES = rf"{_PLACE}{_DETAIL}?(?:{_NEXT_PLACE}{_ARROW}?{_PLACE}{_DETAIL}?){{0,8}}"
_SHOWN = (
    r"(?:(?i:as )?(?:[Ss]hown|[Ii]llustrated|[Ii]ndicated|[Dd]epicted|[Pp]ictured|[Dd]escribed)"
    r" (?:in|on)|[Aa]s in)"
)
_GONE = "\0"  # stands where something was removed, until the punctuation around it is mended

_HAS_REFERENCE = re.compile(rf"{_PLACE}|(?i:\bfig|illustration|picture)|如图|{_ARROW}")
REFERENCE = re.compile(_FIGURE)
UNNUMBERED = re.compile(rf"(?:{_SHOWN} |{_SEE}){_PICTURE}|如图所示")
_ASIDES = [
    re.compile(pattern)
    for pattern in (
        rf"[(（](?:{_SEE}|{_ARROW})[^()（）]{{0,80}}?{_PLACE}[^()（）\d]{{0,40}}[)）]",
        rf"[(（](?:{_SHOWN} |{_SEE}|[Oo]n )?(?:{_ARROW}?{_PLACES}|{_PICTURE}\.?)[)）]",
        rf"(?<!\bis )(?<!\bare )(?<!\bbe )(?<!\bas )\b{_SHOWN} (?:{_ARROW}?{_PLACES}|{_PICTURE})",
        rf"\b[Ww]ie (?:in |auf )?{_PLACES}(?: (?:dargestellt|gezeigt|abgebildet))?",
        rf"如(?:{_FIGURE} ?|[上下]?图)所示",
        rf"{_SEE}(?:{_ARROW}?{_PLACES}|{_PICTURE})(?: (?:below|above))?(?= ?(?:[.,;:)。，；）]|$))",
        rf"(?<!\bis)(?<!\bare) (?:on|auf) {_PAGE}",
    )
]
_POINTS_ONLY = re.compile(rf"{_SEE}{_ARROW}?(?:{_PLACES}|{_PICTURE}) (?:for|to|für)\b[^,;]*")
_SUBORDINATE = re.compile(r"(?:If|When|For|To|Wenn|Falls|Für|Zum|Zur|Weitere)\b|有关|如需")
_LEADS_TO_NOTHING = re.compile(rf"(?:{_SUBORDINATE.pattern})[^,，{_GONE}]*[,，]? ?{_GONE}\W*")
_SEE_PAGE = re.compile(rf"\(?{_SEE}[^.,;]{{1,80}} (?:on|auf) {_PAGE}\.?\)?\.?")
_LOOSE = re.compile(rf"{_ARROW}?{_PLACES}")
_GAP = re.compile(rf"(?:[,，;；:：]| [-–—])? ?{_GONE}(?:[ ,]*(?:and |or )?{_GONE})*(?P<comma> ?,)?")
_NEEDS_TITLE = re.compile(
    r"(?:\b(?:[Ss]ee|[Ss]iehe|also|under|unter|of|with|section|chapter|the|your|[Rr]efer to"
    r"|according to|(?:is|are|information) on)|(?:ed|wn|ion|ons|nd|\bis|\bare) in) $"
)
_UNKNOWN_TITLE = re.compile(
    r"[A-ZÄÖÜ\d][^\s,:;()⇒→.]*(?:(?: |\.(?=\d))[^\s,:;()⇒→.]+){0,8}"
    r"(?:,(?=[.,]|$)|(?=[.,;)]| ?[⇒→(]|$))"
)
_DANGLING_LINK = re.compile(r",? (?:and|or|und|oder) $")
_LINK = re.compile(rf",? ?(?:(?:and|or|und|oder) )?[{ARROWS}] ?")
_MAX_TITLE = 120  # characters
_MIN_STOCK_REPEATS = 10


class ReferenceRemover:
    """Removes the references from the blocks of one file, whose headings they may name."""

    def __init__(self, elements: Sequence[Element]) -> None:
        self.titles = {each.text for each in elements if isinstance(each, Heading)}
        texts = [each.text for each in elements if isinstance(each, Block)]
        targets = [
            bool(self.match_title(text, arrow.end()) or _LOOSE.match(text, arrow.end()))
            for text in texts
            for arrow in re.finditer(f"[{ARROWS}] ?", text)
            if text[arrow.end() : arrow.end() + 1].isalnum()
        ]
        # Elsewhere an arrow leads through a menu, or from a cause to its result.
        self.arrows_refer = 2 * sum(targets) > len(targets)
        pointers = Counter(text for text in texts if "⇒" in text)
        openers = Counter(
            block.text
            for heading, block in pairwise(elements)
            if isinstance(heading, Heading) and block.text in pointers
        )
        self.stock = {text for text, count in openers.items() if count >= _MIN_STOCK_REPEATS}

    def match_title(self, text: str, start: int) -> str:
        """Returns the longest heading that the text has at `start`, or ""."""
        rest = text[start : start + _MAX_TITLE]
        ends = [end.start() for end in re.finditer(r"(?<=\S)(?!\w)", rest)]
        return next((rest[:end] for end in reversed(ends) if rest[:end] in self.titles), "")

    def remove(self, text: str, introduced: bool = False) -> str:
        """Returns what is left, or "". A block that is `introduced` must complete its lead-in."""
        if text in self.stock or (_SEE_PAGE.fullmatch(text) and not introduced):
            return ""
        if not (self.arrows_refer or _HAS_REFERENCE.search(text)):
            return text
        notice, step = parse_notice(text), STEP.match(text)
        start = len(text) - len(notice[2]) if notice else step.end() if step else 0
        sentences = split_sentences(text[start:])
        kept = [self.remove_from_sentence(sentence) for sentence in sentences]
        if kept == sentences:
            return text
        rest = re.sub("(?<=[。！？]) ", "", " ".join(filter(None, kept)))
        return text[:start] + rest if rest else ""

    def remove_from_sentence(self, sentence: str) -> str:
        if _POINTS_ONLY.fullmatch(sentence):
            return ""
        text = sentence
        if _HAS_REFERENCE.search(text):
            for aside in _ASIDES:
                text = aside.sub(_GONE, text)
            text = _LOOSE.sub(_reword_place, text)
        if self.arrows_refer:
            text = self.remove_arrows(self.remove_bare_title(text))
        if text == sentence:
            return text
        if _LEADS_TO_NOTHING.fullmatch(text) and re.search(_SEE, sentence):
            return ""
        return _close_gaps(text)

    def remove_arrows(self, text: str) -> str:
        """Removes each chain such as "⇒ Seats, ⇒ Belts", or only its arrows after "see"."""
        parts, at = [], 0
        while arrow := re.compile(f"[{ARROWS}] ?").search(text, at):
            before, titles, link = text[at : arrow.start()], [], arrow
            while True:
                unknown = _UNKNOWN_TITLE.match(text, link.end())
                title = self.match_title(text, link.end()) or (unknown[0] if unknown else "")
                titles.append(title.strip(", "))
                at = link.end() + len(title)
                if not (following := _LINK.match(text, at)):
                    break
                link = following
            named = " and ".join(filter(None, titles)) or "this manual"
            needed = _NEEDS_TITLE.search(before[-30:])
            parts.append(before + named if needed else _DANGLING_LINK.sub("", before) + _GONE)
            if text[at - 1] == " " and text[at : at + 1].isalnum():
                parts.append(" ")
        return "".join(parts) + text[at:]

    def remove_bare_title(self, text: str) -> str:
        """Removes a reference at a sentence's end whose arrow was lost: "Park the car Parking."."""
        body = text.rstrip(".")
        for word in re.finditer(r"([a-z]+|\)) (?=[A-Z])", body[-_MAX_TITLE:]):
            start = len(body) - len(body[-_MAX_TITLE:]) + word.end()
            title = body[start:]
            is_name = title.istitle() and (" " in title or title.lower() not in body)
            leads = is_function_word(word[1]) or _NEEDS_TITLE.search(body[:start])
            if title in self.titles and not (is_name or leads or word[1] in ("select", "menu")):
                return body[:start] + _GONE + text[len(body) :]
        return text


def _reword_place(place: re.Match[str]) -> str:
    """Returns what replaces a reference that no aside holds."""
    before, after = place.string[: place.start()], place.string[place.end() :]
    word = before.rstrip().rpartition(" ")[2]
    pointed = bool(re.match(_ARROW, place[0]))
    is_subject = not before and not pointed and bool(re.match(" [a-z]|[\u4e00-\u9fff]", after))
    is_object = (
        is_function_word(word) or word in ("on", "auf", "aus") or word[-1:] in tuple("见阅在")
    )
    if pointed:
        is_object = bool(_NEEDS_TITLE.search(before))
    if not REFERENCE.search(place[0]):
        english = "age" in place[0]
        if is_object and word in ("on", "auf"):
            return "another page" if english else "einer anderen Seite"
        if english and is_object and not after.lstrip(".)"):
            return place[0] if word == "to" and not re.search("[Rr]efer", before) else "this manual"
        # "Page 2" may also be a page of the product's display.
        return place[0] if (english and not pointed) or is_subject or is_object else _GONE
    if not (is_subject or is_object):
        return _GONE
    if "图" in place[0]:
        return "图"
    if re.search("Abb|Bild", place[0]):
        return f"{'Die' if is_subject else 'der' if word != 'siehe' else 'die'} Abbildung"
    return "picture" if word.lower() == "the" else "The picture" if is_subject else "the picture"


def _close_gaps(text: str) -> str:
    """Mends the spaces and punctuation around what was removed."""
    opens = text.lstrip("( ").startswith(_GONE)
    text = _GAP.sub(_close_gap, text)
    text = re.sub(r" ?[(（] ?[)）]|(?<=[(（])[ ,;]+| +(?=[.,;:)。，])", "", text)
    text = " ".join(text.split())
    if opens:
        text = text.lstrip(",，:：;. ")
        text = text[:1].upper() + text[1:]
    return text if any(map(str.isalnum, text)) else ""


def _close_gap(gap: re.Match[str]) -> str:
    """Returns what stays of a gap, with the commas or the other mark around it."""
    after = gap.string[gap.end() : gap.end() + 40]
    mark = gap[0].partition(_GONE)[0].rstrip()
    if not after or after[0] in ".;:)。；），":
        return ""
    if not gap["comma"]:
        return mark + " " * after[0].isascii()
    opens_clause = re.match(" (?:and|or|but|then) ", after) or looks_like_order(after.lstrip())
    return "," if not mark or opens_clause or _SUBORDINATE.match(gap.string) else ""
