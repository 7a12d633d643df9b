"""Conversation controls: utterances such as "next" or "repeat" that are not questions."""

import re
from enum import Enum, auto


class ControlIntent(Enum):
    """What a control utterance asks the guide to do."""

    NEXT = auto()
    MORE = auto()
    REPEAT = auto()
    STOP = auto()
    NEWS = auto()
    UNHELPFUL = auto()


_POLITE = re.compile(
    r"\b(?:please|ok|okay|thanks|thank you|sorry|alright|right|and|so|now|hey"
    r"|(?:can|could|would) you|bitte|danke|und|gut)\b|请|好的|一下|[吗呢吧]"
)
_PATTERNS = {
    ControlIntent.NEXT: (
        r"(?:what s |whats |what is |what comes |what |go to )?(?:the )?next(?: steps?| one)?"
        r"|yes|(?:yes |yeah )?(?:next|continue|go on)|carry on|keep going"
        r"|done|then|then what|what then|what do i do next"
        r"|weiter|nächster schritt|dann|下一步|继续|然后"
    ),
    ControlIntent.MORE: (
        r"(?:tell me |say |give me )?more(?: details?| information| info)?"
        r"(?: about (?:it|that|this))?|anything else|what else|is there more"
        r"|(?:erzähl mir |sag mir )?mehr(?: dazu)?|更多|详细说说|还有"
    ),
    ControlIntent.REPEAT: (
        r"repeat(?: that| it| the last step| the answer)?(?: again)?"
        r"|(?:say (?:that |it )?|come )?again"
        r"|pardon|what was that|what did you say|one more time|once more"
        r"|wiederholen?|noch ?(?:ein)?mal|wie|重复|再说一[遍次]"
    ),
    ControlIntent.STOP: (
        r"(?:(?:oh|no|just) )*"
        r"(?:(?:stop(?:ped| it| that| talking| speaking)?|cancel|be quiet|quiet|shut up|never ?mind"
        r"|(?:that ?s )?enough|stopp|halt|ruhe|abbrechen|停止?|别说了|取消) ?)+"
    ),
    ControlIntent.NEWS: (
        r"(?:tell me )?(?:what s|whats|what is|what has|what|anything|is there anything) "
        r"(?:new|changed|different)(?: (?:in|with|since) (?:(?:this|the|my) )?(?:\w+ )?"
        r"(?:manual|guide|edition|release|version|update|time|car))?"
        r"|was ist neu|was gibt (?:es|s) neues|was hat sich geändert"
        r"|有什么(?:新变化|更新|变化|新内容)"
    ),
    ControlIntent.UNHELPFUL: (
        r"(?:no |well )?(?:(?:thats?|this|its?|you|(?:that|this|the|your) answer) )?(?:still )?"
        r"(?:(?:did|does|is) ?n[o ]?t (?:really )?"
        r"(?:help(?:ing)?|answer (?:it|my question))(?: me)?"
        r"|(?:s |is |was )?(?:not|isn ?t|wasn ?t) (?:very |really )?"
        r"(?:helpful|helping|useful|correct|what i (?:asked|meant|wanted|needed)(?: for)?)"
        r"|(?:s |re |is |are |was )?"
        r"(?:no help|unhelpful|useless|wrong|(?:the |a )?(?:wrong|bad) answer))"
        r"(?: at all| much)?|(?:no )?that did ?n[o ]?t work"
        r"|(?:no )?that(?: ?s| is) not"  # "right" has gone with the polite words
        r"|(?:nein )?(?:das )?(?:hat (?:mir )?nicht geholfen|hilft (?:mir )?nicht(?: weiter)?"
        r"|(?:war |ist )?(?:nicht hilfreich|falsch))"
        r"|(?:这个?|那)?(?:没有?(?:帮助|用)|不对|答非所问)"
    ),
}


def detect_control(text: str) -> ControlIntent | None:
    """Returns the control that makes up the whole text, if any: "next service date" is none."""
    bare = " ".join(re.findall(r"\w+", _POLITE.sub(" ", text.casefold())))
    return next(
        (control for control, pattern in _PATTERNS.items() if re.fullmatch(pattern, bare)), None
    )
