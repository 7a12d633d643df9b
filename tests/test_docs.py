"""The README and docs/ name only pages, commands and flags that exist."""

import re
from urllib.parse import urlsplit

import pytest
from markdown_it import MarkdownIt
from support.commands import flags_by_command
from support.programs import ROOT

README, DOCS = ROOT / "README.md", sorted(ROOT.glob("docs/*.md"))
CHANGELOG = ROOT / "CHANGELOG.md"
HOMES = ROOT, ROOT / "src/jumpseat", ROOT / "native"
FLAGS = flags_by_command()
every_page = pytest.mark.parametrize("page", [README, CHANGELOG, *DOCS], ids=lambda path: path.name)


def tokens_of(page):
    blocks = MarkdownIt().enable("table").parse(page.read_text())
    return [token for block in blocks for token in (block, *(block.children or ()))]


def links_of(page):
    targets = (token.attrGet("href") or token.attrGet("src") for token in tokens_of(page))
    links = (urlsplit(target) for target in targets if target)
    return [
        ((page.parent / link.path).resolve() if link.path else page, link.fragment)
        for link in links
        if not link.scheme
    ]


def anchors_of(page):
    tokens = tokens_of(page)
    headings = (tokens[n + 1].content for n, t in enumerate(tokens) if t.type == "heading_open")
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@every_page
def test_links_lead_somewhere(page):
    for target, anchor in links_of(page):
        assert target.exists()
        assert not anchor or anchor in anchors_of(target), target


@every_page
def test_source_files_that_are_named_exist(page):
    code = (token.content for token in tokens_of(page) if token.type == "code_inline")
    for path in re.findall(r"(?:^| )([\w/]+/\w+\.(?:py|cpp|h))\b", "\n".join(code), re.MULTILINE):
        assert any((home / path).exists() for home in HOMES), path


def test_the_readme_lists_every_page():
    assert {target for target, _ in links_of(README)} >= set(DOCS)


@every_page
def test_commands_have_the_flags_that_are_shown(page):
    kinds = "fence", "code_block", "code_inline"
    code = "\n".join(token.content for token in tokens_of(page) if token.type in kinds)
    for line in re.findall(r"(?:^|/|-m )jumpseat ([a-z][^#\n]*)", code, re.MULTILINE):
        words = line.replace("[", " ").replace("]", " ").split()
        if line not in ("fleet", "device"):
            name = " ".join(words[: 2 if words[0] in ("fleet", "device") else 1])
            assert {word for word in words if word[0] == "-"} <= FLAGS[name] | {"--help"}, line
