"""A PDF's bookmarks, matched with the headings that are printed on its pages."""

import re

from jumpseat.manual.pdf.page import PdfPage

_ASIDE = re.compile(r"^[\d\s.-]+|\(.*?\)|[\W_]")


class Bookmarks:
    """The outline depth of each printed heading that has a bookmark.

    It is empty unless most bookmarks are printed on the pages that they point to. Otherwise they
    tend to be the names of source files.
    """

    def __init__(self, pages: list[PdfPage]) -> None:
        self.depths: dict[tuple[int, str], int] = {}
        self.unprinted: dict[int, list[tuple[int, str]]] = {}  # by page
        for page in pages:
            printed = [_normalize(span.text) for span in page.texts]
            for depth, title in page.bookmarks:
                if not (key := _normalize(title)):
                    continue
                if any(len(text) >= min(len(key), 12) and key.startswith(text) for text in printed):
                    self.depths[page.number, key] = depth
                else:
                    self.unprinted.setdefault(page.number, []).append((depth, title))
        if len(self.depths) < max(2, len(pages) / 8, sum(map(len, self.unprinted.values()))):
            self.depths, self.unprinted = {}, {}
        self.deepest = max(self.depths.values(), default=0)

    def pop_depth(self, page: int, text: str) -> int | None:
        """Returns the depth of the bookmark for this text. Each bookmark matches only once."""
        return self.depths.pop((page, _normalize(text)), None) if len(text) < 200 else None

    def unprinted_chapters(self, page: int) -> list[tuple[int, str]]:
        """Returns the outer bookmarks whose titles are only in a running header or a picture."""
        return [mark for mark in self.unprinted.get(page, []) if mark[0] < self.deepest]


def _normalize(title: str) -> str:
    return _ASIDE.sub("", title[:200]).casefold()
