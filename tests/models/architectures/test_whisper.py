import numpy as np
import pytest
import torch
from support.models import WHISPER, divergence
from transformers import WhisperFeatureExtractor, WhisperForConditionalGeneration

from jumpseat.engine.speech import SpeechModel
from jumpseat.models.source import as_gguf, locate
from jumpseat.voice.asr.mel import log_mel

SAID = "How do I open the charge port?"


@pytest.fixture(scope="module")
def samples(spoken):
    return np.pad(spoken(SAID), (0, 4 * 16000))[: 4 * 16000]


def test_log_mel_frames_match_transformers(samples):
    expected = WhisperFeatureExtractor()(samples, sampling_rate=16000).input_features[0].T
    np.testing.assert_allclose(log_mel(samples, 80), expected[:400], atol=1e-3)


@pytest.mark.parametrize(("recipe", "most"), [("f32", 1e-5), ("q8_0", 0.01)])
@pytest.mark.parametrize("length", [400, 333])
def test_logits_match_transformers_on_a_short_window(samples, recipe, most, length):
    frames, model = log_mel(samples, 80)[:length], SpeechModel(as_gguf(WHISPER, recipe))
    ids = model.tokenizer.encode(
        f"<|startoftranscript|><|en|><|transcribe|><|notimestamps|> {SAID}"
    )

    reference = WhisperForConditionalGeneration.from_pretrained(locate(WHISPER))
    encoder, positions = reference.model.encoder, (length + 1) // 2
    encoder.embed_positions = torch.nn.Embedding.from_pretrained(
        encoder.embed_positions.weight[:positions]
    )
    # transformers insists on twice as many frames as its settings have positions.
    vars(encoder.config)["max_source_positions"] = length / 2
    with torch.no_grad():
        expected = reference(
            torch.tensor(frames.T[None]), decoder_input_ids=torch.tensor([ids])
        ).logits

    session = model.encode_audio(frames)
    assert (
        divergence(expected[0].numpy(), np.stack([session.feed([token]) for token in ids])) < most
    )
