import pytest

from jumpseat.text.length import spoken_words
from jumpseat.text.sentences import LONGEST_WORDS, split_sentences


@pytest.mark.parametrize(
    "sentences",
    [
        ["Nehmen Sie z. B. Seife bzw. Wasser.", "Öffnen Sie ggf. Tür und Fenster.", "Fertig."],
        ["Das ist u. U. Rost, d. h. Sie müssen es (vgl. Abb. 3) prüfen.", "Ölen Sie es."],
        ["Fahren Sie im 1. oder 2. Gang an.", "Am 3. März ist die max. Last erreicht."],
        ["Stellen Sie den Regler auf 3.", "Warten Sie ca. 5 Min.", "Halten Sie mind. 2 m Abstand."],
        ["Sie können Klappen, Türen usw. öffnen.", "Meiden Sie Benzin o. Ä.", "Siehe S. 12."],
        ["Wählen Sie „Aus.“", "„Ein“ erlischt.", "Es gilt i. d. R. Regel Nr. 4."],
        ["Sie dürfen ziehen. Aber nie auf Eis.", "Fahren Sie langsam."],
        ["Keep this in mind.", "Turn the dial to max.", "Pull out the tab.", "2 clips hold it."],
    ],
)
def test_german_abbreviations_and_ordinals_end_no_sentence(sentences):
    assert split_sentences(" ".join(sentences)) == sentences


@pytest.mark.parametrize(
    "sentences",
    [
        ["胎压为 2.4 巴。", "灯亮了吗？", "快停车！！", "还亮吗?", "请等待。"],
        ["屏幕显示“门未关。”", "请关门（别太用力。）", "再出发（要慢。）。", "完成。"],
        ["屏幕显示“危险！”时请停车。", "然后下车。"],
        ["可以拖车。但是，冰面上不行。", "请系好带子。否则会受伤。"],
    ],
)
def test_chinese_sentences_keep_their_brackets_and_exceptions(sentences):
    assert split_sentences("".join(sentences)) == sentences


@pytest.mark.parametrize(
    "sentences",
    [
        ["Tighten to 10...15 Nm.", "Or to 10 ... 15 Nm.", "Use 10 Nm... 15 Nm."],
        ["It works at -10 ... +40 °C.", "Wait...", "Then go."],
        ["Fit the bolts, Qty. 4, by hand.", "Qty. Per Car: 2.", "Max. Load is 5 kg."],
    ],
)
def test_a_dotted_range_or_a_clipped_word_ends_no_sentence(sentences):
    assert split_sentences(" ".join(sentences)) == sentences


def test_chinese_with_no_stops_is_cut_at_commas_and_loses_nothing():
    text = "先松开螺母，" * 300
    parts = split_sentences(text)
    assert "".join(parts) == text
    assert all(part.endswith("，") and spoken_words(part) <= LONGEST_WORDS for part in parts)


def test_two_chinese_characters_take_as_long_as_a_word():
    assert spoken_words("Check the tyre's valve.") == 4
    assert spoken_words("请插入USB 3设备，等待。") == 6


@pytest.mark.parametrize(
    "sentences",
    [
        ["Inflate to 2.9 bar.", "Check it cold!", "Is it low?"],
        ["3. Tighten to 129 lb. ft (175 Nm).", "Do not oil the threads."],
        ["Use a cleaner, e.g. Soap, on fuse No. 12 (see Fig. 4).", "The answer is no.", "Stop."],
        ["You may tow 3,500 lbs. (1,588 kg) only with brakes.", "Drive slowly."],
        ["You may tow. However, never tow on ice.", "Drive slowly."],
        ['Select "Off."', "Then wait."],
        ["请勿打开。", "请联系我们。"],
    ],
)
def test_sentences_end_only_where_a_reader_would_stop(sentences):
    assert split_sentences(" ".join(sentences)) == sentences


def test_text_with_no_stops_is_cut_and_loses_nothing():
    for text in ("one, two three " * 400, "x" * 5000):
        parts = split_sentences(text)
        assert "".join("".join(parts).split()) == "".join(text.split())
        assert len(parts) > 1
        assert max(len(part.split()) for part in parts) <= LONGEST_WORDS
