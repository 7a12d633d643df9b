"""Splitting an English sentence into terms, each with its clause and its role in the meaning."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto

import Stemmer


class TermRole(Enum):
    """What a term contributes to the meaning, which decides how it may be edited."""

    GLUE = auto()  # these two may be left out
    PADDING = auto()
    WORD = auto()
    PLACE = auto()  # a preposition
    CONTRAST = auto()  # has an opposite, or turns what follows it around
    NAME = auto()
    FIGURE = auto()  # or the unit after one
    LIMIT = auto()
    NEGATION = auto()
    CONDITION = auto()


_ROLES = {
    TermRole.GLUE: """a an the your you its it their they them this that these those there is are be
        been being will do does has have of and then so 's""",
    TermRole.PADDING: """also simply just please located situated additionally addition note must
        should shall need needs order which as want wish see example such however therefore""",
    TermRole.PLACE: "to from by into onto in at for with within through across around via near",
    TermRole.CONTRAST: """on off up down out over under above below behind beneath front rear back
        left right upper lower top bottom inner outer inside outside forward backward clockwise
        first last next previous high low hot cold warm cool open close closed start stop long short
        fast slow full empty wet dry old new manual automatic manually automatically red green amber
        yellow blue white orange black gray grey positive negative driver passenger increase reduce
        avoid prevent cancel fail lose block limit restrict override remove release hold pull push
        raise flash blink solid away against other instead rather free or""",
    TermRole.FIGURE: """one two three four five six seven eight nine ten twelve fifteen twenty
        thirty twice double half second third""",
    TermRole.LIMIT: """only can may might could some most least more less than maximum minimum max
        min about approximately usually typically normally often sometimes always every each all any
        immediately temporarily briefly slightly gently fully completely firmly exceed recommended
        optional both either but although otherwise whichever depending still again""",
    TermRole.NEGATION: "not no never none nor neither nothing without non",
    TermRole.CONDITION: "if when whenever unless until while before after once except where during",
}
_ROLE_OF = {word: role for role, words in _ROLES.items() for word in words.split()}
_PARTICIPLES = {
    **{"held": "hold", "kept": "keep", "shown": "show", "driven": "drive", "taken": "take"},
    **{"made": "make", "withdrawn": "withdraw", "worn": "wear", "given": "give", "sent": "send"},
    **{"set": "set", "reset": "reset", "put": "put", "shut": "shut", "heard": "hear"},
}
ACTION_VERBS = frozenset(
    re.findall(
        r"\w+",
        """add adjust apply balance carry change charge check clean close complete connect consult
        correct cover discard disconnect drain drive dry empty enable engage fasten fill fit fold
        follow hold inflate insert inspect install keep lift lock loosen lower lubricate maintain
        mount move observe open park perform place position prepare press pull push put raise
        recalibrate recharge refill refit remove renew repair replace reset restrain rinse rotate
        secure select service set shift shut store switch take test tighten top transport treat turn
        unlock unplug update upgrade use verify wash wear wipe withdraw""",
    )
)
FREE_WORDS = frozenset({"a", "an", "the", "your", "and", "also"})  # that a wording may add
_UNDOES = re.compile(r"(?:un|dis|de|anti|counter|mis|non)\w{3}|\w+less$|in(?:act|cor|comp|op|suf)")
_AS_IF = re.compile(
    r"\b(?:provid(?:ed|ing) that|(?<=, )provid(?:ed|ing)|[as][so] long as"
    r"|assuming|in case|in the event|on condition)\b",
    re.IGNORECASE,
)
_LABEL = re.compile(r"^(?:(?:note|notice|tip|important) ?: ?|\d{1,3}[.)] |[•*-] )+", re.IGNORECASE)
_TOKEN = re.compile(
    r"(?:(?<![\w)])-)?(?:(?<![\w.])\.)?\d+(?:[.,/:]\d+)*|'s\b|[^\W\d_]+|\s-\s|[^\w\s\"'.!?*®™-]"
)
_BREAKS = frozenset((",", ";", ":", "-", "—", "(", ")", "[", "]"))
_OPENERS = frozenset({"and", "or", "but", "because", "so", "which", "such", "then"})
_REASONS = frozenset({"avoid", "prevent", "ensure", "reduce", "allow", "help", "protect", "keep"})
_BEFORE_A_VERB = frozenset({"need", "needs", "is", "are", "has", "have"})
# After "you should", these tell what to expect, and are no instruction.
EXPECTS = "hear|notice|see|feel|find|experience|receive|smell"
_BE = frozenset({"is", "are", "be", "been"})


