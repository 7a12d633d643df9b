"""Symbol fonts, in which a code stands for another character than in Unicode: "m" shows as µ."""

from collections.abc import Iterable

_PRIVATE_USE = range(0xE000, 0xF900)
_SYMBOL_AREA = range(0xF020, 0xF100)  # where Word also stores the codes 0x20 to 0xFF
_UNKNOWN = "�"


def _lay_out(*rows: tuple[int, Iterable[str]]) -> dict[int, str]:
    """Makes a table from rows of a first code and the characters from there on."""
    return {0x20: " "} | {code: c for first, row in rows for code, c in enumerate(row, first)}


# Micro is the sign that keyboards type, and not the Greek letter. Ticks, crosses, arrows and
# bullets of any shape become the common one, which the rest of the reader knows.
_FONTS = {
    "symbol": _lay_out(
        (0x21, "!∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_"),
        (0x61, "αβχδεφγηιϕκλµνοπθρστυϖωξψζ{|}∼"),
        (0xA0, "€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…"),
        (0xBF, "↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊〈®©™∑"),
        (0xF1, "〉∫"),
    ),
    "wingdings": _lay_out(
        (0x28, "☎✆✉✉"),
        (0x43, "👍👎☜☞☝☟"),
        (0x4A, "☺😐☹"),
        (0x4E, "☠"),
        (0x52, "☼💧❄"),
        (0x6C, "●○■□□❑❒◆◆◆❖◆☒"),
        (0x80, "⓪①②③④⑤⑥⑦⑧⑨⑩" * 2),
        (0x9E, "••▪○○○◉◎○▪☐"),
        (0xAB, "★"),
        (0xD7, "◀➢▲▼←→↑↓←→↑↓↖↗↙↘←→↑↓↖↗↙↘←→↑↓↔↕"),
        (0xFB, "✗✓✗✓"),
    ),
    "wingdings 2": _lay_out(
        (0x4F, "✗✓✗✓✗☒"),
        (0x69, "⓪①②③④⑤⑥⑦⑧⑨⑩" * 2),
        (0x95, "•••●○○○○◉◉▪■■☐"),
    ),
    "wingdings 3": _lay_out(
        (0x21, "←→↑↓↖↗↙↘"),
        (0x66, "←→↑↓↖↗↙↘↔↕▲▼△▽◀▶◁▷"),
        (0x7C, "◀▶▲▼"),
        (0x81, "▲▼◀▶"),
    ),
    "webdings": _lay_out((0x33, "◀▶▲▼⏪⏩⏮⏭⏸■●"), (0x61, "✓"), (0x69, "ⓘ"), (0x72, "✗")),
}


def decode_symbols(text: str, ascii_font: str, other_font: str) -> tuple[str, bool]:
    """Returns the text as its fonts show it, and whether a character had to be left out."""
    tables = _FONTS.get(ascii_font.lower()), _FONTS.get(other_font.lower())
    if text.isascii() and not tables[0]:
        return text, False
    decoded = "".join(_decode(ord(c), tables[0] if c.isascii() else tables[1]) for c in text)
    return decoded.replace(_UNKNOWN, ""), _UNKNOWN in decoded


def _decode(code: int, table: dict[int, str] | None) -> str:
    if table and (0x20 <= code < 0x100 or code in _SYMBOL_AREA):
        return table.get(code & 0xFF, _UNKNOWN)
    return _UNKNOWN if code in _PRIVATE_USE else chr(code)
