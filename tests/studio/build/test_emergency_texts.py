import pytest

from jumpseat.errors import JumpseatError
from jumpseat.guide.dialogue.router import EMERGENCIES
from jumpseat.studio.build.emergency_texts import MAX_CHARACTERS, read_emergency_texts
from jumpseat.text.languages import LANGUAGES


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("own.toml", 'fire = "Get out."'),
        ("own.csv", "Our texts\n\nEmergency;Text\nFIRE ;Get  out.\n"),
        ("own.jsonl", '{"kind": "fire", "text": "Get out."}'),
    ],
)
def test_texts_are_read_from_each_kind_of_file(tmp_path, name, content):
    (tmp_path / name).write_text(content)
    assert read_emergency_texts(tmp_path / name) == {"fire": "Get out."}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('flood = "Swim."', "'flood'. The emergencies are fire, "),
        ('fire = ""', "1 to 400"),
        ("", "no text"),
        ('fire = "<b>Get out.</b>"', "'<b>' in the text for fire"),
        ("fire = Get out.", 'not valid TOML.*as in: fire = "'),
    ],
)
def test_a_mistake_is_named(tmp_path, content, message):
    (tmp_path / "own.toml").write_text(content)
    with pytest.raises(JumpseatError, match=message):
        read_emergency_texts(tmp_path / "own.toml")


@pytest.mark.parametrize("language", LANGUAGES.values(), ids=lambda language: language.code)
def test_each_language_has_a_short_default_for_every_emergency(language):
    texts = language.list_emergency_texts()
    assert list(texts) == list(EMERGENCIES)
    assert max(map(len, texts.values())) <= MAX_CHARACTERS
