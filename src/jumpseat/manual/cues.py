"""Words that hint at a text's structure where its layout is lost, in English, German and Chinese.

They only tell readers where a paragraph, legend or notice ends. They decide nothing about meaning.
"""

import re

ARROWS = "⇒→⇨➔➜"

_FUNCTION_WORDS = frozenset(
    """the an and or nor but of to for from with without into onto by as at in than that which if
    when whether your its their is are be been has have can may must will should not see per
    der die das den dem des ein eine einen einem einer eines und oder mit von vom zum zur für im
    bei siehe""".split()  # noqa: SIM905
)
_VERBS = (
    "activate|add|adjust|align|allow|always|apply|attach|avoid|be|begin|block|bring|call|carefully"
    "|change|check|choose|clean|close|confirm|connect|contact|continue|depress|disconnect|do|don't"
    "|drain|drive|engage|ensure|enter|fasten|fill|find|firmly|fit|fold|follow|gently|get|grasp|have"
    "|hold|insert|inspect|install|keep|leave|let|lift|locate|lock|loosen|lower|make|move|never|open"
    "|park|place|please|plug|position|pour|press|pull|push|put|raise|refit|reinstall|release|remove"
    "|repeat|replace|restart|rinse|rotate|route|screw|secure|select|set|shift|slide|slowly|start"
    "|stop|stow|switch|take|tap|tighten|touch|turn|undo|unlock|unplug|unscrew|use|wait|wash|wipe"
)
_ORDER = re.compile(
    rf"(?i:{_VERBS})\b(?!-)|\w+n Sie\b|.* [a-zäöüß]{{4,}}(?:en|ern|eln)[.!]?$"
    "|请|将|把|按|点击|打开|关闭|拉|推|取|拆|插|转动|检查|确保|等待|松开|拧"
)
_STATEMENT = re.compile(
    r"\b(?:is|are|was|were|has|have|must|can|cannot|may|will|should|do|does"
    r"|ist|sind|wird|werden|muss|müssen|kann|können|darf)\b|[，。]"
)
_FOLLOWS_ON = re.compile(
    r"(?:This|These|That|It|Its|They|Otherwise|However|But|Then|Therefore|Instead|Also|Doing so"
    r"|Dies|Dadurch|Sonst|Andernfalls|Dann)\b"
)
_HAZARD = re.compile(
    r"\b(?:never|always|do not|don['’]t|must not|avoid|injur|death|fatal|accident|collision|crash"
    r"|danger|hazard|risk|fire\b|explo|burns?\b|poison|shock|damage|serious|nie(?:mals)?\b|gefahr"
    r"|verletz|unfall|brand|stromschlag|sch[aä]den)|请勿|切勿|严禁|不得|受伤|伤害|危险|损坏",
    re.IGNORECASE,
)
_ASIDE = re.compile(r"\([^()]*\)")


def is_function_word(word: str) -> bool:
    """Whether a word needs another after it, as an article or a preposition does."""
    return word == "a" or word.lower() in _FUNCTION_WORDS


def is_dangling(text: str) -> bool:
    """Whether a text stops where no sentence or title can: after "the", "or" or a bracket."""
    word = text.rpartition(" ")[2]
    return (word.islower() and is_function_word(word)) or text.endswith(("(", "&"))


def looks_like_order(text: str) -> bool:
    return bool(_ORDER.match(text))


def looks_like_statement(text: str) -> bool:
    return bool(_STATEMENT.search(_ASIDE.sub("", text)))


def follows_on(text: str) -> bool:
    """Whether a sentence opens by pointing back to the one before."""
    return bool(_FOLLOWS_ON.match(text))


def mentions_hazard(text: str) -> bool:
    return bool(_HAZARD.search(text))
