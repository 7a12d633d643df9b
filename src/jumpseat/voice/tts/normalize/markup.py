"""The words of a text, without its Markdown, HTML and model tags.

Answers are fragments, often with markup left unclosed, so a parser would pass much of it through
as text. Every pattern is bounded or stops at its own opening character, which keeps time linear.
"""

import html
import re

_HIDDEN = re.compile(
    r"<(think|thinking|reasoning|script|style)>.*?(?:</\1>|\Z)|<!--.*?(?:-->|\Z)",
    re.DOTALL | re.IGNORECASE,
)
_POWER = re.compile(r"<sup>([-−]?\d{1,3})</sup>")
_BLOCK_TAG = re.compile(r"</?(?:br|p|div|li|tr|h[1-6])\b[^<>]*>", re.IGNORECASE)
_CELL_END = re.compile(r"</t[dh]>", re.IGNORECASE)
# A capitalised name alone in brackets, such as <Enter>, is a key and is spoken.
_TAG = re.compile(
    r"<\|\w+\|>|</\w+>|<(?:[a-z][a-z0-9_]*|[BIU]) ?/?>|<[A-Za-z]\w*+\s[\w\s-]*+=[^<>]*>"
)
_KEY = re.compile(r"<([A-Za-z][^<>\s]*)>")
_TARGET = r"\((?:[^()]|\([^()]*+\))*+\)"
_IMAGE_OR_FOOTNOTE = re.compile(rf"!\[[^\[\]]*+\]{_TARGET}|\[\^\w+\]:?|\[[ xX]\]")
_LINK = re.compile(rf"\[([^\[\]]*+)\]{_TARGET}")
_ENTITY = re.compile(r"&#?\w{1,10};")
_ESCAPE = re.compile(r"\\(?=[^\w\s])")
_TIMES = re.compile(r"(?<=\d)(?:\*| \* )(?=\d)")
_EMPHASIS = re.compile(r"[*`]+|~~")

_RULE_OR_FENCE = re.compile(r"[-=_*|:+ ]*|(?:```|~~~)\w*")
# ">" before a figure is a comparison, unless the figure numbers a step.
_QUOTE = re.compile(r"^(?:> ?(?! ?\d++(?![.)] )))+")
_HEADING = re.compile(r"#{1,6} ")
_BULLET = re.compile(r"[-*+] |[•▪◦●■‣] ?")
_STEP = re.compile(r"\d{1,2}[.)] ")


def strip_markup(text: str) -> str:
    """Return one line, with a full stop wherever the layout alone ended a sentence."""
    text = _POWER.sub(r"^\1", _HIDDEN.sub(" ", text))
    text = _CELL_END.sub(", ", _BLOCK_TAG.sub("\n\n", text))
    text = _KEY.sub(r"\1", _TAG.sub("", text))
    text = _LINK.sub(r"\1", _IMAGE_OR_FOOTNOTE.sub("", text))
    text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), _ESCAPE.sub("", text))
    blocks = [
        _EMPHASIS.sub("", _TIMES.sub(" × ", block)).strip(", ") for block in _split_blocks(text)
    ]
    blocks = [block for block in blocks if block]
    ended = [block if block[-1] in ".!?:;" else f"{block}." for block in blocks[:-1]]
    return " ".join(ended + blocks[-1:])


def _split_blocks(text: str) -> list[str]:
    """Split into paragraphs, headings, list items and table rows, joining wrapped lines."""
    blocks: list[list[str]] = [[]]
    for raw in text.splitlines():
        line = _QUOTE.sub("", " ".join(raw.split()))
        if _RULE_OR_FENCE.fullmatch(line):
            blocks.append([])
        elif _HEADING.match(line):
            blocks += [[line.strip("# ")], []]
        elif line.startswith("|"):
            blocks += [[line.strip("| ")], []]
        elif bullet := _BULLET.match(line):
            blocks.append([line[bullet.end() :]])
        elif _STEP.match(line):
            blocks.append([line])
        else:
            blocks[-1].append(line)
    return [" ".join(lines) for lines in blocks]
