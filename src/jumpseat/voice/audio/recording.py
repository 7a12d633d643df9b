"""Reading recordings, as mono float32 samples.

soundfile decodes every format. It returns what is left of a truncated WAV or Ogg file with no
error, and half a question gets a wrong answer, so the framing of those two is checked here first.
"""

import io
from pathlib import Path

import numpy as np
import soundfile
import soxr
from numpy.typing import NDArray

from jumpseat.errors import JumpseatError

Samples = NDArray[np.float32]

SAMPLE_RATE = 16_000
MAX_SECONDS = 300

_CLIPPED_SHARE = 0.02
_MAX_BYTES = 200_000_000  # holds MAX_SECONDS of 24-bit stereo at 96 kHz
_UNKNOWN_FRAMES = 2**63 - 1  # libsndfile's SF_COUNT_MAX
# A program writing to a pipe cannot go back to fill in the length, so it leaves zero or a
# value near 2 or 4 GiB.
_PLACEHOLDER_FROM = 0x7FFF_0000
_OGG_HEADER_BYTES, _OGG_END_OF_STREAM = 27, 0x04


def read_audio(path: Path) -> Samples:
    """Read a WAV, FLAC, OGG or MP3 recording of at most MAX_SECONDS, as mono samples at RATE."""
    contents = _read_file(path)
    if contents[:4] == b"RIFF" and contents[8:12] == b"WAVE":
        contents = _fix_wav_length(path, contents)
    elif contents[:4] == b"OggS" and _is_truncated_ogg(contents):
        raise _make_truncation_error(path)
    channels, rate = _decode(path, contents)
    with np.errstate(invalid="ignore", over="ignore"):
        mono = channels.mean(axis=1)
    samples: Samples = mono if rate == SAMPLE_RATE else soxr.resample(mono, rate, SAMPLE_RATE)
    if not np.isfinite(samples).all():
        raise JumpseatError(f"{path} holds samples that are NaN or infinite. Record it again.")
    return samples


def describe_audio_flaw(samples: Samples) -> str | None:
    """Describes a silent or clipped recording, in words to follow its name, or returns None."""
    if not samples.any():
        return "holds no sound. Check that the microphone is connected and not muted."
    # Speech touches its peak once, and clipped speech rests there. Resampling adds a ripple.
    sizes = np.abs(samples)
    ceiling = np.quantile(sizes, 0.998)
    if np.mean(sizes > 0.9 * ceiling) > _CLIPPED_SHARE:
        return "is clipped, so words may be misheard. Turn the microphone's gain down."
    return None


def _read_file(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            contents = file.read(_MAX_BYTES + 1)
    except OSError as error:
        raise JumpseatError(
            f"Cannot read {path}: {error.strerror}. Name a WAV, FLAC, OGG or MP3 file."
        ) from error
    if not contents:
        raise JumpseatError(f"{path} is empty. Record or copy it again.")
    if len(contents) > _MAX_BYTES:
        raise JumpseatError(
            f"{path} is larger than {_MAX_BYTES // 10**6} MB. "
            f"Trim it to the question, in {MAX_SECONDS} s or less."
        )
    return contents


def _fix_wav_length(path: Path, contents: bytes) -> bytes:
    """Fills in the length of a WAV that was written to a pipe, and refuses a truncated one.

    libsndfile may find the first empty, and the second whole.
    """

    def size_at(offset: int) -> int:
        return int.from_bytes(contents[offset : offset + 4], "little")

    # A chunk is a 4-byte name, a 4-byte size, and that many bytes padded to an even count.
    chunk = 12
    while chunk < len(contents) and contents[chunk : chunk + 4] != b"data":
        chunk += 8 + (size_at(chunk + 4) + 1) // 2 * 2
    declared, present = size_at(chunk + 4), len(contents) - chunk - 8
    unfinished = declared == 0 and size_at(4) != len(contents) - 8
    if present >= 0 and (unfinished or declared >= _PLACEHOLDER_FROM):
        return contents[: chunk + 4] + present.to_bytes(4, "little") + contents[chunk + 8 :]
    if declared > present:
        raise _make_truncation_error(path)
    return contents


def _is_truncated_ogg(contents: bytes) -> bool:
    """Whether the file ends inside a page. A whole one may lack the end-of-stream flag, as a
    recorder that streams need not write it, or may have a tag after its last page."""
    end = flags = 0
    while contents.startswith(b"OggS", end):
        # A page is a header whose last byte counts its segments, each one's size, and their bytes.
        sizes = end + _OGG_HEADER_BYTES
        if sizes > len(contents):
            return True
        flags, count = contents[end + 5], contents[sizes - 1]
        end = sizes + count + sum(contents[sizes : sizes + count])
    return end > len(contents) or (end < len(contents) and not flags & _OGG_END_OF_STREAM)


def _decode(path: Path, contents: bytes) -> tuple[Samples, int]:
    """Return the samples, as frames × channels, and their rate."""
    try:
        sound = soundfile.SoundFile(io.BytesIO(contents))
    except soundfile.SoundFileError as error:
        if contents.startswith((b"fLaC", b"OggS")):
            raise _make_truncation_error(path) from error
        raise JumpseatError(
            f"{path} is not audio that Jumpseat can read. Convert it to WAV, FLAC, OGG or MP3."
        ) from error
    with sound:
        if sound.frames == _UNKNOWN_FRAMES:
            raise JumpseatError(f"{path} does not state its length. Convert it to WAV.")
        if sound.frames > MAX_SECONDS * sound.samplerate:
            raise JumpseatError(
                f"{path} lasts {sound.frames / sound.samplerate:.1f} s, and the limit is "
                f"{MAX_SECONDS} s. Trim it to the question."
            )
        try:
            channels = sound.read(sound.frames, dtype="float32", always_2d=True)
        except soundfile.SoundFileError as error:
            raise _make_truncation_error(path) from error
        # The length of an MP3 is an estimate, unless its first frame holds a Xing or Info tag.
        exact = sound.format != "MP3" or b"Xing" in contents or b"Info\0" in contents
        if exact and len(channels) < sound.frames:
            raise _make_truncation_error(path)
        return channels, sound.samplerate


def _make_truncation_error(path: Path) -> JumpseatError:
    return JumpseatError(f"{path} is cut short or damaged. Record or copy it again.")
