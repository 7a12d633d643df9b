"""How English forbids, permits and asks."""

import re

from jumpseat.text.languages.grammar import ANYTHING, SUBJECT, Grammar, ProhibitionForm, pattern

_DO_NOT = r"(?:do not|don['’]t|never)"
_CLAUSE_START = r"(?:^|(?<=[,:;.] )|(?<=\()|(?<= and )|(?<= but )|(?<= so ))(?:please )?"

GRAMMAR = Grammar(
    "en",
    forms=(
        ProhibitionForm(
            pattern(
                rf"{_CLAUSE_START}{_DO_NOT},? (?:ever,? )?"
                r"(?!hesitate|worry|be (?:alarmed|afraid)|have|need|wish|\w+ed\b(?<!eed))"
                r"(?=(?P<action>\w.*))"
            ),
            ("can I {action}?", "is it OK to {action}?", "is it safe to {action}?"),
        ),
        ProhibitionForm(
            pattern(
                rf"{SUBJECT} (?:must|should|shall)(?: not| never|n['’]t) "
                r"(?!apply|be (?:held )?(?:liable|responsible))(?=(?P<action>.+))"
            ),
            ("can {subject} {action}?",),
        ),
        ProhibitionForm(
            pattern(rf"{_CLAUSE_START}avoid (?=(?P<action>.+))"), ("{action}, is that OK?",)
        ),
        ProhibitionForm(
            pattern(
                rf"{SUBJECT} (?P<verb>is|are) (?:strictly )?"
                r"(?:prohibited|forbidden|not (?:allowed|permitted))(?=(?P<action>.*))"
            ),
            ("{verb} {subject} allowed{action}?",),
        ),
    ),
    describes=pattern(
        r"(?:the|these|they|some|(?!always)\w+[^s]s|\w+ \w+s are) [^,]*(?:and|but) $"
    ),
    reason=pattern(
        rf",? (?:as(?! an?\b)(?<!such as)|because|since|otherwise|or else|to avoid|but)\b"
        rf"|,? (?:and|or) (?:{_DO_NOT}|always|avoid|you|it|the \w+ (?:may|can|could|will))\b"
        r"|, (?:and|which|even|or the)\b|[;:!]| [-–—] (?!\d)|\.(?: |$)"
    ),
    condition=pattern(
        r"\b(?:if|when|whenever|whether|while|unless|until|without|during|before|after)\b"
    ),
    bare_lead=pattern(
        rf"(?:^|, |must |should )(?:{_DO_NOT}|not|avoid|don['’]ts)(?:,? ever)?:$"
        rf"|(?:(?:{_DO_NOT}|must not|should not) (?:do|attempt|try|perform)|avoid)(?: any of)? "
        r"(?:these|the following)\b(?:[^.]*:|(?: \w+)?\.)$"
        r"|(?:following|these)\b.* (?:prohibited|forbidden|not allowed|not permitted)[:.]$"
    ),
    listed=(
        ProhibitionForm(pattern(r"(?P<action>\w+ing\b(?<!bring).*)"), ("{action}, is that OK?",)),
        ProhibitionForm(ANYTHING, ("can I {action}?",)),
    ),
    vague=pattern(
        r"\b(?:it|its|them|they|this|these|that|those|so)\b|^ *\w+ (?:on|in|with|for|near)\b"
    ),
    first_person={
        "you are": "I am",
        "yourself": "myself",
        "your": "my",
        r"(if|when|whenever|while|unless|until|before|after|that|where|can) you": r"\1 I",
        "you": "me",
    },
    yes=pattern(
        r"(?:yes|yeah|yep|sure|of course|certainly|absolutely|correct|indeed|no problem"
        r"|that(?:['’]s| is) (?:right|correct))\b(?! not)"
    ),
    no=pattern(r"(?:no|never(?=[.,!])|(?:absolutely|certainly|of course) not)\b"),
    order=pattern(r"(?:^|\b(?:can|may|should|must|shall) )(?:please )?(?!\w+ing\b)(\w+)"),
    permits=pattern(
        r"\b(?:(?:you|i|one) (?:can|may|should|must|could|need to|have to)(?!['’]t| not| never)"
        r"|(?:can|may|should|must) (?:safely )?be|feel free|go ahead|be sure|make sure to|always"
        r"|(?:is|are|['’]s) (?:\w+ly |quite )?(?:safe|ok|okay|fine|allowed|permitted|acceptable"
        r"|possible|recommended|harmless|all right)|(?:not|n['’]t) (?:dangerous|unsafe|harmful"
        r"|prohibited|forbidden|a problem|hesitate)|no (?:harm|danger|risk|problem|need to avoid)"
        r"|nothing wrong)\b"
    ),
    forbids=pattern(
        r"\b(?:not|no|never|cannot|avoid|avoided|prohibited|forbidden|unsafe|dangerous)\b|n['’]t\b"
    ),
    clause=pattern(r"[,;] (?:and |but )?|[.!?] (?!(?-i:[a-z]))| (?:and|but|whereas) "),
    copula=pattern(r": | (?:is|are) "),
    is_it="is {label} {value}?",
    confirm="{label} {value}, is that correct?",
    capital=re.compile(r"A |The |[A-Z][a-z]+\b(?! [A-Z])"),
    loose_forms=(
        ProhibitionForm(
            pattern(rf"\b(?:{_DO_NOT}|you (?:may not|cannot)|not to) (?P<action>\w.*)"),
            ("can I {action}?",),
        ),
        ProhibitionForm(
            pattern(rf"{SUBJECT} (?:may not|cannot) (?P<action>be .+)"),
            ("can {subject} {action}?",),
        ),
    ),
)
