"""The text of a run of phrases, as one paragraph or, where it has conditions, as several."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from jumpseat.manual.dita.conditions import Conditions
from jumpseat.manual.dita.tree import DitaContent, DitaNode, iter_nodes
from jumpseat.manual.dita.variants import HOLE, list_variants
from jumpseat.manual.document import Picture
from jumpseat.manual.inline import flatten, mark_lowered, mark_note, mark_raised
from jumpseat.manual.prose import clean, end_with_stop, unwrap
from jumpseat.text.sentences import split_sentences

MAX_SYMBOL_NAME = 30
_LOOSE_PUNCTUATION = re.compile(r" (?=[.,](?: |$))")
_TRADEMARKS = {"tm": "™", "reg": "®"}


@dataclass(frozen=True)
class Wording:
    """Some sentences of a paragraph, as the variants that meet the conditions have them."""

    text: str
    conditions: Conditions = ()
    pictures: tuple[Picture, ...] = ()
    opens: bool = True  # nothing of the paragraph stands before it


def read_paragraph(content: Sequence[DitaNode | str], inherited: Conditions) -> Iterator[Wording]:
    """Yields the sentences that all variants share once, and those between them for each."""
    variants = list_variants(content, inherited)
    shown = [variant.prune(content) if variant.values else content for variant in variants]
    texts = [_read_text(each) for each in shown]
    pictures = [list_pictures(each) for each in shown]
    if len({*texts}) == 1 == len({*pictures}) and HOLE not in texts[0]:
        yield from [Wording(texts[0], (), pictures[0])] if texts[0] else []
        return
    sentences = [[each for each in split_sentences(text) if HOLE not in each] for text in texts]
    start = _count_shared(sentences) if len({*pictures}) == 1 else 0
    end = _count_shared([each[start:][::-1] for each in sentences]) if len({*pictures}) == 1 else 0
    if start:
        yield Wording(unwrap(sentences[0][:start]), (), pictures[0])
    middles = [unwrap(each[start : len(each) - end]) for each in sentences]
    for variant, text, own in zip(variants, middles, pictures, strict=True):
        if text:
            yield Wording(text, variant.conditions, () if start else own, opens=not start)
    if end:
        text = unwrap(sentences[0][-end:])
        yield Wording(text, opens=not start and not any(middles))


def read_title(content: DitaContent, inherited: Conditions = ()) -> str:
    """Returns a title or a term. It can have no tag, so it names all of its variants."""
    content = list(content)
    texts = (_read_text(variant.prune(content)) for variant in list_variants(content, inherited))
    return " / ".join(dict.fromkeys(text for text in texts if text and HOLE not in text))


def list_pictures(content: DitaContent) -> tuple[Picture, ...]:
    return tuple(dict.fromkeys(node.picture for node in iter_nodes(content) if node.picture))


def has_words(content: DitaContent) -> bool:
    """Whether there is text other than that which stands in for pictures."""
    return any(
        part.strip()
        if isinstance(part, str)
        else "image" not in part.types and has_words(part.children)
        for part in content
    )


def _count_shared(sentences: list[list[str]]) -> int:
    columns = list(zip(*sentences, strict=False))
    return next((at for at, column in enumerate(columns) if len({*column}) > 1), len(columns))


def _read_text(content: DitaContent) -> str:
    return _LOOSE_PUNCTUATION.sub("", clean(flatten(_mark_up(content))))


def _mark_up(content: DitaContent) -> str:
    return "".join(
        part.replace("\n", " ") if isinstance(part, str) else _mark_up_node(part)
        for part in content
    )


def _mark_up_node(node: DitaNode) -> str:
    if "menucascade" in node.types:
        return " > ".join(clean(_mark_up([part])) for part in node.list_children("ph", "keyword"))
    text = _mark_up(node.children)
    if "image" in node.types:  # as in "Press [Menu] twice"
        return f" {text} " if len(text) <= MAX_SYMBOL_NAME and "." not in text else " "
    if "sup" in node.types:
        return mark_raised(text)
    if "sub" in node.types:
        return mark_lowered(text)
    if "fn" in node.types:
        return mark_note(flatten(text))
    if "q" in node.types:
        return f"“{text.strip()}”"
    if "tm" in node.types:
        return text + _TRADEMARKS.get(node.attributes.get("tmtype", ""), "")
    if "li" in node.types and text.strip():  # of a hazard statement, or of a list in a footnote
        return f" {end_with_stop(text.strip())} "
    return text if node.is_phrase else f" {text} "
