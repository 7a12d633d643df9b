"""The reach of a notice: which paragraphs a label such as "WARNING" governs."""

from dataclasses import replace

from jumpseat.manual.document import Block, BlockKind
from jumpseat.manual.pdf.page import BoundingBox, PdfPage, TextBox
from jumpseat.manual.pdf.reading_order import TextLine
from jumpseat.manual.prose import STEP, apply_label, parse_notice

_MANY_COMPARTMENTS = 4  # so long a notice may go on in another frame, even after other text


def frame_notices(page: PdfPage, rules: list[BoundingBox]) -> None:
    """Frames each notice that stands between two rules, or beside a bar."""
    for label in [span for span in page.texts if not span.boxed and parse_notice(span.text)]:
        if frame := _find_bar(label, rules, page) or _find_rule_pair(label, rules, page):
            for span in page.texts:
                if frame.contains(span) and not span.boxed:
                    span.frame = frame


def _find_bar(label: TextBox, rules: list[BoundingBox], page: PdfPage) -> BoundingBox | None:
    for bar in rules:
        starts_here = 0 < label.y - bar.top < 2 * label.size and bar.bottom > label.y
        if starts_here and bar.height > bar.width and 0 < label.left - bar.right < 3 * label.size:
            beside = BoundingBox(bar.right, bar.top, label.left + 3 * label.size, bar.bottom)
            right = max(span.right for span in page.texts if span.is_near(beside, 0))
            return BoundingBox(bar.left, bar.top, right, bar.bottom)
    return None


def _find_rule_pair(label: TextBox, rules: list[BoundingBox], page: PdfPage) -> BoundingBox | None:
    wide = sorted((r for r in rules if r.width > 10 * label.size), key=lambda rule: rule.y)
    for upper in (rule for rule in wide if rule.is_near(label, 1.5 * label.size)):
        below = (r for r in wide if r.y > label.bottom + label.size and r.left < label.x < r.right)
        lower = next(below, None)
        if (
            lower
            and abs(lower.right - upper.right) < 3
            and lower.y - label.y < 0.4 * page.bounds.height
        ):
            frame = BoundingBox(lower.left, label.top, lower.right, lower.y)
            last = max(span.bottom for span in page.texts if frame.contains(span))
            return frame if lower.y - last < 1.5 * label.size else None
    return None


class NoticeScope:
    """Follows the paragraphs in reading order, and labels those that a notice governs."""

    def __init__(self, body_font: str) -> None:
        self.body_font = body_font
        self.label = ""  # of the notice that is open
        self.lines: list[TextLine] = []  # of its last paragraph, or of the label on its own
        self.last: Block | None = None  # its last paragraph
        self.number = 0  # of its last numbered entry
        self.divided: tuple[str, TextLine] | None = None  # the last notice with compartments

    def open(self, label: str, lines: list[TextLine], block: Block | None = None) -> None:
        self.label, self.lines, self.last, self.number = label, lines, block, 0
        self.divided = None

    def close(self) -> None:
        self.label = ""

    def reaches(self, lines: list[TextLine], block: Block) -> bool:
        """Whether the open notice governs this paragraph."""
        line = lines[0]
        if self.divided and line.text.compartment and _is_continued(self.divided[1], line):
            self.label = self.divided[0]
            self.lines, self.last = [self.divided[1]], self.last or block
            return True
        if not self.label:
            return False
        before = self.lines[-1]
        if self.last is None:
            return line.text.boxed or block.kind is not BlockKind.STEP
        if frame := before.text.frame:
            inside = bool(line.text.frame and line.text.frame.is_near(frame, 0.4 * line.text.size))
            return (inside and line.page == before.page) or _is_continued(before, line)
        if line.text.boxed or block.kind is BlockKind.STEP:
            return False
        if block.kind is BlockKind.ITEM and (
            self.last.kind is BlockKind.ITEM or self.last.text.endswith((":", "："))
        ):
            return True
        return self._is_set_alike(before, line)

    def _is_set_alike(self, before: TextLine, line: TextLine) -> bool:
        """Whether two lines are set off from the body in the same way, by indent or by font."""
        a, b = before.text, line.text
        if line.page != before.page or not 0 < b.y - a.y < 3 * b.size or abs(a.size - b.size) > 0.3:
            return False
        indented = abs(a.left - b.left) < 2 and b.left - line.start > 1.5 * b.size
        listed = self.last is not None and self.last.kind is BlockKind.ITEM
        return (indented and not listed) or (
            a.font == b.font != self.body_font and not b.bold < a.bold
        )

    def apply(self, lines: list[TextLine], block: Block) -> Block:
        """Returns the paragraph with the label that governs it, if there is one."""
        if found := parse_notice(block.text):
            self.open(found[1], lines, block)
            return block
        if not self.reaches(lines, block):
            self.close()
            return block
        self.lines, self.last = lines, block
        if lines[-1].text.compartment >= _MANY_COMPARTMENTS:
            self.divided = self.label, lines[-1]
        step = STEP.match(block.text) if block.kind is BlockKind.STEP else None
        if step and int(step[1] or step[2]) == self.number + 1:  # a list of the notice's own
            self.number += 1
            item = replace(block, kind=BlockKind.ITEM, text=block.text[step.end() :])
            labelled = apply_label(self.label, item)
            return labelled if labelled.kind is BlockKind.WARNING else block
        return apply_label(self.label, block)


def _is_continued(before: TextLine, line: TextLine) -> bool:
    """Whether a frame in the next column, or on the next page, goes on with an earlier one."""
    old, new = before.text.frame, line.text.frame
    if not old or not new or abs(old.width - new.width) > 0.05 * old.width:
        return False
    if before.ends_early and not before.text.compartment:
        return False
    return line.page == before.page + 1 or (line.page == before.page and new.left > old.x)
