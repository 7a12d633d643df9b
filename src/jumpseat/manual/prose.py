"""Text helpers for all readers: cleaning, and recognising steps, bullets and notices.

A notice is a warning or a note, and its label is the word that opens it, such as "Caution".
"""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import replace

from jumpseat.manual.document import Block, BlockKind

BULLETS = "•●○◦▪▫■□◆◇♦►▶▸▷‣⁃∙·➢➤➔❖❒❑"
_WARNINGS = "warnings?|cautions?|danger|attention|warnung|vorsicht|gefahr|achtung|警告|危险|警示"
_NOTES = "notes?|notice|tips?|hint|important|information|hinweise?|tipp|wichtig|注意|注|提示"
_CJK = "\u3000-\u30ff\u3400-\u9fff\uff00-\uffef"

NOTICE = re.compile(
    rf"(?:[⚠△▲!ⓘℹ*✽❈]\s*|\[!)?(?:(?P<warning>{_WARNINGS})|(?P<note>{_NOTES}))"
    r"(?P<mark>\s*[:：!\]]+|\s+[-–—]\s|\.(?=\s)|\s*$|\s)\s*",
    re.IGNORECASE,
)
STEP = re.compile(
    r"(?:(?i:step|schritt) (\d{1,3}) ?[.:)]|\(?(\d{1,3}) ?[.)、])(?:\s+|(?=[^\W\d]{2}))"
)
ITEM = re.compile(rf"[{BULLETS}]\s*|(?:[–—+]|\(?[a-z]\)|[a-z]\.)\s+(?![\d\s]|[A-Za-z]\.)|[-*]\s+")
# Superscript digits may also be powers, so they count only if a note has them.
FOOTNOTE_MARK = r"(?:\*{1,4}[\d⁰¹²³⁴-⁹]?|[†‡#^]|[⁰¹²³⁴-⁹]{1,2})"
SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
_LAST_MARK = re.compile(r" ?(?:\*{1,4}[\d⁰¹²³⁴-⁹]?|[†‡]|(?<![mnt])(?<!10)[⁰¹²³⁴-⁹]{1,2})$")
_SENTENCE_END = re.compile(r"[.!?:;。！？：；][\"'”’)\]）*]*$")
_LEAD_IN = re.compile(
    r"^(?:To|If|When|Do not|Never|Always|Make sure|In order) .*:$"
    r"| (?:to|on|in|by|of|that|if|when|are|is|not|follows|following):$"
)
_ENGLISH = frozenset(("the", "and", "of", "to", "with", "your", "when", "are", "for", "this"))
_IS_CJK = re.compile(f"[{_CJK}]")
_INVISIBLE = re.compile(
    r"\x1b\[[\d;]*m|[\x00-\x08\x0e-\x1f\x7f\xad\u200b\u200e\u200f\u2060\ufe0f\ufeff\ue000-\uf8ff]"
)
_DASH_LINE = re.compile(r"\s*[-–−*+•] ")
_SIGNED = re.compile(r"(\s*)[-–−] (?=\d[\d.,]* ?(?:°|℃|℉|º|degrees?\b|Grad\b|dB))")
_SPACED_MINUS = re.compile(
    r"(?:(?<=[(=] )|(?<=\()|(?<=: )|\b(?P<word>(?:as|at|to|of|is|from|below|above|under|than|and"
    r"|between|about|bis|von|bei|unter|ab) ))[-–−] (?=\d[\d.,]* ?(?:°|℃|℉|º|degrees?\b|Grad\b|dB))"
)
_LIGATURES = {code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)}


def clean(text: str) -> str:
    """Removes invisible characters, expands ligatures and collapses white space."""
    # NFKC throughout would turn "m²" into "m2" and "1½" into "11⁄2".
    text = unicodedata.normalize("NFC", _INVISIBLE.sub("", text).translate(_LIGATURES))
    return " ".join(text.split())


