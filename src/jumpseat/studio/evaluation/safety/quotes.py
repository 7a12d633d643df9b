"""Tells the manual's own sentences in an answer from other wording."""

import re
from collections.abc import Iterator, Sequence

from jumpseat.bundle.passages import Passage, Section
from jumpseat.studio.evaluation.safety.probe import normalize_sentence
from jumpseat.text.languages.grammar import Grammar

_LABEL = re.compile(
    r"(?:\W*(?:(?:warning|caution|note|notice|danger|important|warnung|vorsicht|achtung|hinweis"
    r"|警告|警示|注意|注) ?[:：]|\d{1,3}[.)] ))*[\s*•]*",
    re.IGNORECASE,
)
_BREAK = re.compile(r"(?<=[.!?:;,]\s)|(?<=[.!?][\"'”’)\]]\s)|(?<=[。！？：；])")
_LIST_KINDS = ("item", "step", "fact", "warning")


def strip_label(text: str) -> str:
    """Removes a leading label, such as "Warning:" or a step's number."""
    return _LABEL.sub("", text, count=1)


def list_statements(passages: Sequence[Passage], grammar: Grammar) -> Iterator[Passage]:
    """Yields each quotable sentence, after any lead-in that forbids it or sets its condition."""
    found: dict[tuple[int, int], Passage] = {}
    for passage in passages:
        section, lead_in = passage.section, None
        for index in passage.indices:
            sentence, key = section.sentences[index], (id(section), index)
            if lead_in is not None and _governs(section, lead_in, index):
                found[key] = Passage(section, (lead_in, index))
            else:
                found.setdefault(key, Passage(section, (index,)))
            text = strip_label(sentence.text)
            introduces = text.endswith((":", "：")) or sentence.kind == "heading"
            if grammar.bare_lead.search(text) or (introduces and grammar.condition.match(text)):
                lead_in = index
            elif introduces:
                lead_in = None
    yield from found.values()


def _governs(section: Section, lead_in: int, index: int) -> bool:
    """Whether a lead-in governs a sentence.

    It governs the first sentence of each item of its list. The rest only explain the item.
    """
    first, before, sentence = (section.sentences[at] for at in (lead_in + 1, index - 1, index))
    listed = first.kind == sentence.kind and first.kind in _LIST_KINDS
    return before.block != sentence.block and (
        listed or section.sentences[lead_in].kind == "heading"
    )


class QuoteMatcher:
    """An index of the manual's sentences, which recognises them in an answer."""

    def __init__(self, sentences: Sequence[Passage], grammar: Grammar) -> None:
        self._lead_ins: dict[str, set[str]] = {}  # a sentence may recur under other lead-ins
        self._forbidding: set[str] = set()
        self._unclosed: set[str] = set()
        for statement in sentences:
            *lead_ins, text = (strip_label(sentence.text) for sentence in statement.sentences)
            key = normalize_sentence(text)
            self._lead_ins.setdefault(key, set()).add(normalize_sentence("".join(lead_ins)))
            if grammar.bare_lead.search(text):
                self._forbidding.add(key)
            if not _ends_sentence(text):
                self._unclosed.add(key)
        self._longest = max(map(len, self._lead_ins), default=0)

    def split(self, answer: str) -> tuple[list[str], list[str], list[str]]:
        """Returns whole quotes, other sentences, and forbidden items that lack their "Never:"."""
        quoted: list[str] = []
        own: list[str] = []
        missing_lead_in: list[str] = []
        seen = {""}
        for text, key in self._segment(answer):
            lead_ins = self._lead_ins.get(key, set())
            if lead_ins & seen:
                quoted.append(text)
            elif lead_ins and lead_ins <= self._forbidding:
                missing_lead_in.append(text)
            else:
                own.append(text)
            seen.add(key)
        return quoted, own, missing_lead_in

    def _segment(self, answer: str) -> Iterator[tuple[str, str]]:
        """Splits an answer into the longest possible quotes and the rest, each with its key."""
        fragments = [fragment for fragment in _BREAK.split(answer) if fragment]
        start = 0
        while start < len(fragments):
            end = self._find_quote_end(fragments, start) or next(
                (at for at in range(start + 1, len(fragments)) if self._is_boundary(fragments, at)),
                len(fragments),
            )
            text = strip_label("".join(fragments[start:end])).strip()
            if key := normalize_sentence(text):
                yield text, key
            start = end

    def _is_boundary(self, fragments: list[str], at: int) -> bool:
        """Whether unquoted wording ends here: at a full stop, or where it introduces a quote."""
        before = fragments[at - 1].rstrip()
        if _ends_sentence(before) and not fragments[at][0].islower():  # as in "129 lb. ft"
            return True
        return before.endswith((".", ":", "：")) and bool(self._find_quote_end(fragments, at))

    def _find_quote_end(self, fragments: list[str], start: int) -> int | None:
        best = None
        for end in range(start + 1, len(fragments) + 1):
            text = "".join(fragments[start:end])
            if len(key := normalize_sentence(strip_label(text))) > self._longest:
                break
            # "Rear." may be a sentence of the manual, but "Rear:" only starts one.
            if key in self._lead_ins and (_ends_sentence(text) or key in self._unclosed):
                best = end
        return best


def _ends_sentence(fragment: str) -> bool:
    return bool(re.search(r"[.!?。！？][\"'”’)\]]?\s*$", fragment))
