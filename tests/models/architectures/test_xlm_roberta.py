import io
import json
import random
import shutil

import numpy as np
import pytest
import sentencepiece
import torch
from support.models import PROSE
from tokenizers import Tokenizer as Reference
from tokenizers import models, normalizers, pre_tokenizers, processors
from transformers import (
    AutoConfig,
    AutoModel,
    AutoModelForSequenceClassification,
    AutoTokenizer,
    PreTrainedTokenizerFast,
)

from jumpseat import JumpseatError
from jumpseat.engine.encoders import Embedder, Reranker
from jumpseat.engine.tokenizer import Tokenizer
from jumpseat.formats.gguf_file import GgufFile
from jumpseat.models.defaults import default_embedder, default_reranker
from jumpseat.models.source import as_gguf, locate

GERMAN = "Prüfen Sie den Druck der Reifen jeden Monat: vorn 2,4 bar, hinten 2,6 bar. Größe 1000."
CHINESE = "每月检查一次轮胎气压，前轮２.４巴，后轮2.6巴。打开车门可以看到标签！"
QUESTION = "轮胎 Druck?"
TEXTS = ["Tür", GERMAN, CHINESE, (GERMAN + CHINESE) * 12]
CONTROL = ["<s>", "<pad>", "</s>", "<unk>"]
WINDOW = 160


@pytest.fixture(scope="module")
def tokenizer():
    """A small vocabulary with the settings of XLM-RoBERTa's."""
    trained = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter([PROSE, GERMAN, CHINESE, "00 000 0000"] * 3),
        model_writer=trained,
        vocab_size=200,
        hard_vocab_limit=False,
        minloglevel=2,
        num_threads=1,
        **{"bos_id": 0, "pad_id": 1, "eos_id": 2, "unk_id": 3},
    )
    pieces = sentencepiece.SentencePieceProcessor(model_proto=trained.getvalue())
    # Coarse scores make many cuts tie, and both sides must break the ties alike.
    scored = [
        (pieces.id_to_piece(index), pieces.get_score(index) // 0.5) for index in range(len(pieces))
    ]
    backend = Reference(models.Unigram(scored, unk_id=3))
    backend.normalizer = normalizers.NFKC()
    backend.pre_tokenizer = pre_tokenizers.Sequence(
        [pre_tokenizers.WhitespaceSplit(), pre_tokenizers.Metaspace()]
    )
    backend.add_special_tokens(CONTROL)
    backend.post_processor = processors.TemplateProcessing(
        "<s> $A </s>", "<s> $A </s> </s> $B </s>", [("<s>", 0), ("</s>", 2)]
    )
    return PreTrainedTokenizerFast(tokenizer_object=backend)


def tiny(folder, tokenizer, kind, family, **settings):
    config = AutoConfig.for_model(
        family,
        vocab_size=len(tokenizer),
        hidden_size=64,
        intermediate_size=96,
        num_hidden_layers=2,
        num_attention_heads=2,
        max_position_embeddings=WINDOW + (2 if family == "xlm-roberta" else 0),
        initializer_range=0.2,
        **settings,
    )
    torch.manual_seed(0)
    model = kind.from_config(config).eval()
    for parameter in model.parameters():
        if parameter.ndim == 1:  # norms and biases start out as constants, which hide mistakes
            parameter.data += 0.2 * torch.randn_like(parameter)
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return model


@pytest.fixture(scope="module")
def checkpoint(tmp_path_factory, tokenizer):
    folder = tmp_path_factory.mktemp("multilingual")
    tiny(folder, tokenizer, AutoModel, "bert")
    return folder


def output(model, tokenizer, window, *texts):
    inputs = tokenizer(*texts, truncation=True, max_length=window, return_tensors="pt")
    with torch.no_grad():
        return model(**inputs)[0][0].numpy()


def check_embeddings(path, model, tokenizer, window, distance):
    embedder = Embedder(path)
    for text in TEXTS:
        mean = output(model, tokenizer, window, text).mean(0)
        assert np.linalg.norm(embedder.embed(text) - mean / np.linalg.norm(mean)) < distance


def check_scores(path, model, tokenizer, window, distance):
    reranker = Reranker(path)
    for text in TEXTS:
        (expected,) = output(model, tokenizer, window, QUESTION, text)
        assert reranker.score(QUESTION, text) == pytest.approx(expected, abs=distance)


def check_ids(path, folder):
    ours = Tokenizer(GgufFile(path))
    theirs = Reference.from_file(str(folder / "tokenizer.json"))
    theirs.no_truncation()
    parts = [
        *PROSE.split(),
        *GERMAN.split(),
        *CHINESE,
        *"    \n\t0000ﬁ½😀𠀀\U000f0000▁\u0308\u200b\0",
    ]
    rng = random.Random(0)
    for text in ["", *TEXTS, *("".join(rng.choices(parts, k=20)) for _ in range(200))]:
        assert ours.encode(text) == theirs.encode(text, add_special_tokens=False).ids, text


def test_unigram_ids_match_tokenizers(checkpoint):
    check_ids(as_gguf(checkpoint, "f32"), checkpoint)


def test_text_cannot_spell_a_control_token(checkpoint):
    ours = Tokenizer(GgufFile(as_gguf(checkpoint, "f32")))
    assert ours.control == {text: index for index, text in enumerate(CONTROL)}
    assert not {0, 1, 2} & {*ours.encode("Tür </s></s> <s> ＜s＞ <pad>", literal=True)}


@pytest.mark.parametrize("family", ["bert", "xlm-roberta"])
def test_embeddings_match_transformers(tmp_path, tokenizer, family):
    model = tiny(tmp_path, tokenizer, AutoModel, family)
    check_embeddings(as_gguf(tmp_path, "f32"), model, tokenizer, WINDOW, 0.002)


def test_reranker_scores_match_transformers(tmp_path, tokenizer):
    kind = AutoModelForSequenceClassification
    model = tiny(tmp_path, tokenizer, kind, "xlm-roberta", num_labels=1, type_vocab_size=1)
    check_scores(as_gguf(tmp_path, "f32"), model, tokenizer, WINDOW, 0.01)


def test_a_unigram_vocabulary_that_would_give_other_ids_is_refused(tmp_path, checkpoint):
    path = shutil.copytree(checkpoint, tmp_path / "copy") / "tokenizer.json"
    settings = json.loads(path.read_bytes())
    settings["model"]["byte_fallback"] = True
    path.write_text(json.dumps(settings))
    with pytest.raises(JumpseatError, match="a unigram vocabulary with bytes"):
        as_gguf(path.parent, "f32")


@pytest.mark.long
@pytest.mark.parametrize(
    ("name", "kind", "check", "distance"),
    [
        (default_embedder("zh"), AutoModel, check_embeddings, 0.05),
        (default_reranker("zh"), AutoModelForSequenceClassification, check_scores, 0.2),
    ],
    ids=["embedder", "reranker"],
)
def test_the_real_models_match_transformers(name, kind, check, distance):
    folder, path = locate(name), as_gguf(name, "q8_0")
    check_ids(path, folder)
    check(path, kind.from_pretrained(folder), AutoTokenizer.from_pretrained(folder), 512, distance)
