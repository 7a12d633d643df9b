"""How Chinese forbids, permits and asks."""

import re

from jumpseat.text.languages.grammar import ANYTHING, Grammar, ProhibitionForm, pattern

_WU = "切勿|请勿|不要(?!求)|严禁|禁止|不得(?!不)"
GRAMMAR = Grammar(
    "zh",
    forms=(ProhibitionForm(pattern(f"(?:{_WU})(?=(?P<action>.+))"), ("可以{action}吗？",)),),
    describes=pattern(".*(?:法律|法规)[^，]*$"),
    reason=pattern("[，。；：！,;]|[.]$|以免|否则"),
    condition=pattern("如果|除非|若|当|(?<=[^同小及随])时"),
    bare_lead=pattern(f"(?:{_WU})(?:.{{0,2}}(?:以下|下列)(?:行为|操作|事项))?[:：]$"),
    listed=(ProhibitionForm(ANYTHING, ("可以{action}吗？",)),),
    vague=pattern("[它其此该这]"),
    first_person={},
    yes=pattern("(?:是的|对的?|可以的?|当然|没问题)(?:[，。！,]|$)"),
    no=pattern("不(?:可以|行|能|是|对)?(?:[，。！,]|$)"),
    order=pattern("^请?(..)"),
    permits=pattern("(?<!不)(?:可以|允许)|务必|放心|没问题"),
    forbids=pattern("[不勿禁别]|避免"),
    clause=pattern("[，；。！]|[,;] "),
    copula=pattern("：|: |[是为]"),
    is_it="{label}是{value}吗？",
    confirm="{label}是{value}吗？",
    capital=re.compile("$"),
)
