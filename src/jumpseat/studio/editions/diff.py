"""A diff of two editions by sentence, which ignores changes of pages, headings and order."""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from itertools import pairwise

from jumpseat.bundle.passages import Passage, Section, Sentence, list_sections
from jumpseat.studio.spreadsheets.records import normalize_text
from jumpseat.text.analyzer import search_words

# The numbers of steps, pages and chapters shift whenever something is put in before them.
_NUMBERING = re.compile(
    r"^\d{1,3}[.)] |第\s*\d+\s*[页章节]|\b(?:pages?|pp?\.|chapter|section|fig\.?|figure|step"
    r"|seiten?|s\.|kapitel|abschnitt|abb\.|schritt)\s*\d+(?:[-–.]\d+)*",
    re.IGNORECASE,
)
_CHAPTER = re.compile(r"^\d+(?:\.\d+)*\.?\s(?=[A-ZÄÖÜ\u4e00-\u9fff])")
_MAX_RUN = 30  # sentences that are joined to see if the same text was split elsewhere
_MAX_WORD_FREQUENCY = 30  # a word in more unpaired sentences than this suggests no partner
_MIN_OVERLAP, _MIN_OVERLAP_IN_SECTION = 0.7, 0.45  # Dice coefficients of the words


@dataclass(eq=False)
class DiffSentence:
    """A sentence of one edition, and its partner in the other, if it has one."""

    section: Section
    index: int
    lead_ins: tuple["DiffSentence", ...]  # it must not be quoted without them
    depends_on_previous: bool  # no passage holds it without the previous sentence
    key: str  # its normalized text
    section_key: str  # its normalized headings
    previous: "DiffSentence | None"  # in its section
    partner: "DiffSentence | None" = None
    unchanged: bool = False

    @property
    def sentence(self) -> Sentence:
        return self.section.sentences[self.index]


@dataclass(frozen=True)
class EditionDiff:
    """The sentences of both editions, linked to their partners."""

    old: list[DiffSentence]
    new: list[DiffSentence]


def normalize_wording(text: str) -> str:
    """Normalizes text, and removes the numbers of steps, pages and chapters."""
    return normalize_text(_NUMBERING.sub("", text))


def diff_editions(old: Sequence[Passage], new: Sequence[Passage], language: str) -> EditionDiff:
    """Pairs old sentences with new ones, most reliable match first. Each pass takes linear time."""
    diff = EditionDiff(_list_sentences(old), _list_sentences(new))
    _pair_by_key(
        diff,
        lambda line: (line.section_key, line.key, line.previous and line.previous.key),
        unchanged=True,
    )
    _pair_by_key(diff, lambda line: (line.section_key, line.key), unchanged=True)
    # Before moves are looked for, since two sections may have swapped their values.
    _pair_by_key(
        diff, lambda line: (line.section_key, re.sub(r"[-\d.,]+", "#", line.key)), unchanged=False
    )
    _pair_by_key(diff, lambda line: (line.key, line.previous and line.previous.key), unchanged=True)
    _pair_by_key(diff, lambda line: line.key, unchanged=True)
    _pair_resplit(diff)
    _pair_similar(diff, language)
    _mark_misplaced(diff)
    return diff


def _list_sentences(passages: Sequence[Passage]) -> list[DiffSentence]:
    # For each sentence, the fewest sentences that come before it in any passage.
    earlier: dict[tuple[int, int], tuple[int, ...]] = {}
    for passage in passages:
        for at, index in enumerate(passage.indices):
            place, context = (id(passage.section), index), passage.indices[:at]
            earlier[place] = min(earlier.get(place, context), context, key=len)
    lines: list[DiffSentence] = []
    for section in list_sections(passages):
        section_key = normalize_text(
            " ".join(_CHAPTER.sub("", heading) for heading in section.headings[-2:])
        )
        own: list[DiffSentence] = []
        for index, sentence in enumerate(section.sentences):
            context, previous = earlier.get((id(section), index), ()), own[-1] if own else None
            lead_ins = tuple(own[lead] for lead in _find_lead_ins(section, context, index))
            depends_on_previous = (
                index - 1 in context and section.sentences[index - 1].block == sentence.block
            )
            key = normalize_wording(sentence.text).replace(" ", "")
            own.append(
                DiffSentence(
                    section, index, lead_ins, depends_on_previous, key, section_key, previous
                )
            )
        lines += own
    return lines


