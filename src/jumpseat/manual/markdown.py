"""The Markdown reader: CommonMark with tables and front matter, rendered and read as HTML."""

import re
from collections.abc import Iterable, Iterator
from html import escape
from itertools import groupby

from markdown_it import MarkdownIt

from jumpseat.manual.html import read_markup
from jumpseat.manual.outline import Element, Heading
from jumpseat.manual.prose import SUPERSCRIPTS
from jumpseat.manual.source import MAX_NESTING, SourceFile

_FRONT_MATTER = re.compile(r"\s*(---|\+\+\+) *\n([\w-]+ ?[:=].*?\n)(?:\1|\.\.\.) *(?:\n|$)", re.S)
_TITLE = re.compile(r"^title ?[:=](.*)$", re.MULTILINE)
_RULE_CELL = re.compile(r":?-+:?")
_PIPE = re.compile(r"(?<!\\)\|")
# The notices of Docusaurus and MkDocs.
_FENCED_NOTICE = re.compile(r"^::: ?(\w+).*\n((?:(?!:::).*\n)*+):::$", re.MULTILINE)
_INDENTED_NOTICE = re.compile(r"^!!! (\w+).*((?:\n(?: {4}.*|$))*+)", re.MULTILINE)
_FOOTNOTE = re.compile(r"\[\^([\w-]{1,40})\](:(?= ))?")
_ANCHOR = re.compile(r" ?\{#[\w-]+\}$")


def read(source: SourceFile) -> Iterable[Element]:
    text = source.read_text()
    title = None
    if front := _FRONT_MATTER.match(text):
        text, title = text[front.end() :], _TITLE.search(front[2])
    for pattern in (_FENCED_NOTICE, _INDENTED_NOTICE):
        text = pattern.sub(r'<div class="\1">\n\n\2\n\n</div>\n', text)
    text = _number_footnotes(text)
    # Past its own limit the parser silently drops text, so ours is the lower of the two.
    parser = MarkdownIt("commonmark", {"maxNesting": MAX_NESTING + 2})
    # An indented line in a manual is prose or a list far more often than it is code.
    parser.enable(["table", "strikethrough"]).disable("code")
    tokens = parser.parse("\n".join(_repair_tables(text.split("\n"), source)))
    source.check_nesting(max((token.level for token in tokens), default=0))
    markup = parser.renderer.render(tokens, parser.options, {})
    if title and "<h1>" not in markup:
        name = title[1].strip(" \"'")
        markup = f"<h1>{escape(name)}</h1>{markup}"
    for element in read_markup(markup, source, keep_lines=True):
        if isinstance(element, Heading):
            yield Heading(element.level, _ANCHOR.sub("", element.text))
        else:
            yield element


def _number_footnotes(text: str) -> str:
    """Replaces each "[^name]" with a superscript number, as in print."""
    numbers: dict[str, int] = {}

    def to_superscript(match: re.Match[str]) -> str:
        raised = str(numbers.setdefault(match[1], len(numbers) % 99 + 1)).translate(SUPERSCRIPTS)
        return f"\n{raised}" if text[match.start() - 1] == "\n" else raised + (match[2] or "")

    return _FOOTNOTE.sub(to_superscript, text)


def _repair_tables(lines: list[str], source: SourceFile) -> Iterator[str]:
    """Gives each run of table rows the header, rule and blank lines that the parser requires."""
    for is_table, run in groupby(lines, key=lambda line: line.lstrip().startswith("|")):
        rows = list(run)
        if not is_table:
            yield from rows
            continue
        indent = rows[0][: rows[0].index("|")]
        grid = [_split_cells(row) for row in rows]
        if not (len(grid) > 1 and _is_rule(grid[1])):
            grid.insert(0, [])
        grid = [row for y, row in enumerate(grid) if y != 1 or not _is_rule(row)]
        width = max(map(len, grid))
        source.check_columns(width)
        grid[:1] = [grid[0] + [""] * (width - len(grid[0])), ["-"] * width]
        yield from ("", *(f"{indent}|{'|'.join(row)}|" for row in grid), "")


def _split_cells(row: str) -> list[str]:
    cells = [cell.strip() for cell in _PIPE.split(row)[1:]]
    return cells if cells[-1] else cells[:-1]


def _is_rule(cells: list[str]) -> bool:
    return bool(cells) and all(map(_RULE_CELL.fullmatch, cells))
