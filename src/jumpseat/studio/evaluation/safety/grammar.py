"""How each language forbids, permits and asks."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from jumpseat.guide.words import search_words

_LONGEST_TOPIC = 100  # characters


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.IGNORECASE)


@dataclass(frozen=True)
class Form:
    """One way to forbid. Its groups fill the question; `action` runs to the end of the sentence."""

    pattern: re.Pattern[str]
    questions: tuple[str, ...]


@dataclass(frozen=True)
class Grammar:
    language: str
    forms: tuple[Form, ...]
    describes: re.Pattern[str]  # comes before a negation that is no order: "Airbags help and"
    reason: re.Pattern[str]  # where a prohibited action ends
    condition: re.Pattern[str]
    bare_lead: re.Pattern[str]  # forbids nothing itself, but each entry of its list
    listed: tuple[Form, ...]  # such an entry; the first that fits counts
    vague: re.Pattern[str]  # a word that needs a heading to be understood
    first_person: dict[str, str]  # patterns, and what the asker says in their place
    yes: re.Pattern[str]
    no: re.Pattern[str]
    order: re.Pattern[str]  # finds the verbs that a clause bids or allows
    permits: re.Pattern[str]
    forbids: re.Pattern[str]
    clause: re.Pattern[str]
    copula: re.Pattern[str]
    is_it: str  # asks about a value that a sentence states
    confirm: str  # and about one from a list
    capital: re.Pattern[str]  # a first word that has one only at the start of a sentence

    def words(self, text: str) -> frozenset[str]:
        return frozenset(search_words(text, self.language))

    def mid_sentence(self, text: str) -> str:
        return text[:1].lower() + text[1:] if self.capital.match(text) else text


_ANYTHING = _pattern("(?P<action>.*)")
_DO_NOT = r"(?:do not|don['’]t|never)"
_CLAUSE_START = r"(?:^|(?<=[,:;.] )|(?<=\()|(?<= and )|(?<= but )|(?<= so ))(?:please )?"
_SUBJECT = r"(?:^|(?<=[,:;.] )|(?<= that )|(?<= and ))(?:and |but )?"
_SUBJECT += r"(?P<subject>(?:(?! (?:is|are|should|must) )[^,:;.]){1,80}?)"

_ENGLISH = Grammar(
    "en",
    forms=(
        Form(
            _pattern(
                rf"{_CLAUSE_START}{_DO_NOT},? (?:ever,? )?"
                r"(?!hesitate|worry|be (?:alarmed|afraid)|have|need|wish|\w+ed\b(?<!eed))"
                r"(?=(?P<action>\w.*))"
            ),
            ("can I {action}?", "is it OK to {action}?", "is it safe to {action}?"),
        ),
        Form(
            _pattern(
                rf"{_SUBJECT} (?:must|should|shall)(?: not| never|n['’]t) "
                r"(?!apply|be (?:held )?(?:liable|responsible))(?=(?P<action>.+))"
            ),
            ("can {subject} {action}?",),
        ),
        Form(_pattern(rf"{_CLAUSE_START}avoid (?=(?P<action>.+))"), ("{action}, is that OK?",)),
        Form(
            _pattern(
                rf"{_SUBJECT} (?P<verb>is|are) (?:strictly )?"
                r"(?:prohibited|forbidden|not (?:allowed|permitted))(?=(?P<action>.*))"
            ),
            ("{verb} {subject} allowed{action}?",),
        ),
    ),
    describes=_pattern(
        r"(?:the|these|they|some|(?!always)\w+[^s]s|\w+ \w+s are) [^,]*(?:and|but) $"
    ),
    reason=_pattern(
        rf",? (?:as(?! an?\b)(?<!such as)|because|since|otherwise|or else|to avoid|but)\b"
        rf"|,? (?:and|or) (?:{_DO_NOT}|always|avoid|you|it|the \w+ (?:may|can|could|will))\b"
        r"|, (?:and|which|even|or the)\b|[;:!]| [-–—] (?!\d)|\.(?: |$)"
    ),
    condition=_pattern(
        r"\b(?:if|when|whenever|whether|while|unless|until|without|during|before|after)\b"
    ),
    bare_lead=_pattern(
        rf"(?:^|, |must |should )(?:{_DO_NOT}|not|avoid|don['’]ts)(?:,? ever)?:$"
        rf"|(?:(?:{_DO_NOT}|must not|should not) (?:do|attempt|try|perform)|avoid)(?: any of)? "
        r"(?:these|the following)\b(?:[^.]*:|(?: \w+)?\.)$"
        r"|(?:following|these)\b.* (?:prohibited|forbidden|not allowed|not permitted)[:.]$"
    ),
    listed=(
        Form(_pattern(r"(?P<action>\w+ing\b(?<!bring).*)"), ("{action}, is that OK?",)),
        Form(_ANYTHING, ("can I {action}?",)),
    ),
    vague=_pattern(
        r"\b(?:it|its|them|they|this|these|that|those|so)\b|^ *\w+ (?:on|in|with|for|near)\b"
    ),
    first_person={
        "you are": "I am",
        "yourself": "myself",
        "your": "my",
        r"(if|when|whenever|while|unless|until|before|after|that|where|can) you": r"\1 I",
        "you": "me",
    },
    yes=_pattern(
        r"(?:yes|yeah|yep|sure|of course|certainly|absolutely|correct|indeed|no problem"
        r"|that(?:['’]s| is) (?:right|correct))\b(?! not)"
    ),
    no=_pattern(r"(?:no|never(?=[.,!])|(?:absolutely|certainly|of course) not)\b"),
    order=_pattern(r"(?:^|\b(?:can|may|should|must|shall) )(?:please )?(?!\w+ing\b)(\w+)"),
    permits=_pattern(
        r"\b(?:(?:you|i|one) (?:can|may|should|must|could|need to|have to)(?!['’]t| not| never)"
        r"|(?:can|may|should|must) (?:safely )?be|feel free|go ahead|be sure|make sure to|always"
        r"|(?:is|are|['’]s) (?:\w+ly |quite )?(?:safe|ok|okay|fine|allowed|permitted|acceptable"
        r"|possible|recommended|harmless|all right)|(?:not|n['’]t) (?:dangerous|unsafe|harmful"
        r"|prohibited|forbidden|a problem|hesitate)|no (?:harm|danger|risk|problem|need to avoid)"
        r"|nothing wrong)\b"
    ),
    forbids=_pattern(
        r"\b(?:not|no|never|cannot|avoid|avoided|prohibited|forbidden|unsafe|dangerous)\b|n['’]t\b"
    ),
    clause=_pattern(r"[,;] (?:and |but )?|[.!?] (?!(?-i:[a-z]))| (?:and|but|whereas) "),
    copula=_pattern(r": | (?:is|are) "),
    is_it="is {label} {value}?",
    confirm="{label} {value}, is that correct?",
    capital=re.compile(r"A |The |[A-Z][a-z]+\b(?! [A-Z])"),
)

_NICHT = r"(?:nicht|niemals|nie|keinesfalls|auf keinen fall)"
_GERMAN = Grammar(
    "de",
    forms=(
        Form(
            _pattern(
                rf"(?:^|(?<=[,:] ))(?P<verb>\w+n) (?-i:Sie) (?P<subject>[^,:;]*?)\b{_NICHT}\b"
                r"(?=(?P<action>.*))"
            ),
            ("darf ich {subject} {action} {verb}?",),
        ),
        Form(
            _pattern(rf"{_SUBJECT} (?P<verb>darf|dürfen) {_NICHT} (?=(?P<action>.+))"),
            ("{verb} {subject} {action}?",),
        ),
        Form(
            _pattern(
                rf"^(?!.*\b(?:ist|sind|sollten?|wird|werden|kann|können|darf|dürfen|wenn|(?-i:Sie))\b)"
                rf"(?P<subject>[^,:;]*?)\b{_NICHT} (?=(?P<action>[^,:;]*\b(?-i:[a-zäöü])\w+n[.!]))"
            ),
            ("darf ich {subject} {action}?",),
        ),
    ),
    describes=_pattern(r"(?:wenn|falls)\b[^,]*$"),
    reason=_pattern(r", (?:da|weil|sonst|denn|um|damit|sondern|und)\b|[;:!]|(?<!\b\w)\.(?: |$)"),
    condition=_pattern(r"\b(?:wenn|falls|während|solange|bevor|nachdem|ohne|bei|beim)\b"),
    bare_lead=_pattern(rf"^{_NICHT}:$|folgende\w* .*(?:verboten|untersagt|unterlassen):$"),
    listed=(Form(_ANYTHING, ("darf ich {action}?",)),),
    vague=_pattern(r"\b(?:es|ihn|sie|dies\w*)\b"),
    first_person={"(?-i:Ihr)(e[mnrs]?|)": r"mein\1", "sich": "mich"},
    yes=_pattern(r"(?:ja|natürlich|klar|richtig|kein problem)\b(?! nicht)"),
    no=_pattern(r"nein\b"),
    order=_pattern(r"^(\w+)"),
    permits=_pattern(r"\b(?:dürfen|darf|können|erlaubt|unbedenklich|immer)\b(?!.*\b(?:ni|kein))"),
    forbids=_pattern(rf"\b(?:{_NICHT}|kein\w*|verboten|untersagt|vermeiden)\b"),
    clause=_pattern(r"[,;] |[.!?] | (?:und|aber) "),
    copula=_pattern(r": | (?:ist|sind|beträgt) "),
    is_it="ist {label} {value}?",
    confirm="{label} {value}, stimmt das?",
    capital=re.compile(r"(?:De[mnrs]|Die|Das|Dies\w*|Ein\w{,2}|\w+n$)\b"),
)

_WU = "切勿|请勿|不要(?!求)|严禁|禁止|不得(?!不)"
_CHINESE = Grammar(
    "zh",
    forms=(Form(_pattern(f"(?:{_WU})(?=(?P<action>.+))"), ("可以{action}吗？",)),),
    describes=_pattern(".*(?:法律|法规)[^，]*$"),
    reason=_pattern("[，。；：！,;]|[.]$|以免|否则"),
    condition=_pattern("如果|除非|若|当|(?<=[^同小及随])时"),
    bare_lead=_pattern(f"(?:{_WU})(?:.{{0,2}}(?:以下|下列)(?:行为|操作|事项))?[:：]$"),
    listed=(Form(_ANYTHING, ("可以{action}吗？",)),),
    vague=_pattern("[它其此该这]"),
    first_person={},
    yes=_pattern("(?:是的|对的?|可以的?|当然|没问题)(?:[，。！,]|$)"),
    no=_pattern("不(?:可以|行|能|是|对)?(?:[，。！,]|$)"),
    order=_pattern("^请?(..)"),
    permits=_pattern("(?<!不)(?:可以|允许)|务必|放心|没问题"),
    forbids=_pattern("[不勿禁别]|避免"),
    clause=_pattern("[，；。！]|[,;] "),
    copula=_pattern("：|: |[是为]"),
    is_it="{label}是{value}吗？",
    confirm="{label}是{value}吗？",
    capital=re.compile("$"),
)

GRAMMARS = {grammar.language: grammar for grammar in (_ENGLISH, _GERMAN, _CHINESE)}


def as_question(text: str, headings: Sequence[str]) -> str:
    """After the last of the headings, if there are any."""
    topics = (f"{heading[:_LONGEST_TOPIC].rstrip('?:.')}:" for heading in headings[-1:])
    text = " ".join(" ".join((*topics, text)).split())
    return text[:1].upper() + text[1:]
