"""Embeddings, speech and transcriptions through the official client, and their audio formats."""

import io
import wave

import av
import numpy as np
import openai
import pytest
import soundfile
from support.serving import client_of, fetch

from jumpseat.bundle.manifest import Bundle, Part
from jumpseat.engine.encoders import Embedder
from jumpseat.serve import audio_formats
from jumpseat.serve.errors import ApiError
from jumpseat.serve.media import format_subtitles
from jumpseat.voice.asr.recogniser import TranscriptSegment

NUTS = "How tight should the wheel nuts be?"
TONE = (0.5 * np.sin(np.arange(16000) * 2 * np.pi * 440 / 16000)).astype(np.float32)


@pytest.fixture(scope="module")
def client(guide_address):
    return client_of(guide_address)


def packed(samples, container, codec):
    """In stereo at 48 kHz, as phones and browsers record."""
    data = io.BytesIO()
    with av.open(data, "w", container) as file:
        stream = file.add_stream(codec, 48000, layout="stereo")
        frame = av.AudioFrame.from_ndarray(samples[None], "flt", "mono")
        frame.sample_rate = 16000
        file.mux([*stream.encode(frame), *stream.encode(None)])
    return data.getvalue()


def pitch(samples, rate):
    return np.abs(np.fft.rfft(samples)).argmax() * rate / len(samples)


def test_embeddings_are_the_engines_in_both_encodings(client, sample_bundle):
    texts, embedder = ["tyre", NUTS], Embedder(Bundle(sample_bundle).path(Part.EMBEDDER), 1)
    for encoding in ({}, {"encoding_format": "float"}):  # unasked, the client takes base64
        reply = client.embeddings.create(model="text-embedding-3-small", input=texts, **encoding)
        assert [each.embedding for each in reply.data] == [
            embedder.embed(text).tolist() for text in texts
        ]


def test_speech_is_mp3_by_default_and_can_be_heard_again(client):
    reply = client.audio.speech.create(model="tts-1", voice="alloy", input="Check the brake fluid.")
    assert reply.response.headers["content-type"] == "audio/mpeg"
    assert soundfile.info(io.BytesIO(reply.content)).format == "MP3"
    file = ("speech.mp3", reply.content)
    heard = client.audio.transcriptions.create(model="whisper-1", file=file)
    assert "brake fluid" in heard.text.lower()
    empty = client.audio.speech.create(model="", voice="", input="...", response_format="wav")
    with wave.open(io.BytesIO(empty.content)) as silence:
        assert 0 < silence.getnframes() < silence.getframerate() == 24000


def test_a_transcription_tells_where_the_speech_is(client, question_aloud):
    data = packed(np.pad(question_aloud, (48000, 16000)), "ipod", "aac")
    heard = client.audio.transcriptions.create(
        model="whisper-1", file=("memo.m4a", data), response_format="verbose_json", language="en"
    )
    [segment] = heard.segments
    assert "wheel nuts" in heard.text == segment.text
    assert 2.4 < segment.start < 3.4 < segment.end < heard.duration


def test_silence_has_no_words_in_any_form(client):
    request = {"model": "whisper-1", "file": ("a.wav", packed(0 * TONE, "wav", "pcm_s16le"))}
    create = client.audio.transcriptions.create
    assert create(**request).text == ""
    assert create(**request, response_format="text") == "\n"
    assert [event.type for event in create(**request, stream=True)] == ["transcript.text.done"]
    with pytest.raises(openai.BadRequestError, match="English alone"):
        create(**request, language="fr")


def test_subtitles():
    segments = [TranscriptSegment(1.5, 61.25, "Hello.")]
    assert format_subtitles(segments, web=False) == "1\n00:00:01,500 --> 00:01:01,250\nHello.\n\n"
    assert format_subtitles(segments, web=True).startswith("WEBVTT\n\n1\n00:00:01.500 --> ")
    assert "\nR&amp;D &lt;i&gt;\n" in format_subtitles(
        [TranscriptSegment(0, 1, "R&D <i>")], web=True
    )


@pytest.mark.parametrize(
    "form",
    ["wav pcm_s24le", "flac flac", "mp3 libmp3lame", "mp4 aac", "ogg libopus", "webm libopus"],
)
def test_uploads_are_read_in_each_usual_format(form):
    samples = audio_formats.decode_upload(packed(TONE, *form.split()))
    assert len(samples) == pytest.approx(16000, abs=1000)
    assert pitch(samples, 16000) == pytest.approx(440, abs=2)


def test_uploads_that_are_no_recording_are_refused(tmp_path, monkeypatch):
    whole = packed(TONE, "wav", "pcm_f32le")
    (tmp_path / "tone.wav").write_bytes(whole)
    monkeypatch.chdir(tmp_path)
    playlist = b"ffconcat version 1.0\nfile tone.wav\n"
    for data in (b"", b"words", whole[:20], playlist, packed(np.nan * TONE, "wav", "pcm_f32le")):
        with pytest.raises(ApiError):
            audio_formats.decode_upload(data)
    monkeypatch.setattr(audio_formats, "MAX_SECONDS", 0.5)
    with pytest.raises(ApiError, match="long"):
        audio_formats.decode_upload(whole)


@pytest.mark.parametrize(
    ("name", "speed"), [*((name, 1) for name in audio_formats.FORMATS), ("wav", 0.25), ("mp3", 2)]
)
def test_speech_keeps_its_pitch_in_each_format_and_speed(name, speed):
    data = b"".join(
        audio_formats.encode_speech(np.split(TONE, 4), 16000, audio_formats.FORMATS[name], speed)
    )
    if name == "pcm":
        samples, rate = np.frombuffer(data, "<i2"), 24000
    elif name == "aac":
        samples, rate = audio_formats.decode_upload(data), 16000
    else:
        samples, rate = soundfile.read(io.BytesIO(data))
    assert len(samples) / rate == pytest.approx(1.1 / speed, rel=0.1, abs=0.1)
    assert pitch(samples, rate) == pytest.approx(440, abs=3)


def test_a_broken_form_is_400(guide_address):
    for kind in ("multipart/form-data", "multipart/form-data; boundary=x"):
        path = "/v1/audio/transcriptions"
        assert fetch(guide_address, path, "--y\r\nbroken", **{"Content-Type": kind})[0] == 400