def _find_lead_ins(section: Section, context: tuple[int, ...], index: int) -> list[int]:
    """Picks a sentence's lead-ins from `context`, which precedes it in a passage.

    A passage holds its lead-ins first, then a run of sentences that may introduce a list too.
    """
    run = max(
        (after for first, after in pairwise((*context, index)) if after > first + 1), default=0
    )
    listed = section.sentences[index].kind != "text"
    return [
        lead
        for lead in context
        if lead < run
        or section.sentences[lead].kind == "heading"
        or (section.sentences[lead].introduces and (listed or lead == index - 1))
    ]


def _filter_unpaired(lines: list[DiffSentence]) -> list[DiffSentence]:
    return [line for line in lines if not line.partner]


def _link(old: DiffSentence, new: DiffSentence, unchanged: bool) -> None:
    old.partner, new.partner, old.unchanged, new.unchanged = new, old, unchanged, unchanged


def _pair_by_key(
    diff: EditionDiff, key: Callable[[DiffSentence], Hashable], unchanged: bool
) -> None:
    waiting: dict[Hashable, deque[DiffSentence]] = defaultdict(deque)
    for line in _filter_unpaired(diff.old):
        waiting[key(line)].append(line)
    for line in _filter_unpaired(diff.new):
        if equals := waiting[key(line)]:
            _link(equals.popleft(), line, unchanged)


def _pair_resplit(diff: EditionDiff) -> None:
    """Pairs runs of the same words that a page break or a full stop now splits elsewhere."""
    old, new = _filter_unpaired(diff.old), _filter_unpaired(diff.new)
    starts: dict[str, list[int]] = defaultdict(list)
    for at, line in enumerate(new):
        starts[line.key[:4]].append(at)
    for at, line in enumerate(old):
        for start in starts[line.key[:4]][: 4 * _MAX_RUN]:
            if not line.partner:
                _link_runs(old[at : at + _MAX_RUN], new[start : start + _MAX_RUN])


def _link_runs(old: list[DiffSentence], new: list[DiffSentence]) -> None:
    """Links the shortest prefixes of the two runs that have the same text, if there are any."""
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
            _link(old[min(at, len(old) - 1)], new[min(at, len(new) - 1)], unchanged=True)


def _pair_similar(diff: EditionDiff, language: str) -> None:
    """Pairs the remaining sentences that share enough words, most similar first, as changed."""
    old, new = _filter_unpaired(diff.old), _filter_unpaired(diff.new)
    words = {line: set(search_words(line.sentence.text, language)) for line in old + new}
    postings: dict[str, list[int]] = defaultdict(list)
    for at, line in enumerate(old):
        for word in words[line]:
            postings[word].append(at)
    pairs = []
    for at, line in enumerate(new):
        rare = [
            postings[word]
            for word in sorted(words[line])
            if len(postings[word]) <= _MAX_WORD_FREQUENCY
        ]
        for other, _ in Counter(n for numbers in rare for n in numbers).most_common(5):
            theirs = words[old[other]]
            overlap = 2 * len(words[line] & theirs) / (len(words[line]) + len(theirs))
            same_section = line.section_key == old[other].section_key
            if overlap >= (_MIN_OVERLAP_IN_SECTION if same_section else _MIN_OVERLAP):
                pairs.append((-overlap, other, at))
    for _, other, at in sorted(pairs):
        if not old[other].partner and not new[at].partner:
            _link(old[other], new[at], unchanged=False)


def _mark_misplaced(diff: EditionDiff) -> None:
    """Marks as changed a sentence that moved to another list, or a step that is out of order.

    Its words are the same, but its meaning is not.
    """
    misplaced = [
        (line.partner, line)
        for line in diff.new
        if line.partner
        and (_has_changed_list(line.partner, line) or _has_changed_order(line.partner, line))
    ]
    for old, new in misplaced:
        _link(old, new, unchanged=False)


def _has_changed_list(old: DiffSentence, new: DiffSentence) -> bool:
    old_leads, new_leads = (
        {lead.key for lead in line.lead_ins if lead.unchanged} for line in (old, new)
    )
    return bool(old_leads - new_leads and new_leads - old_leads)


def _has_changed_order(old: DiffSentence, new: DiffSentence) -> bool:
    earlier = new.previous.partner if new.previous else None
    return (
        earlier is not None
        and earlier.section is old.section
        and earlier.index > old.index
        and earlier.sentence.kind == old.sentence.kind == "step"
        and earlier.lead_ins == old.lead_ins
    )
