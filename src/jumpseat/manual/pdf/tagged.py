"""Reading a page by its structure tags: whether to trust them, their artifacts and their order."""

from collections import defaultdict
from itertools import pairwise

from jumpseat.manual.pdf.page import (
    PageItem,
    PdfPage,
    TableGrid,
    TextBox,
    merge_texts,
    union_bounds,
)
from jumpseat.manual.pdf.reading_order import TextLine, sort_reading_order
from jumpseat.manual.pdf.structure_tree import StructureTag
from jumpseat.manual.prose import ends_sentence

_MARGIN = 0.1  # of the page's height, where untagged text is taken to be a header or a footer


def check_tags(page: PdfPage) -> None:
    """Decides whether the page is read by its tags. If it is not, its words lose them."""
    tagged = [word for word in page.texts if word.tag]
    margin = _MARGIN * page.bounds.height
    untagged = sum(
        page.bounds.top + margin < word.y < page.bounds.bottom - margin
        for word in page.texts
        if not word.tag and not word.artifact
    )
    loose = [word for word in tagged if word.tag and not word.tag.cell and not word.tag.contents]
    paragraphs = [_split_lines(words) for _, words in group_by_tag(loose)]
    page.tagged = len(tagged) > 10 * untagged and not _contradict_layout(paragraphs)
    for word in [] if page.tagged else page.texts:
        word.tag = None


def group_by_tag(texts: list[TextBox]) -> list[tuple[StructureTag, list[TextBox]]]:
    groups: dict[StructureTag, list[TextBox]] = defaultdict(list)
    for text in texts:
        if text.tag:
            groups[text.tag].append(text)
    return sorted(groups.items(), key=lambda group: group[0].order)


def _split_lines(texts: list[TextBox]) -> list[list[TextBox]]:
    """Splits a paragraph into lines. It may go on in another column, so the file's order counts."""
    lines: list[list[TextBox]] = []
    for text in texts:
        if lines and max(lines[-1], key=lambda other: other.size).is_level_with(text):
            lines[-1].append(text)
        else:
            lines.append([text])
    return [sorted(line, key=lambda text: text.left) for line in lines]


def _contradict_layout(paragraphs: list[list[list[TextBox]]]) -> bool:
    """Whether the tags show the usual faults of a converter or of an automatic tagger."""
    texts = [[merge_texts(line) for line in lines] for lines in paragraphs]
    joints = [(above[-1], below[0]) for above, below in pairwise(texts)]
    wrapped = [pair for lines in texts for pair in pairwise(lines)]
    # A tag for each line cuts sentences.
    cut = sum(
        not ends_sentence(a.text) and b.text[0].islower() and b.text[1:2].isalpha()
        for a, b in joints
        if b.tag and not b.tag.entry and a.tag and a.tag.heading is None
    )
    # A tag for the whole page spans headings and the gaps between paragraphs.
    merged = sum(b.top - a.bottom > 1.5 * a.size or b.size > 1.25 * a.size for a, b in wrapped)
    merged += sum(a.size > 1.25 * b.size and len(b.text) > 20 for a, b in wrapped)
    backwards = sum(b.bottom < a.top and abs(b.left - a.left) < 2 * a.size for a, b in joints)
    # A table that is not tagged as one has its cells side by side, or tabs between them.
    beside = sum(a.is_level_with(b) for a, b in joints) + sum(
        any(b.left - a.right > 3 * a.size for a, b in pairwise(line[1:] if line[2:] else line))
        for lines in paragraphs
        for line in lines
    )
    return cut > 0.1 * len(joints) or merged > 0 or backwards > 0.2 * len(joints) or beside > 2


def strip_artifacts(page: PdfPage) -> None:
    """Removes what the tags call no content, but for whole sentences, and any table of contents."""
    if not page.tagged:
        body = page.bounds.grow(-_MARGIN * page.bounds.height)
        page.texts = [s for s in page.texts if not s.artifact or body.top < s.y < body.bottom]
        return
    sentences = [s for s in page.texts if s.artifact and ends_sentence(s.text) and " " in s.text]
    page.texts = [
        span
        for span in page.texts
        if not (span.tag and span.tag.contents)
        and (not span.artifact or any(span.is_near(other, 3 * span.size) for other in sentences))
    ]
    page.grids = [
        grid
        for grid in page.grids
        if not all(word.artifact for cell in grid.cells for word in cell.texts)
    ]


def sort_by_tags(page: PdfPage) -> list[TextLine | TableGrid]:
    """Returns the lines and tables in the tree's order. What has no tag follows them."""
    placed: list[tuple[int, TextLine | TableGrid]] = []
    for tag, spans in group_by_tag(page.texts):
        left, _, right, _ = union_bounds(spans)
        lines = map(merge_texts, _split_lines(spans))
        placed += ((tag.order, TextLine(line, right, page.number, left)) for line in lines)
    loose: list[PageItem] = [span for span in page.texts if not span.tag]
    for grid in page.grids:
        if orders := [word.tag.order for cell in grid.cells for word in cell.texts if word.tag]:
            placed.append((min(orders), grid))
        else:
            loose.append(grid)
    placed.sort(key=lambda entry: entry[0])
    return [*(part for _, part in placed), *sort_reading_order(loose, page.number)]
