"""Chinese."""

import re

from jumpseat.text.languages.base import Language, NewsTemplates, Phrases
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
