"""Telling the manual's own sentences from other wording."""

import re
from collections.abc import Iterator, Sequence

from jumpseat.bundle.text import Passage
from jumpseat.studio.evaluation.safety.grammar import Grammar

_LABEL = re.compile(
    r"(?:\W*(?:(?:warning|caution|note|notice|danger|important|warnung|vorsicht|achtung|hinweis"
    r"|警告|警示|注意|注) ?[:：]|\d{1,3}[.)] ))*[\s*•]*",
    re.IGNORECASE,
)
_BREAK = re.compile(r"(?:(?<=[.!?:;,])|(?<=[.!?][\"'”’)\]]))\s+|(?<=[。！？：])")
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
            # What follows an entry's first sentence explains it, and is not governed itself.
            opens = section.sentences[index - 1].block != sentence.block
            if lead is not None and opens and section.sentences[lead + 1].kind == sentence.kind:
                found[key] = Passage(section, (lead, index))
            else:
                found.setdefault(key, Passage(section, (index,)))
            text, following = unlabelled(sentence.text), section.sentences[index + 1 : index + 2]
            if grammar.bare_lead.search(text) or text.endswith((":", "：")):
                governs = grammar.bare_lead.search(text) or grammar.condition.match(text)
                lead = index if governs and following and following[0].kind in _LISTED else None
    yield from found.values()


def _key(text: str) -> str:
    return "".join(re.findall(r"[-−](?=\d)|(?<=\d)[.,/](?=\d)|[\w%°]", text.casefold()))


class Quotes:
    def __init__(self, sentences: Sequence[Passage], grammar: Grammar) -> None:
        self._leads: dict[str, set[str]] = {}  # a manual may repeat a sentence under another lead
        self._forbidding: set[str] = set()
        self._unclosed: set[str] = set()
        for statement in sentences:
            *leads, text = (unlabelled(sentence.text) for sentence in statement.sentences)
            self._leads.setdefault(_key(text), set()).add(_key("".join(leads)))
            if grammar.bare_lead.search(text):
                self._forbidding.add(_key(text))
            if not _closes(text):
                self._unclosed.add(_key(text))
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
            text = unlabelled(" ".join(fragments[start:end]) + " ").strip()
            if key := _key(text):
                yield text, key
            start = end

    def _parts(self, fragments: list[str], at: int) -> bool:
        """Whether other wording ends here: at a full stop, or where it introduces a quote."""
        before = fragments[at - 1]
        if _closes(before) and not fragments[at][0].islower():  # as in "129 lb. ft"
            return True
        return before[-1] in ".:：" and bool(self._quote_end(fragments, at))

    def _quote_end(self, fragments: list[str], start: int) -> int | None:
        best = None
        for end in range(start + 1, len(fragments) + 1):
            text = " ".join(fragments[start:end])
            if len(key := _key(unlabelled(text))) > self._longest:
                break
            # "Rear." may be a sentence of the manual, but "Rear:" only starts one.
            if key in self._leads and (_closes(text) or key in self._unclosed):
                best = end
        return best


def _closes(fragment: str) -> bool:
    return bool(re.search(r"[.!?。！？][\"'”’)\]]?$", fragment))
