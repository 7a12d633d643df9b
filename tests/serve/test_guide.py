"""A guide through the official client, against the guide by itself."""

import io
import wave
from dataclasses import asdict

import av
import numpy as np
import openai
import pytest
import soundfile
from support.serving import client_of, fetch, said

from jumpseat.bundle.manifest import Bundle, Part
from jumpseat.engine.encoders import Embedder
from jumpseat.serve import audio_formats
from jumpseat.serve.errors import ApiError
from jumpseat.serve.guide_backend import select_turns_to_replay
from jumpseat.serve.media import format_subtitles
from jumpseat.text.languages import LANGUAGES
from jumpseat.voice.asr.recogniser import Segment

pytestmark = pytest.mark.filterwarnings("ignore:deprecated")  # as the client calls completions

NUTS, WHEEL = "How tight should the wheel nuts be?", "How do I change a wheel?"
TONE = (0.5 * np.sin(np.arange(16000) * 2 * np.pi * 440 / 16000)).astype(np.float32)


@pytest.fixture(scope="module")
def client(guide_address):
    return client_of(guide_address)


def chat(client, *turns, **settings):
    return client.chat.completions.create(model="any", messages=said(*turns), **settings)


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


def test_an_answer_is_the_guides_own_with_its_sources(client, guide):
    expected = guide.ask(NUTS)
    sources = [asdict(source) for source in expected.sources]
    reply = chat(client, NUTS, n=2, logprobs=True)
    assert [choice.message.content for choice in reply.choices] == [expected.answer] * 2
    assert (reply.sources, reply.declined, reply.origin) == (sources, False, "quoted")
    assert 2 * len(reply.choices[0].logprobs.content) == reply.usage.completion_tokens
    chunks = list(chat(client, NUTS, stream=True))
    assert "".join(chunk.choices[0].delta.content or "" for chunk in chunks) == expected.answer
    assert (chunks[-1].choices[0].finish_reason, chunks[-1].sources) == ("stop", sources)
    assert client.completions.create(model="", prompt=NUTS).choices[0].text == expected.answer

    word = expected.answer.split()[3]
    assert (
        chat(client, NUTS, stop=word).choices[0].message.content
        == (expected.answer.partition(word)[0])
    )
    cut = chat(client, NUTS, max_tokens=3)
    assert (cut.choices[0].finish_reason, cut.usage.completion_tokens) == ("length", 3)
    declined = chat(client, "Who painted the Mona Lisa?")
    assert (declined.declined, declined.sources) == (True, [])


def test_follow_ups_lean_on_the_history_whether_or_not_the_server_saw_it(client, guide):
    conversation, prompt = guide.conversation(), f" {LANGUAGES['en'].phrases.say_next}"
    first, second = (conversation.ask(turn).answer for turn in (WHEEL, "next"))
    assert first.endswith(prompt)
    unseen = chat(client, WHEEL, "anything", "next")
    opening = chat(client, WHEEL)
    assert (opening.choices[0].message.content + prompt, opening.more) == (first, True)
    for reply in (unseen, chat(client, WHEEL, "", "next"), chat(client, WHEEL, "", "next")):
        assert reply.choices[0].message.content == second.removesuffix(prompt)
    assert chat(client, "next").declined


def test_a_long_history_is_replayed_from_its_last_questions():
    questions = [f"What is fuse {number}?" for number in range(9)]
    turns = [*questions, "", "x" * 2000, *["next"] * 10]
    assert select_turns_to_replay(turns) == [*questions[3:], *["next"] * 10]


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
    segments = [Segment(1.5, 61.25, "Hello.")]
    assert format_subtitles(segments, web=False) == "1\n00:00:01,500 --> 00:01:01,250\nHello.\n\n"
    assert format_subtitles(segments, web=True).startswith("WEBVTT\n\n1\n00:00:01.500 --> ")
    assert "\nR&amp;D &lt;i&gt;\n" in format_subtitles([Segment(0, 1, "R&D <i>")], web=True)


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


@pytest.mark.parametrize(
    ("path", "body", "words"),
    [
        ("chat/completions", {"messages": said(" ")}, "empty"),
        ("chat/completions", {"messages": said("why " * 300)}, "too long"),
        ("chat/completions", {"messages": said("a", "b")}, "last message"),
        ("completions", {"prompt": [1, 2]}, "one question"),
        ("embeddings", {"input": [[1, 2]]}, "as text"),
        ("embeddings", {"input": ["a", ""]}, "empty"),
        ("embeddings", {"input": "word " * 600}, "Split it"),
        ("embeddings", {"input": "a", "dimensions": 3}, "384"),
        ("audio/speech", {"input": "a" * 4097}, "4096"),
        ("audio/speech", {"input": "a", "response_format": "midi"}, "'mp3'"),
        ("audio/transcriptions", {}, "multipart"),
    ],
    ids=lambda value: str(value)[-24:],
)
def test_a_permanent_error_is_400(guide_address, path, body, words):
    status, reply = fetch(guide_address, f"/v1/{path}", body)
    assert status == 400
    assert words in reply["error"]["message"]


def test_a_broken_form_is_400(guide_address):
    for kind in ("multipart/form-data", "multipart/form-data; boundary=x"):
        path = "/v1/audio/transcriptions"
        assert fetch(guide_address, path, "--y\r\nbroken", **{"Content-Type": kind})[0] == 400