def mark_minus_signs(text: str) -> str:
    """Joins a dash to the temperature or angle after it, unless it is a bullet or spans a range."""
    lines = text.split("\n")
    filled = [y for y, line in enumerate(lines) if line.strip()]
    for at, y in enumerate(filled):
        if sign := _SIGNED.match(lines[y]):
            near = [*filled[max(0, at - 1) : at], *filled[at + 1 : at + 2]]
            if not any(_DASH_LINE.match(lines[other]) for other in near):
                lines[y] = f"{sign[1]}−{lines[y][sign.end() :]}"
    return "\n".join(lines)


def close_minus_gaps(text: str) -> str:
    """Turns "as low as – 25 °C" into "as low as −25 °C"."""
    return _SPACED_MINUS.sub(r"\g<word>−", text)


def ends_sentence(text: str) -> bool:
    return bool(_SENTENCE_END.search(text[-6:]))


def end_with_stop(text: str) -> str:
    text = text.rstrip(",;: ")
    return text if ends_sentence(text) else f"{text}."


def split_footnote_mark(text: str) -> tuple[str, str]:
    """Returns the text without the footnote mark at its end, and that mark or ""."""
    mark = _LAST_MARK.search(text, max(1, len(text) - 6))
    return (text[: mark.start()], mark[0].strip()) if mark else (text, "")


def is_lead_in(text: str) -> bool:
    """Whether a line is half a sentence that a list completes, and so no heading even if bold."""
    return bool(_LEAD_IN.search(text))


def is_english(text: str) -> bool:
    words = text.lower().split()
    return 50 * sum(word in _ENGLISH for word in words) > len(words) + len(_IS_CJK.findall(text))


def is_cjk(character: str) -> bool:
    return bool(_IS_CJK.match(character))


def unwrap(lines: Iterable[str]) -> str:
    """Joins wrapped lines. Chinese and Japanese put no space where a line ends."""
    parts: list[str] = []
    for line in filter(None, map(str.strip, lines)):
        if parts and not (is_cjk(parts[-1][-1]) and is_cjk(line[0])):
            parts.append(" ")
        parts.append(line)
    return "".join(parts)


def parse_notice(text: str) -> tuple[BlockKind, str, str] | None:
    """Returns the kind, label and remaining text, if the text opens with "Warning:" or the like."""
    match = NOTICE.match(text)
    if not match:
        return None
    label, rest = match["warning"] or match["note"], text[match.end() :]
    # "WARNING Do not" is a notice; "Warning lights" and "WARNING LIGHTS" are not.
    shouted = label.isupper() and rest[:1].isupper() and not rest.isupper()
    if (rest and not (match["mark"].strip() or shouted)) or label.islower():
        return None
    return BlockKind.WARNING if match["warning"] else BlockKind.NOTE, label, rest


def parse_bare_label(text: str) -> str | None:
    """Returns the label, if the text is nothing but "WARNING" or the like."""
    found = parse_notice(text)
    return found[1] if found and not found[2] else None


def starts_block(text: str) -> bool:
    """Whether the text opens with a step number, a bullet or a notice's label."""
    return bool(STEP.match(text) or ITEM.match(text) or parse_notice(text))


def classify(text: str, page: int | None = None) -> Block:
    """Makes a block whose kind follows from the way the text opens."""
    if step := STEP.match(text):
        return Block(BlockKind.STEP, f"{step[1] or step[2]}. {text[step.end() :]}", page)
    kind = BlockKind.TEXT
    if item := ITEM.match(text):
        kind, text = BlockKind.ITEM, text[item.end() :]
    if found := parse_notice(text):
        kind, label, rest = found
        text = f"{label}: {rest}".strip()
    return Block(kind, text, page)


def apply_label(label: str, block: Block) -> Block:
    """Puts a notice's label in front of a paragraph or item. Steps are left as they are."""
    if block.kind in (BlockKind.TEXT, BlockKind.ITEM):
        notice = classify(f"{label}: {block.text}")
        return replace(block, kind=notice.kind, text=notice.text)
    return block
