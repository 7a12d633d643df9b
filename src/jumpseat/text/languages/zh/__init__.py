"""Chinese."""

import re

from jumpseat.text.languages.base import Language, NewsTemplates, Phrases
from jumpseat.text.languages.zh.emergencies import EMERGENCIES
from jumpseat.text.languages.zh.vehicle import VEHICLE
from jumpseat.text.length import HAN
from jumpseat.text.stemming import ngrams, stems

_STOP_WORDS = re.compile(
    "为什么|什么|怎么样|怎么办|怎么|怎样|如何|哪些|哪里|是否|请问|[的了吗呢吧啊我您你]"
)


def _analyze(text: str) -> list[str]:
    """Returns each character and each pair of neighbours, since most words are one or two long."""
    runs = re.findall(f"[{HAN}]+", _STOP_WORDS.sub(" ", text))
    others = stems(re.sub(f"[{HAN}]", " ", text), "english")
    return others + [ngram for run in runs for size in (1, 2) for ngram in ngrams(run, size)]


_COUNTING = "最后一步 最后, 一, 二 两, 三, 四, 五, 六, 七, 八, 九, 十, 十一, 十二, 十三, 十四, 十五"

_PHRASES = Phrases(
    not_in_manual="我在手册中没有找到相关内容。",
    not_heard="我没有听到问题。",
    too_long="问题太长了，请一次只问一件事。",
    not_understood="我没有听懂这个问题。",
    say_next="要听更多，请说“下一步”。",
    nothing_more="手册中的相关内容就是这些。",
    nothing_asked="请先问我一个关于手册的问题。",
    nothing_new="据我所知，手册没有变化。",
    sorry="抱歉，请换一种说法再问一次。",
    new_release="指南已更新。您可以问我有什么新变化。",
    updated="指南已更新。",
    an_extra="这是选装配置。",
    needs="这需要{}。",
    only_for="仅适用于{}：",
    more_follows="手册中还有更多内容。",
    say_next_to_resume="要继续，请说“下一步”。",
    say_next_for_manual="要听手册中的方法，请说“下一步”。",
    say_next_when_safe="确保安全后，说“下一步”可以听手册中的内容。",
    step_count="共有{}个步骤。",
    steps_left="这是第{}步，共{}步，还剩{}步。",
    which_step="您要听1到{}中的哪一步？",
    no_procedure="现在没有正在进行的步骤。",
    on_page="在第{}页，“{}”一节。",
    in_section="在“{}”一节。",
    no_source="这不是手册某一页的内容。",
    all_right="好的。",
    command="这需要通过控制装置完成，我自己无法操作。",
    how_to="如何{}",
    which_lamp="它是什么颜色，图案或文字是什么样的？",
    which_part="是哪个部件，您发现了什么情况？",
    which_topic="您是指“{}”，还是“{}”？",
    offer_topic="我不太确定。最接近的主题是“{}”，要听吗？",
    nearest_topic="我不太确定。手册中最接近的主题是“{}”。",
    small_talk={
        "greeting": "您好。",
        "thanks": "不客气。",
        "goodbye": "再见。",
        "capabilities": "我根据手册回答问题：东西在哪里，警告是什么意思，以及怎样一步一步操作。",
        "chat": "我只了解这本手册，欢迎问我相关问题。",
    },
)

_NEWS = NewsTemplates(
    summaries=("新版有一个章节有变化。", "新版有{}个章节有变化。"),
    under="在“{}”中",
    no_heading="在手册中",
    same_heading="另外",
    quoting={
        "warning": "{where}，请注意现在的内容是：{text}",
        "value": "{where}，数值有变化，现在是：{text}",
        "new_section": "新增了章节“{heading}”：{text}",
        "added": "{where}，新增了：{text}",
        "reworded": "{where}，现在的内容是：{text}",
        "removed": "{where}，不再有：“{text}”这句已删除。",
    },
    pointing={
        "warning": "{where}，一条较长的警告有变化，请阅读手册。",
        "new_section": "新增了章节“{heading}”。",
        "added": "{where}，还有较多变化，无法全部朗读。",
        "removed": "{where}，还删除了其他内容。",
        "removed_section": "章节“{heading}”已删除。",
    },
    space="",
)

LANGUAGE = Language(
    "zh",
    "Chinese",
    voice="zh_CN-huayan-medium",
    analyze=_analyze,
    phrases=_PHRASES,
    news=_NEWS,
    vehicle=VEHICLE,
    emergencies=EMERGENCIES,
    counting=tuple(_COUNTING.split(", ")),
    exceptions="但|不过|然而|否则",
    unit_names={
        "day": "天",
        "week": "周",
        "month": "个月",
        "year": "年",
        "hour": "小时",
        "minute": "分钟",
        "second": "秒",
        "liter": "升",
        "kilometer": "公里",
        "meter": "米",
        "centimeter": "厘米",
        "millimeter": "毫米",
        "kilogram": "千克 公斤",
    },
)
