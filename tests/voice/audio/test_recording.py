import io

import numpy as np
import pytest
import soundfile

from jumpseat.errors import JumpseatError
from jumpseat.voice.audio.recording import SAMPLE_RATE, describe_audio_flaw, read_audio


def tone(rate, seconds=1.0, hertz=440):
    time = np.arange(int(rate * seconds)) / rate
    return (0.5 * np.sin(2 * np.pi * hertz * time)).astype(np.float32)


def encoded(samples, rate=SAMPLE_RATE, container="WAV", subtype=None):
    buffer = io.BytesIO()
    soundfile.write(buffer, samples, rate, format=container, subtype=subtype)
    return buffer.getvalue()


@pytest.fixture
def read(tmp_path):
    def read(contents):
        (tmp_path / "clip").write_bytes(contents)
        return read_audio(tmp_path / "clip")

    return read


@pytest.mark.parametrize(
    ("container", "subtype", "rate", "tolerance"),
    [
        ("WAV", "PCM_16", 16_000, 1e-4),
        ("WAV", "PCM_U8", 8_000, 2e-2),
        ("WAV", "PCM_24", 44_100, 1e-3),
        ("WAV", "FLOAT", 48_000, 1e-3),
        ("WAVEX", "PCM_32", 192_000, 1e-3),
        ("FLAC", "PCM_24", 96_000, 1e-3),
        ("OGG", "VORBIS", 22_050, 5e-2),
        ("OGG", "OPUS", 48_000, 5e-2),
        ("MP3", None, 44_100, 5e-2),
    ],
)
def test_every_format_and_rate_gives_the_same_samples(read, container, subtype, rate, tolerance):
    samples = read(encoded(tone(rate), rate, container, subtype))
    assert (samples.dtype, samples.shape) == (np.float32, (SAMPLE_RATE,))
    np.testing.assert_allclose(samples[1000:-1000], tone(SAMPLE_RATE)[1000:-1000], atol=tolerance)


def test_channels_are_averaged(read):
    stereo = np.stack([np.zeros(SAMPLE_RATE), tone(SAMPLE_RATE)], axis=1)
    np.testing.assert_allclose(read(encoded(stereo)), tone(SAMPLE_RATE) / 2, atol=1e-4)


def test_sound_above_the_new_band_does_not_fold_into_it(read):
    assert np.abs(read(encoded(tone(48_000, hertz=15_000), 48_000))[500:-500]).max() < 1e-3


@pytest.mark.parametrize("rate", [SAMPLE_RATE, 44_100])
def test_a_file_of_no_samples_is_an_empty_recording(read, rate):
    samples = read(encoded(np.zeros(0), rate))
    assert (samples.dtype, samples.shape) == (np.float32, (0,))


@pytest.mark.parametrize("length", [0, 0x7FFF_F000, 0x7FFF_FFFF, 0x8000_0000, 0xFFFF_FFFF])
def test_a_wav_written_to_a_pipe_is_read_whole(read, length):
    whole, size = encoded(tone(SAMPLE_RATE)), length.to_bytes(4, "little")
    piped = whole[:4] + size + whole[8:40] + size + whole[44:]
    np.testing.assert_array_equal(read(piped), read(whole))


@pytest.mark.parametrize("container", ["WAV", "FLAC", "OGG", "MP3"])
def test_a_half_copied_file_is_refused(read, container):
    whole = encoded(
        np.random.default_rng(0).uniform(-0.5, 0.5, 3 * SAMPLE_RATE), container=container
    )
    with pytest.raises(JumpseatError, match="clip is cut short"):
        read(whole[: len(whole) * 2 // 3])


@pytest.mark.parametrize("subtype", ["VORBIS", "OPUS"])
def test_an_ogg_file_is_refused_wherever_a_page_is_cut(read, subtype):
    noise = np.random.default_rng(0).uniform(-0.5, 0.5, 3 * SAMPLE_RATE)
    whole = encoded(noise, container="OGG", subtype=subtype)
    last_page = whole.rindex(b"OggS")
    for end in (10, 100, *range(last_page + 1, last_page + 60), len(whole) - 1):
        with pytest.raises(JumpseatError, match="clip is cut short"):
            read(whole[:end])


def test_an_ogg_file_may_lack_its_end_flag_or_have_a_tag_after_it(read):
    noise = np.random.default_rng(0).uniform(-0.5, 0.5, 3 * SAMPLE_RATE)
    whole = encoded(noise, container="OGG", subtype="OPUS")
    assert SAMPLE_RATE < len(read(whole[: whole.rindex(b"OggS")])) < 3 * SAMPLE_RATE
    np.testing.assert_array_equal(read(whole + b"TAG".ljust(128)), read(whole))


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        pytest.param(b"", "is empty", id="empty"),
        pytest.param(b"%PDF-1.7\n" * 50, "is not audio", id="foreign"),
        pytest.param(encoded(tone(SAMPLE_RATE))[:30], "is cut short", id="half a header"),
        pytest.param(encoded(np.array([0, np.nan]), subtype="FLOAT"), "holds .* NaN", id="nan"),
        pytest.param(encoded(np.array([0, np.inf]), subtype="FLOAT"), "holds .* NaN", id="inf"),
    ],
)
def test_a_bad_file_is_named_with_its_fault(read, contents, message):
    with pytest.raises(JumpseatError, match=f"clip {message}"):
        read(contents)


def test_a_missing_file_or_a_folder_is_named(tmp_path):
    with pytest.raises(JumpseatError, match=r"gone\.wav: No such file"):
        read_audio(tmp_path / "gone.wav")
    with pytest.raises(JumpseatError, match="Is a directory"):
        read_audio(tmp_path)


def test_a_long_recording_is_refused_before_it_is_decoded(read, monkeypatch):
    assert len(read(encoded(np.zeros(300 * 8000), 8000))) == 300 * SAMPLE_RATE
    monkeypatch.delattr(soundfile.SoundFile, "read")
    with pytest.raises(JumpseatError, match=r"lasts 301\.0 s, and the limit is 300 s"):
        read(encoded(np.zeros(301 * 8000), 8000))


def test_a_silent_or_clipped_recording_is_told_from_a_good_one(spoken):
    speech = spoken("Where is the spare wheel?")
    clipped = np.clip(speech * 8, -1, 1)
    assert describe_audio_flaw(speech) is None
    assert "no sound" in describe_audio_flaw(speech[:0]) and "no sound" in describe_audio_flaw(
        speech * 0
    )
    assert "clipped" in describe_audio_flaw(clipped) and "clipped" in describe_audio_flaw(
        clipped / 3
    )
