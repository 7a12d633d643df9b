"""Rewriting Markdown's dialects, and what authors mean literally, as CommonMark with HTML."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from html import escape

from latex2mathml.converter import convert as convert_latex

from jumpseat.manual.prose import SUPERSCRIPTS

_CLASSES = {
    **dict.fromkeys(("warning", "warn", "failure", "bug"), "warning"),
    **dict.fromkeys(("danger", "error"), "danger"),
    **dict.fromkeys(("note", "info", "information", "seealso", "admonition"), "note"),
    **dict.fromkeys(("tip", "hint", "success"), "tip"),
    **{name: name for name in ("caution", "attention", "important", "notice")},
}
_PANELS = ("tab", "tabitem", "tab-item", "details", "dropdown", "accordion")
_COMPONENTS = (
    "Callout|Admonition|Aside|Warning|Danger|Caution|Note|Info|Tip|Tabs|TabItem|Tab|Accordion"
)
# Each way to open a box, with what closes it; "" for the end of its indented lines.
_OPENERS = [
    (re.compile(pattern), closer)
    for pattern, closer in (
        (
            r":{3,} ?\{?\.?(?:callout-)?(?P<kind>[\w-]+)\}?(?P<rest>.*)",
            r":{3,}",
        ),  # Docusaurus, Pandoc
        (r"`{3,}\{(?P<kind>[\w-]+)\}(?P<rest>.*)", r"`{3,}"),  # MyST
        (r"/{3,} (?P<kind>[\w-]+)(?P<rest>.*)", r"/{3,}"),  # PyMdown
        (r"\{% ?(?P<kind>hint|tabs?|callout|note|warning)\b(?P<rest>.*)%\}", r"\{% ?end\w+ ?%\}"),
        (
            r"\{\{[<%] ?(?P<kind>hint|alert|notice|callout|tabs?)\b(?P<rest>.*)[>%]\}\}",
            r"\{\{[<%] ?/.*",
        ),
        (rf"<(?P<kind>{_COMPONENTS})(?P<rest> [^<>]*|)>", rf"</(?:{_COMPONENTS})>"),  # MDX
        (r"(?:!!!|\?\?\?\+?) ?(?P<kind>[\w-]+)(?P<rest>.*)", ""),  # MkDocs
        (r"(?P<kind>===)[+!]? (?P<rest>\".*\")", ""),
    )
]
_TYPE = re.compile(r"\b(?:type|style|color|variant)=[\"']?(\w+)")
_TITLE = re.compile(r"\b(?:title|label|name)=(?:\"([^\"]*)\"|'([^']*)')")
_ALERT = re.compile(r"^([ >]*>) ?\[!(\w+)\][+-]? *(.*)", re.MULTILINE)  # GitHub, Obsidian
_ONE_LINE_COMPONENT = re.compile(
    rf"^( *)(<({_COMPONENTS})(?: [^<>\n]*)?>)(.+)(</\3>) *$", re.MULTILINE
)

_ELEMENTS = frozenset(
    """a b i u s p em strong br hr wbr img div span ul ol li dl dt dd table thead tbody tr td th sup
    sub col details summary figure figcaption blockquote pre code kbd center font input link meta
    source html head body h1 h2 h3 h4 h5 h6""".split()  # noqa: SIM905
)
_CODE = r"(?P<code>`+[^`\n]+`+|\]\([^()\n]*\))"  # and addresses, in which nothing is rewritten
_INLINE = re.compile(
    rf"{_CODE}|(?<!\\)<(?P<key>[A-Za-z][\w +/-]{{0,40}})(?<!/)>"
    r"|(?<![\\\w$])\$\$?(?P<math>(?=\S)[^$\n]{1,300}(?<=\S))\$\$?(?!\w)"
    r"|(?<=\w)~(?P<sub>\d{1,3})~(?![~\d])(?<=[A-Za-z]~\d~)|(?<=[\w)])\^(?P<sup>[-−+]?\w{1,4})\^"
    r"|(?<=\d)(?P<star>\*)(?=\d)|(?<=\d[a-z]{2})(?P<unit_star>\*)(?=\d)"
)
_DISPLAY_MATH = re.compile(r"^\$\$ *\n((?:(?!\$\$).+\n){1,5})\$\$ *$", re.MULTILINE)
_TIGHT_HEADING = re.compile(r"(?:\A|(?<=\n\n))(#{1,6})(?=[A-ZÄÖÜ][a-zäöü]|[\u4e00-\u9fff])")
_FOOTNOTE = re.compile(r"\[\^([\w-]{1,40})\](:(?= ))?")


@dataclass(frozen=True)
class _Box:
    """A notice, tab or other container that is open."""

    indent: str
    closer: str


def rewrite_inline(text: str) -> str:
    """Rewrites footnotes, formulas and scripts, and protects keys such as <Enter> and 20*30*40."""
    closed = {name.lower() for name in re.findall(r"</([\w-]+)", text)}

    def rewrite(match: re.Match[str]) -> str:
        if key := match["key"]:
            name = key.split()[0]
            is_markup = name.lower() in closed or name in _ELEMENTS or name in ("BR", "HR")
            return match[0] if is_markup else key
        if match["math"]:
            return _convert_formula(match["math"]) or match[0]
        if script := match["sub"] or match["sup"]:
            return f"<{match.lastgroup}>{script}</{match.lastgroup}>"
        return match[0] if match["code"] else "\\*"

    text = _DISPLAY_MATH.sub(lambda match: f"${' '.join(match[1].split())}$", text)
    return _INLINE.sub(rewrite, _TIGHT_HEADING.sub(r"\1 ", _number_footnotes(text)))


def rewrite_boxes(lines: Sequence[str]) -> Iterator[str]:
    """Rewrites notices, tabs and folded panels as HTML elements, with their titles."""
    text = _ALERT.sub(_rewrite_alert, "\n".join(lines))
    boxes: list[_Box] = []
    dedent = 0
    for raw in _ONE_LINE_COMPONENT.sub(r"\1\2\n\1\4\n\1\5", text).split("\n"):
        line = raw.expandtabs(4) if boxes else raw
        content = line.strip()
        depth = len(line) - len(line.lstrip(" "))
        while (
            content
            and boxes
            and not boxes[-1].closer
            and depth < len(boxes[-1].indent) + dedent - 2
        ):
            dedent -= 4
            yield from ("", f"{boxes.pop().indent}</div>", "")
        indent = " " * max(0, depth - dedent)
        if boxes and boxes[-1].closer and re.fullmatch(boxes[-1].closer, content):
            yield from ("", f"{boxes.pop().indent}</div>", "")
            continue
        for opener, closer in _OPENERS if content[:1] in tuple(":`/{<!?=") else ():
            if match := opener.fullmatch(content):
                boxes.append(_Box(indent, closer))
                dedent += 0 if closer else 4
                yield from (
                    indent + part for part in _open_box(match["kind"].lower(), match["rest"])
                )
                break
        else:
            yield indent + line.lstrip(" ")


def _open_box(kind: str, rest: str) -> list[str]:
    if "=" in rest:
        named = _TITLE.search(rest)
        title = named[1] or named[2] or "" if named else ""
        kind = typed[1].lower() if (typed := _TYPE.search(rest)) and kind not in _PANELS else kind
    else:
        title = rest.strip(" []|\"'}")
        if kind in ("hint", "alert", "notice", "callout") and title in _CLASSES:
            kind, title = title, ""
    if kind in (*_PANELS, "==="):
        return ["", f'<div role="tabpanel" aria-label="{escape(title)}">', ""]
    return ["", f'<div class="{_CLASSES.get(kind, "")}">', "", title, ""]


def _rewrite_alert(alert: re.Match[str]) -> str:
    kind = alert[2].lower()
    label = alert[2] if _CLASSES.get(kind) == kind else _CLASSES.get(kind, "note").title()
    return (
        f"{alert[1]} {label[0].upper()}{label[1:]}:\n{alert[1]}\n{alert[1]} {alert[3]}\n{alert[1]}"
    )


def _convert_formula(latex: str) -> str:
    """Returns MathML, or "" for what is rather a stretch of text between two prices."""
    if not re.search(r"[\\^_=]|^[-+]?[\d.,]+$", latex):
        return ""
    try:
        return re.sub("[*_]", lambda sign: f"&#{ord(sign[0])};", convert_latex(latex))
    except Exception:  # the library's errors share no other base
        return ""


def _number_footnotes(text: str) -> str:
    """Replaces each "[^name]" with a superscript number, as in print."""
    numbers: dict[str, int] = {}

    def to_superscript(match: re.Match[str]) -> str:
        raised = str(numbers.setdefault(match[1], len(numbers) % 99 + 1)).translate(SUPERSCRIPTS)
        return f"\n{raised}" if text[match.start() - 1] == "\n" else raised + (match[2] or "")

    return _FOOTNOTE.sub(to_superscript, text)
