import pytest

from jumpseat import JumpseatError
from jumpseat.text.analyzer import search_words
from jumpseat.text.languages import LANGUAGES, language_named


@pytest.mark.parametrize(
    ("typed", "code"),
    [("en-GB", "en"), ("DE", "de"), (" de-AT", "de"), ("German", "de"), ("zh_CN.UTF-8", "zh")],
)
def test_a_language_is_found_as_people_write_it(typed, code):
    assert language_named(typed).code == code


@pytest.mark.parametrize("typed", ["fr", "", "dent"])
def test_an_unknown_language_is_refused_with_those_that_exist(typed):
    with pytest.raises(JumpseatError, match=rf"no language '{typed}'.*en \(English\), de .*, zh"):
        language_named(typed)


@pytest.mark.parametrize("code", LANGUAGES)
def test_each_language_has_phrases_that_split_into_words(code):
    assert search_words(LANGUAGES[code].phrases.not_in_manual, code)


def test_english_stems_stay_as_indexes_hold_them():
    assert search_words("How do I turn OFF the wipers' heating?") == [
        "turn",
        "off",
        "wiper",
        "heat",
    ]


def shared(question, text, language):
    return set(search_words(question, language)) & set(search_words(text, language))


@pytest.mark.parametrize(
    ("question", "text"),
    [
        ("Türen", "Tür"),
        ("Tuer", "TÜR"),
        ("Größe", "Groesse"),
        ("Reifen", "Winterreifen"),
        ("Druck", "Reifendrucks"),
        ("Ölfilter", "Filterwechsel"),
    ],
)
def test_german_words_meet_across_endings_spellings_and_compounds(question, text):
    assert shared(question, text, "de")


def test_german_keeps_the_small_words_that_matter():
    assert search_words("Wie kann ich das nie aus", "de") == ["nie", "aus"]


def test_chinese_splits_into_characters_and_pairs_beside_latin_words():
    found = search_words("怎么用ＵＳＢ充电，12V？", "zh")
    assert sorted(found) == sorted(["用", "usb", "充", "电", "充电", "12v"])


def test_a_chinese_word_matches_better_than_its_characters_apart():
    assert shared("车门", "关上车门", "zh") > shared("车门", "门口停车", "zh")
