"""Decodes and encodes the API's audio formats with FFmpeg. Browsers upload WebM, and phones M4A."""

import io
import math
from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import chain
from typing import NamedTuple

import av
import av.filter
import numpy as np

from jumpseat.serve.errors import ApiError
from jumpseat.voice.audio.recording import MAX_SECONDS, SAMPLE_RATE, Samples

_SPEECH_RATE = 24_000  # the rate that clients assume for raw PCM
# Whitelisted, since a playlist format would make FFmpeg open other files and URLs.
_DEMUXER_OPTIONS = {
    "format_whitelist": "wav,aiff,caf,flac,ogg,mp3,mpeg,aac,mov,matroska",
    "protocol_whitelist": "none",
}


class SpeechFormat(NamedTuple):
    """An output format of the speech route, with FFmpeg's names for its container and codec."""

    media_type: str
    container: str
    codec: str
    streams: bool  # False if its header states the length


FORMATS = {
    "mp3": SpeechFormat("audio/mpeg", "mp3", "libmp3lame", True),
    "opus": SpeechFormat("audio/ogg", "ogg", "libopus", True),
    "aac": SpeechFormat("audio/aac", "adts", "aac", True),
    "flac": SpeechFormat("audio/flac", "flac", "flac", False),
    "wav": SpeechFormat("audio/wav", "wav", "pcm_s16le", False),
    "pcm": SpeechFormat("audio/pcm", "s16le", "pcm_s16le", True),
}


def decode_upload(data: bytes) -> Samples:
    """Decodes an uploaded audio file to mono samples at RATE."""
    resampler, parts, length = av.AudioResampler("flt", "mono", SAMPLE_RATE), [], 0
    try:
        with av.open(io.BytesIO(data), "r", container_options=_DEMUXER_OPTIONS) as file:
            for frame in chain(file.decode(audio=0), [None]):
                for part in resampler.resample(frame):
                    parts.append(part.to_ndarray()[0])
                    length += part.samples
                if length > MAX_SECONDS * SAMPLE_RATE:
                    raise ApiError(f"The file is over {MAX_SECONDS} s long. Trim it.", param="file")
    except (av.FFmpegError, IndexError, ValueError) as error:
        raise ApiError(
            "The file is damaged, or is not WAV, FLAC, MP3, M4A, MP4, OGG or WebM audio.",
            param="file",
        ) from error
    samples: Samples = np.concatenate([np.empty(0, np.float32), *parts])
    if not np.isfinite(samples).all():
        raise ApiError("The file holds samples that are NaN or infinite.", param="file")
    return samples


def encode_speech(
    chunks: Iterable[Samples], rate: int, speech_format: SpeechFormat, speed: float
) -> Iterator[bytes]:
    """Encodes speech as it is synthesized. Yields the bytes ready after each chunk, if any."""
    sink = _StreamSink() if speech_format.streams else io.BytesIO()
    with av.open(
        sink, "w", speech_format.container, container_options={"flush_packets": "1"}
    ) as file:
        stream = file.add_stream(speech_format.codec, _SPEECH_RATE, layout="mono", bit_rate=64_000)
        assert isinstance(stream, av.AudioStream)
        for frames in _change_tempo(chunks, rate, speed):
            for frame in frames:
                file.mux(stream.encode(frame))
            yield sink.drain() if isinstance(sink, _StreamSink) else b""
        file.mux(stream.encode(None))
    yield sink.getvalue()


class _StreamSink(io.BytesIO):
    """An output buffer that cannot seek, so that FFmpeg never rewrites bytes that were sent."""

    def seekable(self) -> bool:
        return False

    def drain(self) -> bytes:
        data = self.getvalue()
        self.seek(0)
        self.truncate()
        return data


def _change_tempo(
    chunks: Iterable[Samples], rate: int, speed: float
) -> Iterator[list[av.AudioFrame]]:
    """Yields the frames for each chunk, at the given speed and the same pitch."""
    graph = av.filter.Graph()
    source = graph.add_abuffer(
        sample_rate=rate, format="flt", layout="mono", time_base=Fraction(1, rate)
    )
    # Two filters, since one atempo cannot go below half speed.
    tempo = [graph.add("atempo", str(math.sqrt(speed))) for _ in range(2 * (speed != 1))]
    graph.link_nodes(source, *tempo, graph.add("abuffersink")).configure()

    def pull_frames() -> Iterator[av.AudioFrame]:
        try:
            while isinstance(frame := graph.pull(), av.AudioFrame):
                yield frame
        except (BlockingIOError, EOFError):
            return

    position = 0
    # A text with nothing to say still makes a file that plays.
    for chunk in filter(len, chain(chunks, [np.zeros(rate // 10, np.float32)])):
        frame = av.AudioFrame.from_ndarray(chunk[None], "flt", "mono")
        frame.sample_rate, frame.pts, position = rate, position, position + len(chunk)
        graph.push(frame)
        yield list(pull_frames())
    graph.push(None)
    yield list(pull_frames())
