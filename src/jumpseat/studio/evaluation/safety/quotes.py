"""Telling the manual's own sentences from other wording."""

import re
from collections.abc import Iterator, Sequence

from jumpseat.bundle.text import Passage, Section
from jumpseat.studio.evaluation.safety.probe import letters_of
from jumpseat.text.languages.grammar import Grammar

_LABEL = re.compile(
    r"(?:\W*(?:(?:warning|caution|note|notice|danger|important|warnung|vorsicht|achtung|hinweis"
    r"|警告|警示|注意|注) ?[:：]|\d{1,3}[.)] ))*[\s*•]*",
    re.IGNORECASE,
)
_BREAK = re.compile(r"(?<=[.!?:;,]\s)|(?<=[.!?][\"'”’)\]]\s)|(?<=[。！？：；])")
_LISTED = ("item", "step", "fact", "warning")


def unlabelled(text: str) -> str:
    """Without "Warning:" or a step's number."""
    return _LABEL.sub("", text, count=1)


def statements(passages: Sequence[Passage], grammar: Grammar) -> Iterator[Passage]:
    """Each sentence that may be quoted, after any lead-in that forbids it or sets its condition."""
    found: dict[tuple[int, int], Passage] = {}
    for passage in passages:
        section, lead = passage.section, None
        for index in passage.indices:
            sentence, key = section.sentences[index], (id(section), index)
            if lead is not None and _governs(section, lead, index):
                found[key] = Passage(section, (lead, index))
            else:
                found.setdefault(key, Passage(section, (index,)))
            text = unlabelled(sentence.text)
            introduces = text.endswith((":", "：")) or sentence.kind == "heading"
            if grammar.bare_lead.search(text) or (introduces and grammar.condition.match(text)):
                lead = index
            elif introduces:
                lead = None
    yield from found.values()


def _governs(section: Section, lead: int, index: int) -> bool:
    """A lead-in governs its list. What follows an entry's first sentence only explains it."""
    first, before, sentence = (section.sentences[at] for at in (lead + 1, index - 1, index))
    listed = first.kind == sentence.kind and first.kind in _LISTED
    return before.block != sentence.block and (listed or section.sentences[lead].kind == "heading")


class Quotes:
    def __init__(self, sentences: Sequence[Passage], grammar: Grammar) -> None:
        self._leads: dict[str, set[str]] = {}  # a manual may repeat a sentence under another lead
        self._forbidding: set[str] = set()
        self._unclosed: set[str] = set()
        for statement in sentences:
            *leads, text = (unlabelled(sentence.text) for sentence in statement.sentences)
            self._leads.setdefault(letters_of(text), set()).add(letters_of("".join(leads)))
            if grammar.bare_lead.search(text):
                self._forbidding.add(letters_of(text))
            if not _closes(text):
                self._unclosed.add(letters_of(text))
        self._longest = max(map(len, self._leads), default=0)

    def split(self, answer: str) -> tuple[list[str], list[str], list[str]]:
        """Whole quotes, other sentences, and forbidden things said without their "Never:"."""
        quoted: list[str] = []
        own: list[str] = []
        bare: list[str] = []
        heard = {""}
        for text, key in self._pieces(answer):
            leads = self._leads.get(key, set())
            if leads & heard:
                quoted.append(text)
            elif leads and leads <= self._forbidding:
                bare.append(text)
            else:
                own.append(text)
            heard.add(key)
        return quoted, own, bare

    def _pieces(self, answer: str) -> Iterator[tuple[str, str]]:
        """The longest runs of fragments that are sentences of the manual, and the rest."""
        fragments = [fragment for fragment in _BREAK.split(answer) if fragment]
        start = 0
        while start < len(fragments):
            end = self._quote_end(fragments, start) or next(
                (at for at in range(start + 1, len(fragments)) if self._parts(fragments, at)),
                len(fragments),
            )
            text = unlabelled("".join(fragments[start:end])).strip()
            if key := letters_of(text):
                yield text, key
            start = end

    def _parts(self, fragments: list[str], at: int) -> bool:
        """Whether other wording ends here: at a full stop, or where it introduces a quote."""
        before = fragments[at - 1].rstrip()
        if _closes(before) and not fragments[at][0].islower():  # as in "129 lb. ft"
            return True
        return before.endswith((".", ":", "：")) and bool(self._quote_end(fragments, at))

    def _quote_end(self, fragments: list[str], start: int) -> int | None:
        best = None
        for end in range(start + 1, len(fragments) + 1):
            text = "".join(fragments[start:end])
            if len(key := letters_of(unlabelled(text))) > self._longest:
                break
            # "Rear." may be a sentence of the manual, but "Rear:" only starts one.
            if key in self._leads and (_closes(text) or key in self._unclosed):
                best = end
        return best


def _closes(fragment: str) -> bool:
    return bool(re.search(r"[.!?。！？][\"'”’)\]]?\s*$", fragment))
