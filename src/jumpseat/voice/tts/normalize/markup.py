"""The words of a text, without its Markdown, HTML and model tags.

Answers are fragments, often with markup left unclosed, so a parser would pass much of it through
as text. Every pattern is bounded or stops at its own opening character, which keeps time linear.
"""

import html
import re

from jumpseat.text.notation import mark_minus_signs

_HIDDEN = re.compile(
    r"<(think|thinking|reasoning|script|style)>.*?(?:</\1>|\Z)|<!--.*?(?:-->|\Z)",
    re.DOTALL | re.IGNORECASE,
)
_FRACTION = re.compile(r"<sup>(\d\d?)</sup>(?:[/⁄]|&frasl;)<sub>(\d\d?)</sub>")
_POWER = re.compile(r"<sup>([-−]?\d{1,3})</sup>")
_BLOCK_TAG = re.compile(r"</?(?:br|p|div|li|tr|h[1-6])\b[^<>]*>", re.IGNORECASE)
_CELL_END = re.compile(r"</t[dh]>", re.IGNORECASE)
_TAG = re.compile(
    r"<\|\w+\|>|</\w+>|<\w+ ?/>|<[A-Za-z]\w*+\s[\w\s-]*+=[^<>]*>|<(?:[abisuqBIU]|em|strong"
    r"|span|su[bp]|code|pre|kbd|small|mark|[ou]l|hr|t[dh]|table|thead|tbody|blockquote|\w+_\w+)>"
    r"|<(\w+)>(?=[^<>]{0,2000}</\1>)"
)
# Any other name in brackets, such as <Enter> or <Page Up>, is a key or a blank, and is spoken.
_KEY = re.compile(r"<([A-Za-z][^<>\s]*(?: [A-Za-z+][^<>\s]*){0,2})>")
_TARGET = r"\((?:[^()]|\([^()]*+\))*+\)"
_IMAGE_OR_FOOTNOTE = re.compile(rf"!\[[^\[\]]*+\]{_TARGET}|\[\^\w+\]:?|\[[ xX]\]")
_LINK = re.compile(rf"\[([^\[\]]*+)\]{_TARGET}")
_ENTITY = re.compile(r"&#?\w{1,10};")
_ESCAPE = re.compile(r"\\(?=[^\w\s])")
_TIMES = re.compile(r"(?:(?<=\d)|(?<=[\d ][cm]m))(?:\*| \* )(?=\d)")
_SUBSCRIPT = re.compile(r"(?<=[A-Z])~(\d\d?)~")
_FORMULA = re.compile(r"\$([^$\\]{0,40}\\[a-z][^$]{0,80})\$")
_TEX = {"pm": "±", "times": "×", "le": "≤", "leq": "≤", "ge": "≥", "geq": "≥", "approx": "≈"}
_TEX |= {"circ": "°", "mu": "μ", "Omega": "Ω"}
_EMPHASIS = re.compile(r"[*`]+|~~")

_RULE_OR_FENCE = re.compile(r"[-=_*|:+ ]*|(?:```|~~~)\w*")
# ">" before a figure is a comparison, unless the figure numbers a step.
_QUOTE = re.compile(r"^(?:>(?!=) ?(?! ?\d++(?![.)] )))+")
_HEADING = re.compile(r"#{1,6} ")
_BULLET = re.compile(r"[-*+] |[•▪◦●■‣] ?")
_STEP = re.compile(r"\d{1,2}[.)] ")


def strip_markup(text: str) -> str:
    """Return one line, with a full stop wherever the layout alone ended a sentence."""
    text = _POWER.sub(r"^\1", _FRACTION.sub(r" \1⁄\2", _HIDDEN.sub(" ", text)))
    text = _FORMULA.sub(_strip_formula, _SUBSCRIPT.sub(r"\1", text))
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


def _strip_formula(formula: re.Match[str]) -> str:
    text = re.sub(r"\\frac\{(\d+)\}\{(\d+)\}", r" \1⁄\2", formula[1])
    text = re.sub(r"\^?\{?\\([A-Za-z]+|.)", lambda name: _TEX.get(name[1], " "), text)
    return re.sub("[{}]", "", text)


def _starts_with_sign(line: str) -> bool:
    """Whether what looks like a bullet is the minus of "- 25 °C"."""
    return mark_minus_signs(line).startswith("−")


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
        elif (bullet := _BULLET.match(line)) and not _starts_with_sign(line):
            blocks.append([line[bullet.end() :]])
        elif _STEP.match(line):
            blocks.append([line])
        else:
            blocks[-1].append(line)
    return [" ".join(lines) for lines in blocks]
