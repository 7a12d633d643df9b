import pytest

from jumpseat.voice.tts.chunking import split_segments


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("Stop", ["Stop."]),
        ("Always close the small rear charge port.", ["Always close the small rear charge port."]),
        (
            "If the light on the port is red, wait. Then try again, or call us.",
            ["If the light on the port is red,", "wait.", "Then try again, or call us."],
        ),
        ("Note: it is hot. Wait.", ["Note: it is hot.", "Wait."]),
        (
            f"Lower the {'big ' * 18}car and tighten the lug nuts.",
            [f"Lower the {'big ' * 18}car", "and tighten the lug nuts."],
        ),
        ("请停车。然后等待。", ["请停车。", "然后等待。"]),
    ],
)
def test_the_first_segment_is_a_clause_and_the_others_are_sentences(words, expected):
    assert list(split_segments(words)) == expected


@pytest.mark.parametrize(
    "words", ["word " * 500 + "end.", "x" * 2000 + ".", "a, b and " * 99 + "c."]
)
def test_segments_are_bounded_and_lose_nothing(words):
    parts = list(split_segments(words))
    assert max(map(len, parts)) <= 240
    assert "".join(parts).replace(" ", "") == words.replace(" ", "")