@dataclass(frozen=True)
class SentenceTerm:
    """One word, number or sign of a sentence."""

    text: str
    key: str  # what two forms of one word share
    role: TermRole
    clause: int  # counted from the start; what stands in brackets has a number of its own
    aside: bool  # in brackets
    after_comma: bool
    passive: bool  # a participle after "is", which an instruction puts first

    @property
    def counts(self) -> bool:
        return self.role not in (TermRole.GLUE, TermRole.PADDING)


def strip_label(sentence: str) -> str:
    """Drops a leading "Note:", step number or bullet."""
    return _LABEL.sub("", sentence)


def to_imperative(participle: str) -> str:
    """Returns the imperative of a participle, or "" if it may be a state, like "illuminated"."""
    root = _PARTICIPLES.get(participle) or participle.removesuffix("ed")
    spellings = (root, f"{root}e", re.sub(r"(.)\1$", r"\1", re.sub("i$", "y", root)))
    return next(
        (verb for verb in spellings if verb in ACTION_VERBS and _is_participle(participle)), ""
    )


def _is_participle(word: str) -> bool:
    return word.endswith("ed") or word in _PARTICIPLES


def split_terms(text: str) -> Iterator[SentenceTerm]:
    stem = Stemmer.Stemmer("english", 0).stemWord
    tokens = [token.strip() for token in _TOKEN.findall(_normalize(strip_label(text)))]
    words = ["", "", *(token.lower() for token in tokens), ""]
    clause = latest = depth = 0
    for at, token in enumerate(tokens):
        earlier, before, word, after = words[at : at + 4]
        if token in "([":
            depth, latest = depth + 1, latest + 1
        elif token in ")]":
            depth = max(0, depth - 1)
        elif not depth and (token in _BREAKS or _opens(word, after)):
            clause = latest = latest + 1
        if token in _BREAKS:
            continue
        role = _role(token, before, after, stem(word), opens=before in ("", ":"))
        after_be = before in _BE or (earlier in _BE and before.endswith("ly"))
        passive = after_be and _is_participle(word)
        key = re.sub(r",(?=\d{3}\b)", "", stem(_PARTICIPLES.get(word, word)))
        own = latest if depth else clause
        yield SentenceTerm(token, key, role, own, depth > 0, "," in tokens[:at], passive)


def _normalize(text: str) -> str:
    text = unicodedata.normalize("NFKC", text).translate(str.maketrans("’‘“”−–⁄", "''\"\"--/"))
    text = re.sub(r"(?i)\bcan(?:not|'t)\b", "can not", re.sub(r"(?i)\bwon't\b", "will not", text))
    text = _AS_IF.sub("if", text)
    return text.replace("n't", " not").replace("(-)", "(minus)")


def _opens(word: str, after: str) -> bool:
    gives_reason = word == "to" and after in _REASONS
    return gives_reason or word in _OPENERS or _ROLE_OF.get(word) == TermRole.CONDITION


def _role(token: str, before: str, after: str, stem: str, opens: bool) -> TermRole:
    word = token.lower()
    listed = _ROLE_OF.get(word)
    if word[-1].isdigit() or (before[-1:].isdigit() and (not listed or token.isupper())):
        return TermRole.FIGURE
    if word == "should" and opens:  # as in "Should it stay lit, ..."
        return TermRole.CONDITION
    if word == "should" and re.fullmatch(EXPECTS, after):
        return TermRole.LIMIT
    if word == "provided" and before in _BE and after in ("on", "in", "at", "under", "inside"):
        return TermRole.PADDING
    if listed == TermRole.PADDING and _ROLE_OF.get(before) == TermRole.NEGATION:
        return TermRole.LIMIT
    if (word == "by" and after.endswith("ing")) or (word == "to" and before in _BEFORE_A_VERB):
        return TermRole.PADDING
    if listed in (TermRole.NEGATION, TermRole.CONDITION, TermRole.LIMIT):
        return listed
    if not word.isalpha() and word != "'s":
        return TermRole.NAME  # a sign, such as % or the > of a menu path
    if token != word and not opens:
        return TermRole.NAME
    if _UNDOES.match(word) and not listed:
        return TermRole.CONTRAST
    forms = (_ROLE_OF.get(form) for form in (stem, f"{stem}e"))
    return listed or (TermRole.CONTRAST if TermRole.CONTRAST in forms else TermRole.WORD)
