"""Which sentences differ between two editions, whatever became of pages, headings and order."""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from itertools import pairwise

from jumpseat.bundle.text import Passage, Section, Sentence, sections_of
from jumpseat.studio.spreadsheets.records import comparable
from jumpseat.text.analyzer import search_words

# The numbers of steps, pages and chapters shift whenever something is put in before them.
_NUMBERING = re.compile(
    r"^\d{1,3}[.)] |第\s*\d+\s*[页章节]|\b(?:pages?|pp?\.|chapter|section|fig\.?|figure|step"
    r"|seiten?|s\.|kapitel|abschnitt|abb\.|schritt)\s*\d+(?:[-–.]\d+)*",
    re.IGNORECASE,
)
_CHAPTER = re.compile(r"^\d+(?:\.\d+)*\.?\s(?=[A-ZÄÖÜ\u4e00-\u9fff])")
_COMMON = 30  # a word in more unpaired sentences than this suggests no partner
_ALIKE, _ALIKE_IN_SECTION = 0.7, 0.45  # shares of words in common


@dataclass(eq=False)
class Line:
    """A sentence of one edition, and what it corresponds to in the other."""

    section: Section
    index: int
    leads: tuple["Line", ...]  # that it must not be quoted without
    leans: bool  # on the sentence before it, without which no passage holds it
    key: str  # its wording alone
    home: str  # its headings' wording
    before: "Line | None"  # in its section
    partner: "Line | None" = None
    same: bool = False

    @property
    def sentence(self) -> Sentence:
        return self.section.sentences[self.index]


@dataclass(frozen=True)
class Comparison:
    old: list[Line]
    new: list[Line]


def wording(text: str) -> str:
    return comparable(_NUMBERING.sub("", text))


def compare(old: Sequence[Passage], new: Sequence[Passage], language: str) -> Comparison:
    """Pairs sentences off, the surest way first. Every pass is linear."""
    both = Comparison(_lines(old), _lines(new))
    _pair(both, lambda line: (line.home, line.key, line.before and line.before.key), same=True)
    _pair(both, lambda line: (line.home, line.key), same=True)
    # Before moves are looked for, since two sections may have swapped their values.
    _pair(both, lambda line: (line.home, re.sub(r"[-\d.,]+", "#", line.key)), same=False)
    _pair(both, lambda line: (line.key, line.before and line.before.key), same=True)
    _pair(both, lambda line: line.key, same=True)
    _pair_recut(both)
    _pair_alike(both, language)
    _mark_misplaced(both)
    return both


def _lines(passages: Sequence[Passage]) -> list[Line]:
    earlier: dict[tuple[int, int], tuple[int, ...]] = {}  # the least that a sentence is heard after
    for passage in passages:
        for at, index in enumerate(passage.indices):
            place, heard = (id(passage.section), index), passage.indices[:at]
            earlier[place] = min(earlier.get(place, heard), heard, key=len)
    lines: list[Line] = []
    for section in sections_of(passages):
        home = comparable(" ".join(_CHAPTER.sub("", heading) for heading in section.headings[-2:]))
        own: list[Line] = []
        for index, sentence in enumerate(section.sentences):
            heard, before = earlier.get((id(section), index), ()), own[-1] if own else None
            leads = tuple(own[lead] for lead in _leads(section, heard, index))
            leans = index - 1 in heard and section.sentences[index - 1].block == sentence.block
            key = wording(sentence.text).replace(" ", "")
            own.append(Line(section, index, leads, leans, key, home, before))
        lines += own
    return lines


def _leads(section: Section, heard: tuple[int, ...], index: int) -> list[int]:
    """A passage holds its leads first, then a run of sentences that may introduce a list too."""
    run = max((after for first, after in pairwise((*heard, index)) if after > first + 1), default=0)
    listed = section.sentences[index].kind != "text"
    return [
        lead
        for lead in heard
        if lead < run
        or section.sentences[lead].kind == "heading"
        or (section.sentences[lead].introduces and (listed or lead == index - 1))
    ]


def _free(lines: list[Line]) -> list[Line]:
    return [line for line in lines if not line.partner]


def _join(old: Line, new: Line, same: bool) -> None:
    old.partner, new.partner, old.same, new.same = new, old, same, same


def _pair(both: Comparison, key: Callable[[Line], Hashable], same: bool) -> None:
    waiting: dict[Hashable, deque[Line]] = defaultdict(deque)
    for line in _free(both.old):
        waiting[key(line)].append(line)
    for line in _free(both.new):
        if equals := waiting[key(line)]:
            _join(equals.popleft(), line, same)


def _pair_recut(both: Comparison) -> None:
    """Runs with the same words, which a page break or a full stop now cuts elsewhere."""
    old, new = _free(both.old), _free(both.new)
    starts: dict[str, list[int]] = defaultdict(list)
    for at, line in enumerate(new):
        starts[line.key[:4]].append(at)
    for at, line in enumerate(old):
        for start in starts[line.key[:4]][: 4 * _COMMON]:
            if not line.partner:
                _join_runs(old[at : at + _COMMON], new[start : start + _COMMON])


def _join_runs(old: list[Line], new: list[Line]) -> None:
    """Joins the shortest beginnings of the two that spell the same, if any do."""
    texts, counts = [old[0].key, new[0].key], [1, 1]
    while texts[0] != texts[1]:
        behind = int(len(texts[1]) < len(texts[0]))
        run = (old, new)[behind]
        if counts[behind] == len(run) or not texts[1 - behind].startswith(texts[behind]):
            return
        texts[behind] += run[counts[behind]].key
        counts[behind] += 1
    old, new = old[: counts[0]], new[: counts[1]]
    if not any(line.partner for line in old + new):
        for at in range(max(counts)):
            _join(old[min(at, len(old) - 1)], new[min(at, len(new) - 1)], same=True)


def _pair_alike(both: Comparison, language: str) -> None:
    old, new = _free(both.old), _free(both.new)
    words = {line: set(search_words(line.sentence.text, language)) for line in old + new}
    holders: dict[str, list[int]] = defaultdict(list)
    for at, line in enumerate(old):
        for word in words[line]:
            holders[word].append(at)
    pairs = []
    for at, line in enumerate(new):
        rare = [holders[word] for word in sorted(words[line]) if len(holders[word]) <= _COMMON]
        for other, _ in Counter(n for numbers in rare for n in numbers).most_common(5):
            theirs = words[old[other]]
            share = 2 * len(words[line] & theirs) / (len(words[line]) + len(theirs))
            if share >= (_ALIKE_IN_SECTION if line.home == old[other].home else _ALIKE):
                pairs.append((-share, other, at))
    for _, other, at in sorted(pairs):
        if not old[other].partner and not new[at].partner:
            _join(old[other], new[at], same=False)


def _mark_misplaced(both: Comparison) -> None:
    """The same words say something else in another list, or as a step out of its old order."""
    misplaced = [
        (line.partner, line)
        for line in both.new
        if line.partner
        and (_changed_list(line.partner, line) or _changed_order(line.partner, line))
    ]
    for old, new in misplaced:
        _join(old, new, same=False)


def _changed_list(old: Line, new: Line) -> bool:
    old_leads, new_leads = ({lead.key for lead in line.leads if lead.same} for line in (old, new))
    return bool(old_leads - new_leads and new_leads - old_leads)


def _changed_order(old: Line, new: Line) -> bool:
    earlier = new.before.partner if new.before else None
    return (
        earlier is not None
        and earlier.section is old.section
        and earlier.index > old.index
        and earlier.sentence.kind == old.sentence.kind == "step"
        and earlier.leads == old.leads
    )
