"""How German forbids, permits and asks."""

import re

from jumpseat.text.languages.grammar import ANYTHING, SUBJECT, Grammar, ProhibitionForm, pattern

_NICHT = r"(?:nicht|niemals|nie|keinesfalls|auf keinen fall)"
GRAMMAR = Grammar(
    "de",
    forms=(
        ProhibitionForm(
            pattern(
                rf"(?:^|(?<=[,:] ))(?P<verb>\w+n) (?-i:Sie) (?P<subject>[^,:;]*?)\b{_NICHT}\b"
                r"(?=(?P<action>.*))"
            ),
            ("darf ich {subject} {action} {verb}?",),
        ),
        ProhibitionForm(
            pattern(rf"{SUBJECT} (?P<verb>darf|dürfen) {_NICHT} (?=(?P<action>.+))"),
            ("{verb} {subject} {action}?",),
        ),
        ProhibitionForm(
            pattern(
                rf"^(?!.*\b(?:ist|sind|sollten?|wird|werden|kann|können|darf|dürfen|wenn|(?-i:Sie))\b)"
                rf"(?P<subject>[^,:;]*?)\b{_NICHT} (?=(?P<action>[^,:;]*\b(?-i:[a-zäöü])\w+n[.!]))"
            ),
            ("darf ich {subject} {action}?",),
        ),
    ),
    describes=pattern(r"(?:wenn|falls)\b[^,]*$"),
    reason=pattern(r", (?:da|weil|sonst|denn|um|damit|sondern|und)\b|[;:!]|(?<!\b\w)\.(?: |$)"),
    condition=pattern(r"\b(?:wenn|falls|während|solange|bevor|nachdem|ohne|bei|beim)\b"),
    bare_lead=pattern(rf"^{_NICHT}:$|folgende\w* .*(?:verboten|untersagt|unterlassen):$"),
    listed=(ProhibitionForm(ANYTHING, ("darf ich {action}?",)),),
    vague=pattern(r"\b(?:es|ihn|sie|dies\w*)\b"),
    first_person={"(?-i:Ihr)(e[mnrs]?|)": r"mein\1", "sich": "mich"},
    yes=pattern(r"(?:ja|natürlich|klar|richtig|kein problem)\b(?! nicht)"),
    no=pattern(r"nein\b"),
    order=pattern(r"^(\w+)"),
    permits=pattern(r"\b(?:dürfen|darf|können|erlaubt|unbedenklich|immer)\b(?!.*\b(?:ni|kein))"),
    forbids=pattern(rf"\b(?:{_NICHT}|kein\w*|verboten|untersagt|vermeiden)\b"),
    clause=pattern(r"[,;] |[.!?] | (?:und|aber) "),
    copula=pattern(r": | (?:ist|sind|beträgt) "),
    is_it="ist {label} {value}?",
    confirm="{label} {value}, stimmt das?",
    capital=re.compile(r"(?:De[mnrs]|Die|Das|Dies\w*|Ein\w{,2}|\w+n$)\b"),
)
