import json
import random
import shutil
import unicodedata

import numpy as np
import pytest
from sentencepiece import SentencePieceProcessor
from support.models import PROSE, VOCABULARIES, sentence_piece_model, tiny_decoder
from support.programs import output_of, program
from tokenizers import Tokenizer as Reference
from transformers import PreTrainedTokenizerFast

from jumpseat import JumpseatError
from jumpseat.engine.chat import encode_chat
from jumpseat.engine.tokenizer import Tokenizer
from jumpseat.formats.gguf_file import GgufFile
from jumpseat.formats.writer import write_gguf
from jumpseat.models.source import as_gguf

pytestmark = pytest.mark.slow

PIECES = [
    *("a", "The", "tyre", " the", "'s", "+", "3", "77", "3333", "<", "<0x41>", "<think>"),
    *(" ", " ", "  ", "     ", "\n", "\n\n", "\r\n", "\t", "\0"),
    *("é", "e\u0301", "für", "ß", "车", "打开", "語", "🚗"),
]
# Metaspace cannot tell a first space from the one that it would add.
LOSES_A_SPACE = ("llama2", "llama2 legacy")
TEMPLATES = {
    "own start token": (
        "{{ bos_token }}{% for m in messages %}[{{ m.role }}]\n{{ m.content | trim }}"
        "{{ eos_token }}{% endfor %}{% if add_generation_prompt %}[assistant]\n{% endif %}"
    ),
    "text first": (
        "{% for m in messages %}\n{{ '<|' + m['role'] + '|>\n' + m['content'] + eos_token }}\n"
        "{% endfor %}"
    ),
    "no system role": (
        "{% set ns = namespace(lead='') %}{% for m in messages %}{% if m.role == 'system' %}"
        "{% set ns.lead = m.content ~ '\n\n' %}{% continue %}{% endif %}"
        "{{ ns.lead + m.content.split('</think>')[-1].lstrip() + eos_token }}{% endfor %}"
    ),
    "json": (
        "{% if tools is none %}{{ messages[::-1] | tojson }}{% endif %}{% generation %}"
        "{{ messages[0] | tojson(indent=4) }}{% endgeneration %}{{ strftime_now('%%') }}"
    ),
}


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    made = {name: tmp_path_factory.mktemp("vocabulary") for name in VOCABULARIES}
    for name, folder in made.items():
        tiny_decoder(folder, vocabulary=name, num_hidden_layers=1)
    return made


def load_tokenizer(folder):
    return Tokenizer(GgufFile(as_gguf(folder, "f32")))


def texts(*more):
    choice = random.Random(0)
    mixed = ("".join(choice.choices([*PIECES, *more], k=n % 12)) for n in range(600))
    return [PROSE, "What is 3333+777?", *mixed]


def copy_with_change(folder, target, name, change):
    path = shutil.copytree(folder, target / "model") / name
    change(settings := json.loads(path.read_text("utf-8")))
    path.write_text(json.dumps(settings))
    return path.parent


@pytest.mark.parametrize("name", VOCABULARIES)
def test_ids_equal_those_of_hugging_face(folders, name):
    tokenizer = load_tokenizer(folders[name])
    reference = Reference.from_file(str(folders[name] / "tokenizer.json"))
    assert list(tokenizer.start_tokens) == reference.encode("").ids
    for literal in (False, True):
        reference.encode_special_tokens = literal
        for text in texts("▁", *tokenizer.control):
            expected = reference.encode(text, add_special_tokens=False).ids
            assert tokenizer.encode(text, literal) == expected, text


@pytest.mark.parametrize("name", VOCABULARIES)
def test_decoding_gives_the_text_back(folders, name):
    tokenizer = load_tokenizer(folders[name])
    for text in texts() if name in LOSES_A_SPACE else texts(*tokenizer.control):
        expected = unicodedata.normalize("NFC", text) if name == "qwen" else text
        expected = expected.removeprefix(" ") if name in LOSES_A_SPACE else expected
        assert tokenizer.decode(tokenizer.encode(text)) == expected


@pytest.mark.parametrize("name", VOCABULARIES)
def test_a_continuation_keeps_its_first_space(folders, name):
    tokenizer = load_tokenizer(folders[name])
    prompt, ids = tokenizer.encode("Check"), tokenizer.encode("Check the 🚗🔋 語")
    pieces = list(tokenizer.stream(iter(ids[len(prompt) :]), after=prompt))
    assert "".join(pieces) == " the 🚗🔋 語"
    assert "🚗" in pieces
    assert tokenizer.decode(ids[:-1]) == "Check the 🚗🔋 \ufffd"
    assert tokenizer.decode([447]) == ""  # a row with no token


