"""Cutting a block of text into sentences. The rules of all languages apply at once."""

import re

from jumpseat.bundle.text import HAN, HAN_PER_WORD, spoken_words

# Text with no full stop for this long, such as a flattened list, is cut at a lesser break.
LONGEST_WORDS = 250
_LONGEST_CHARACTERS = 2500
_HAN = re.compile(f"[{HAN}]")

# An exception stays with its rule, and "3,500 lbs. (1,588 kg)" with the rest of its sentence.
_GOES_ON = (
    r"(?:However|But|Except|Unless|Otherwise|Aber|Jedoch|Allerdings|Ausgenommen|Andere?nfalls"
    r"|Sonst)\b|\(\d|但|不过|然而|否则"
)
_END = re.compile(
    rf"[.!?][\"'”’“‘«»)\]]{{0,3}} (?!{_GOES_ON})(?=[\"'“‘„‚«»(\[]?[^\W_a-zäöü])"
    rf"|(?:。[”’」』）)]{{0,3}}+|[！？]|(?<=[{HAN}])[!?])(?![。！？!?”’」』）)]| ?(?:{_GOES_ON}))"
)
_NO_END = re.compile(
    r"(?:^\d{1,3}|^[A-Za-z]|\b(?:e\.g|i\.e|approx|figs?|vs|incl|ref|st|mr|mrs|dr|[a-z]\.[a-z]))$",
    re.IGNORECASE,
)
_BEFORE_NUMBER = re.compile(r"\b(?:nos?|max|min|p|pp|ca|tel|rs|sec|ch|vol|kap|pos)$", re.IGNORECASE)
# German nouns have capitals, so what follows a full stop is no guide. None in these ends anything.
_GERMAN = re.compile(
    r"""\b(?:
        (?:[Zz]\.\ ?[BT] | [Dd]\.\ ?h | [Uu]\.\ ?[aU] | [Ii]\.\ ?d\.\ ?R | v\.\ ?a)\.
      | [ou]\.(?=\ Ä\.) | (?:s\.|[Ss]iehe|auf|vgl\.)\ (?:S|Tab)\.(?=\ \d) | s\.(?=\ Seite|\ Abb)
      | (?i:bzw|bzgl|bspw|ggf|ggfs|evtl|inkl|exkl|zzgl|vgl|sog|abb|nr|elektr|autom)\.
      | mind\.(?=\ \d)
        # Ordinals and short adjectives after an article: "im 1. oder 2. Gang", "die max. Last"
      | (?:[Dd](?:er|ie|as|em|en|es) | [AaIi]m | [Vv]om | [Zz]u[mr] | [Bb]eim? | [Jj]ede[mnrs]?)
        \ (?:max|min|\d\d?(?:\.\ (?:und|oder|bis)\ \d\d?)?)\.
    )""",
    re.VERBOSE,
)


def split_sentences(text: str, whole: bool = False) -> list[str]:
    """`whole` is for a table's row, in which only the first sentence names the subject."""
    if whole and len(text) <= _LONGEST_CHARACTERS:
        return [text]
    abbreviated = {at for found in _GERMAN.finditer(text) for at in range(*found.span())}
    sentences, start = [], 0
    for end in _END.finditer(text):
        before = text[max(start, end.start() - 12) : end.start()]
        numbered = text[end.end() : end.end() + 1].isdigit() and _BEFORE_NUMBER.search(before)
        goes_on = numbered or _NO_END.search(before) or end.start() in abbreviated
        if end[0][0] != "." or not goes_on:
            sentences.append(text[start : end.end()])
            start = end.end()
    sentences.append(text[start:])
    return [part for sentence in sentences for part in _bounded(sentence.strip())]


def _bounded(sentence: str) -> list[str]:
    parts, start = [], 0
    while start < len(sentence):
        head = sentence[start : start + _LONGEST_CHARACTERS]
        head = " ".join(head.split(" ")[:LONGEST_WORDS])
        if _HAN.search(head) and spoken_words(head) > LONGEST_WORDS:
            head = head[: LONGEST_WORDS * HAN_PER_WORD]
        if start + len(head) < len(sentence):
            breaks = (head.rfind(mark, len(head) // 3) for mark in ("; ", "；", ", ", "，", " "))
            head = head[: next((at + 1 for at in breaks if at > 0), len(head))]
        parts.append(head.strip())
        start += len(head)
    return [part for part in parts if part]
