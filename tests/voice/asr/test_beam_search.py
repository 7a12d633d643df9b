import json

import pytest

from jumpseat.errors import JumpseatError
from jumpseat.voice.asr.beam_search import beam_search, drop_repetition
from jumpseat.voice.asr.vocabulary import BiasVocabulary, write_vocabulary

WORDS = [" break", " brake", " fluid", " down"]


def reading(table, gain=lambda text, whole: 0):
    """`table` gives the log-probability of each next word at each place. Then the text ends."""

    def following(tokens):
        if len(tokens) == len(table):
            return [(-1, None, 0)]
        return [(WORDS.index(word), word, chance) for word, chance in table[len(tokens)].items()]

    return "".join(WORDS[token] for token in beam_search(following, gain, 50)[1]).strip()


@pytest.fixture
def gain(tmp_path):
    manual = ["Check the brake fluid.", "If you break down, call us."] * 20
    write_vocabulary(tmp_path / "words", manual + ["Keep it in the car."] * 200)
    return BiasVocabulary(tmp_path / "words", "en", lambda text: [1000]).score_text


def test_the_next_word_settles_a_close_call(gain):
    close = {" break": -0.5, " brake": -0.9}
    assert reading([close, {" fluid": 0}]) == "break fluid"
    assert reading([close, {" fluid": 0}], gain) == "brake fluid"
    assert reading([close, {" down": 0}], gain) == "break down"


def test_clear_speech_is_written_as_said(gain):
    assert reading([{" break": 0, " brake": -6}, {" fluid": 0}], gain) == "break fluid"


def test_a_loop_is_stopped_early():
    steps = []

    def following(tokens):
        steps.append(tokens)
        return [(len(tokens) % 2, WORDS[len(tokens) % 2], 0)]

    assert beam_search(following, lambda text, whole: 0, 400)[1] == (0, 1)
    assert len(steps) < 15


@pytest.mark.parametrize(
    ("tokens", "kept"),
    [
        ("abcabcab", "abc"),
        ("xabab", "xab"),
        ("xaaaaa", "xa"),
        ("xaa", "xaa"),
        ("ababc", "ababc"),
        ("", ""),
    ],
)
def test_only_a_repeating_ending_is_dropped(tokens, kept):
    assert drop_repetition(tuple(tokens)) == tuple(kept)


def test_a_newer_vocabulary_is_refused(tmp_path):
    (tmp_path / "words").write_text(json.dumps({"version": 2}))
    with pytest.raises(JumpseatError, match="Upgrade"):
        BiasVocabulary(tmp_path / "words", "en", list)