@pytest.mark.parametrize("name", VOCABULARIES)
def test_a_chat_has_the_ids_of_transformers(folders, name):
    tokenizer = load_tokenizer(folders[name])
    reference = PreTrainedTokenizerFast.from_pretrained(folders[name])  # reads tokenizer.json
    messages = [
        {"role": "system", "content": "Say <b>é</b> & 'so'"},
        {"role": "user", "content": " The tyre?\n"},
        {"role": "assistant", "content": "<think>a</think> 2.4  bar"},
    ]
    for template in TEMPLATES.values():
        if "bos_token" in template and name == "qwen":
            continue
        expected = reference.apply_chat_template(
            messages, chat_template=template, add_generation_prompt=True
        )
        assert encode_chat(template, messages, tokenizer) == expected["input_ids"], template


@pytest.mark.parametrize("name", ["tinyllama", "llama3", "qwen", "gemma"])
def test_llama_cpp_gets_the_same_ids_from_our_file(folders, name, tmp_path):
    tokenizer = load_tokenizer(folders[name])
    text = unicodedata.normalize("NFC", " ".join(texts(*tokenizer.control)))  # it has no NFC
    (tmp_path / "text").write_bytes(text.encode())
    printed = output_of(
        *(program("llama-tokenize"), "-m", as_gguf(folders[name], "f32"), "-f", tmp_path / "text"),
        *("--ids", "--no-escape", "--log-disable"),
    )
    assert json.loads(printed) == [*tokenizer.start_tokens, *tokenizer.encode(text)]


def tokenizer_from_scores(path, pieces, **changes):
    """A vocabulary as llama.cpp's converter stores a tokenizer.model: scores, and no merges."""
    ids = list(range(len(pieces)))
    kinds = {2: pieces.is_unknown, 3: pieces.is_control, 6: pieces.is_byte, 1: lambda _: True}
    entries = {
        "model": "llama",
        "tokens": pieces.id_to_piece(ids),
        "scores": np.array(pieces.get_score(ids), "f4"),
        "token_type": np.array([next(k for k in kinds if kinds[k](i)) for i in ids], "i4"),
        **changes,
    }
    metadata = {f"tokenizer.ggml.{key}": value for key, value in entries.items()}
    write_gguf(path, {"general.architecture": "llama", **metadata}, [], lambda *_: None)
    return Tokenizer(GgufFile(path))


@pytest.mark.parametrize("prefix", [True, False])
def test_scores_alone_give_the_ids_of_sentencepiece(tmp_path, prefix):
    pieces = SentencePieceProcessor(model_proto=sentence_piece_model(add_dummy_prefix=prefix))
    tokenizer = tokenizer_from_scores(tmp_path / "x.gguf", pieces, add_space_prefix=prefix)
    for text in texts("<s>"):
        assert tokenizer.encode(text, literal=True) == pieces.encode(text), text


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"scores": np.zeros(3, "f4")}, "scores differ in number"),
        ({"tokens": ["a" * 1000] * 420}, "more than 256 characters"),
        ({"model": "t5"}, "kind 't5'"),
        ({"model": "gpt2", "pre": "qwen2", "merges": ["e q"]}, "merge 'e q' has no tokens"),
        ({"remove_extra_whitespaces": True}, "remove_extra_whitespaces"),
    ],
)
def test_a_bad_vocabulary_is_refused(folders, tmp_path, changes, message):
    pieces = SentencePieceProcessor(str(folders["tinyllama"] / "tokenizer.model"))
    with pytest.raises(JumpseatError, match=message):
        tokenizer_from_scores(tmp_path / "x.gguf", pieces, **changes)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda t: t["added_tokens"][1].update(rstrip=True), "rstrip on the token '<s>'"),
        (lambda t: t["model"].update(type="Unigram"), "kind 'Unigram'"),
        (lambda t: t.update(normalizer={"type": "NFKC"}), "unknown pre-tokenizer"),
        (lambda t: t["model"]["vocab"].update({"\ud800": 5}), "not valid JSON"),
    ],
)
def test_a_tokenizer_that_would_give_other_ids_is_refused(folders, tmp_path, change, message):
    with pytest.raises(JumpseatError, match=message):
        load_tokenizer(copy_with_change(folders["tinyllama"], tmp_path, "tokenizer.json", change))


def test_an_added_token_without_a_row_is_left_out(folders, tmp_path):
    image = {"id": 448, "content": "<image_soft_token>", "special": True}
    folder = copy_with_change(
        folders["gemma"], tmp_path, "tokenizer.json", lambda t: t["added_tokens"].append(image)
    )
    assert "<image_soft_token>" not in load_tokenizer(folder).control


@pytest.mark.parametrize(
    ("name", "spellings"),
    [
        ("tinyllama", ["</s>"]),
        ("llama3", ["<|end_of_text|>", "<|eot_id|>"]),
        ("qwen", ["<|endoftext|>", "<|im_end|>"]),
        ("gemma", ["<eos>", "<end_of_turn>"]),
    ],
)
def test_every_end_of_a_reply_is_known(folders, tmp_path, name, spellings):
    folder = copy_with_change(
        folders[name], tmp_path, "generation_config.json", lambda g: g.update(eos_token_id=[70, 71])
    )
    tokenizer = load_tokenizer(folder)
    assert tokenizer.eos_ids == {70, 71, *(tokenizer.control[text] for text in spellings)}
