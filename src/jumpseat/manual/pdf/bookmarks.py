"""The outline that a PDF carries for viewers, matched with the headings that it prints."""

import re

from jumpseat.manual.pdf.page import Page

_ASIDE = re.compile(r"^[\d\s.-]+|\(.*?\)|[\W_]")


class Bookmarks:
    """Empty unless most of them are printed where they point: others are names of source files."""

    def __init__(self, pages: list[Page]) -> None:
        self.depths: dict[tuple[int, str], int] = {}
        self.unprinted: dict[int, list[tuple[int, str]]] = {}  # by page
        for page in pages:
            printed = [_key(span.text) for span in page.texts]
            for depth, title in page.bookmarks:
                if not (key := _key(title)):
                    continue
                if any(len(text) >= min(len(key), 12) and key.startswith(text) for text in printed):
                    self.depths[page.number, key] = depth
                else:
                    self.unprinted.setdefault(page.number, []).append((depth, title))
        if len(self.depths) < max(2, len(pages) / 8, sum(map(len, self.unprinted.values()))):
            self.depths, self.unprinted = {}, {}
        self.deepest = max(self.depths.values(), default=0)

    def take(self, page: int, text: str) -> int | None:
        """The depth of the bookmark for this text, which is then used up."""
        return self.depths.pop((page, _key(text)), None) if len(text) < 200 else None

    def chapters(self, page: int) -> list[tuple[int, str]]:
        """Outer bookmarks whose titles stand only in a running header or a picture."""
        return [mark for mark in self.unprinted.get(page, []) if mark[0] < self.deepest]


def _key(title: str) -> str:
    return _ASIDE.sub("", title[:200]).casefold()
