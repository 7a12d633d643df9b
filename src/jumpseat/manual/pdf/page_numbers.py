"""Finding the number that is printed on each page."""

import re

from jumpseat.manual.pdf.page import PdfPage, TextBox

_NUMBER = r"(?:(?:[A-Z]{1,2}|\d{1,2}) ?[-–] ?)?\d{1,4}|[ivx]{1,6}"
_PLACES = (
    re.compile(
        rf"[-–— ]*(?i:(?:page|seite|第) ?)?({_NUMBER})(?: ?(?:of|von|/) ?\d+| ?页.*)?[-–— ]*"
    ),
    re.compile(rf"({_NUMBER})(?: [|•·–-])? \D.*"),
    re.compile(rf".*[^\d-] ({_NUMBER})(?: ?(?:of|von|/) ?\d+)?"),
)
_ROMAN = ["", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix"]
_REACH = (-2, -1, 1, 2)  # the pages that may confirm a number


def assign_page_labels(pages: list[PdfPage], edges: dict[int, list[TextBox]]) -> None:
    """Sets the labels from the text at the pages' edges, where it counts up with the pages.

    That wins over the file's own page labels, which often only count from 1.
    """
    found = {page.number: _find_numbers(edges.get(page.number, [])) for page in pages}
    for page in pages:
        for (prefix, value), label in found[page.number].items():
            if any((prefix, value + by) in found.get(page.number + by, ()) for by in _REACH):
                page.label = label
                break
        else:
            spans = edges.get(page.number, [])
            alone = [match[1] for span in spans if (match := _PLACES[0].fullmatch(span.text))]
            if not page.label and len(alone) == 1 and (len(pages) == 1 or "-" in alone[0]):
                page.label = alone[0].replace(" ", "")


def _find_numbers(spans: list[TextBox]) -> dict[tuple[str, int], str]:
    """Returns each possible page number as printed, by its prefix and its value."""
    found: dict[tuple[str, int], str] = {}
    for place in _PLACES:
        for match in filter(None, (place.fullmatch(span.text) for span in spans)):
            label = match[1].replace(" ", "").replace("–", "-")
            prefix, _, number = label.rpartition("-")
            if number.isdigit():
                found.setdefault((prefix, int(number)), label)
            elif (units := number.lstrip("x")) in _ROMAN:
                found.setdefault(
                    ("roman", 10 * (len(number) - len(units)) + _ROMAN.index(units)), label
                )
    return found
