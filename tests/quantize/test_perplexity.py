"""Perplexity and KL divergence, against llama-perplexity."""

from dataclasses import asdict

import numpy as np
import pytest
from support.models import PROSE, VOCABULARIES, tiny_decoder
from support.predictions import llama_cpp_predictions
from support.printed import printed
from support.programs import assert_refused, jumpseat

from jumpseat import Model
from jumpseat.errors import JumpseatError
from jumpseat.models.source import as_gguf
from jumpseat.quantize.perplexity import (
    ReferenceLogprobs,
    check_same_vocabulary,
    measure_perplexity,
    read_text,
    split_into_chunks,
)

TEXT = f"{PROSE} </s>\r\n" * 8


@pytest.fixture(scope="module")
def starting(tmp_path_factory):
    """A checkpoint that expects a token in front of each text."""
    folder = tmp_path_factory.mktemp("starting")
    tiny_decoder(folder, vocabulary="llama2")
    return folder


@pytest.mark.model
@pytest.mark.parametrize("checkpoint", ["tiny_checkpoint", "starting"])
def test_the_command_agrees_with_llama_perplexity(request, tmp_path, checkpoint):
    folder, text = request.getfixturevalue(checkpoint), tmp_path / "text.txt"
    text.write_bytes(TEXT.encode())

    (full, full_scores), (rounded, scores) = (
        llama_cpp_predictions(as_gguf(folder, recipe), text, 160, 4) for recipe in ("f16", "q4_0")
    )
    options = "--against", folder, "--context", 160, "--chunks", 4, "--threads", 1, "--json"
    ours = printed(
        "perplexity", jumpseat("perplexity", as_gguf(folder, "q4_0"), text, *options).stdout
    )

    kl, root = (np.exp(full) * (full - rounded)).sum(1), len(scores) ** 0.5
    assert ours["tokens"] == len(scores)
    assert ours["reference_perplexity"] == pytest.approx(np.exp(-full_scores.mean()), rel=0.001)
    assert ours["perplexity"] == pytest.approx(np.exp(-scores.mean()), rel=0.01)
    assert ours["cross_entropy_error"] == pytest.approx(scores.std() / root, rel=0.02)
    assert [ours["kl"], ours["kl_error"]] == pytest.approx([kl.mean(), kl.std() / root], rel=0.05)
    same = full.argmax(1) == rounded.argmax(1)
    assert ours["top_agreement"] == pytest.approx(same.mean(), abs=0.04)


def test_kept_predictions_give_the_score_of_live_ones(tiny_checkpoint, tiny_q4):
    full, rounded = Model(as_gguf(tiny_checkpoint, "f16"), 1), Model(tiny_q4, 1)
    chunks = split_into_chunks(full, TEXT, 200, 2)
    with ReferenceLogprobs(full, chunks) as reference:
        assert measure_perplexity(full, chunks, reference).kl < 1e-6
        kept = measure_perplexity(rounded, chunks, reference)
    assert asdict(kept) == pytest.approx(
        asdict(measure_perplexity(rounded, chunks, full)), rel=0.01
    )


def test_a_limit_takes_the_first_chunks_of_the_whole_text(smol_q4):
    model, text = Model(smol_q4, 1), "responsibilities international " * 200
    assert (
        split_into_chunks(model, text, 16, 3).tolist()
        == split_into_chunks(model, text, 16)[:3].tolist()
    )


@pytest.mark.model
@pytest.mark.parametrize("vocabulary", [None, *VOCABULARIES])
def test_a_long_text_gets_the_tokens_that_it_would_in_one_piece(tmp_path, monkeypatch, vocabulary):
    tiny_decoder(tmp_path, vocabulary=vocabulary, num_hidden_layers=1)
    model, text = Model(tmp_path, 1), f"{TEXT * 12}{'打开车门。' * 4000}"
    whole, lengths, encode = model.encode(text, literal=True), [], model.encode
    monkeypatch.setattr(
        model, "encode", lambda piece, **how: lengths.append(len(piece)) or encode(piece, **how)
    )
    (chunk,) = split_into_chunks(model, text, len(model.start_tokens) + len(whole))
    assert chunk.tolist() == [*model.start_tokens, *whole]
    assert max(lengths) < len(text) / 2


def test_a_context_past_the_model_s_own_gets_a_warning(tiny_q4, caplog):
    model = Model(tiny_q4, 1)
    split_into_chunks(model, TEXT * 40, model.context_length)
    assert not caplog.text
    split_into_chunks(model, TEXT * 40, model.context_length + 1)
    assert f"made for {model.context_length} tokens" in caplog.text


def test_bad_input_is_named(tiny_q4, starting, tmp_path):
    model = Model(tiny_q4, 1)
    (tmp_path / "wide.txt").write_text(PROSE, "utf-16")
    with pytest.raises(JumpseatError, match="not UTF-8"):
        read_text(tmp_path / "wide.txt")
    with pytest.raises(JumpseatError, match="context of 2"):
        split_into_chunks(model, TEXT, 2)
    with pytest.raises(JumpseatError, match="other has another vocabulary"):
        check_same_vocabulary(
            model, Model(starting, 1), split_into_chunks(model, TEXT, 16), "other"
        )
    (tmp_path / "short.txt").write_text(PROSE)
    assert_refused(jumpseat("perplexity", tiny_q4, tmp_path / "short.txt"), "too few", "--context")
