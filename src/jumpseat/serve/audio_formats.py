"""The audio formats of the API, through FFmpeg: browsers upload WebM, and phones M4A."""

import io
import math
from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import chain
from typing import NamedTuple

import av
import av.filter
import numpy as np

from jumpseat.serve.errors import Refusal
from jumpseat.voice.audio.recording import MAX_SECONDS, RATE, Samples

_SPEECH_RATE = 24_000  # which clients assume of raw PCM
# FFmpeg also knows playlists, which would have it open other files and addresses.
_READERS = {
    "format_whitelist": "wav,aiff,caf,flac,ogg,mp3,mpeg,aac,mov,matroska",
    "protocol_whitelist": "none",
}


class Format(NamedTuple):
    media_type: str
    container: str
    codec: str
    streams: bool  # or else its header states the length


FORMATS = {
    "mp3": Format("audio/mpeg", "mp3", "libmp3lame", True),
    "opus": Format("audio/ogg", "ogg", "libopus", True),
    "aac": Format("audio/aac", "adts", "aac", True),
    "flac": Format("audio/flac", "flac", "flac", False),
    "wav": Format("audio/wav", "wav", "pcm_s16le", False),
    "pcm": Format("audio/pcm", "s16le", "pcm_s16le", True),
}


def decoded(data: bytes) -> Samples:
    """Mono, at RATE."""
    resampler, parts, length = av.AudioResampler("flt", "mono", RATE), [], 0
    try:
        with av.open(io.BytesIO(data), "r", container_options=_READERS) as file:
            for frame in chain(file.decode(audio=0), [None]):
                for part in resampler.resample(frame):
                    parts.append(part.to_ndarray()[0])
                    length += part.samples
                if length > MAX_SECONDS * RATE:
                    raise Refusal(f"The file is over {MAX_SECONDS} s long. Trim it.", param="file")
    except (av.FFmpegError, IndexError, ValueError) as error:
        raise Refusal(
            "The file is damaged, or is not WAV, FLAC, MP3, M4A, MP4, OGG or WebM audio.",
            param="file",
        ) from error
    samples: Samples = np.concatenate([np.empty(0, np.float32), *parts])
    if not np.isfinite(samples).all():
        raise Refusal("The file holds samples that are NaN or infinite.", param="file")
    return samples


def encoded(stretches: Iterable[Samples], rate: int, form: Format, speed: float) -> Iterator[bytes]:
    """Yields after each stretch what can be sent so far, which may be nothing."""
    sink = _Pipe() if form.streams else io.BytesIO()
    with av.open(sink, "w", form.container, container_options={"flush_packets": "1"}) as file:
        stream = file.add_stream(form.codec, _SPEECH_RATE, layout="mono", bit_rate=64_000)
        assert isinstance(stream, av.AudioStream)
        for frames in _paced(stretches, rate, speed):
            for frame in frames:
                file.mux(stream.encode(frame))
            yield sink.take() if isinstance(sink, _Pipe) else b""
        file.mux(stream.encode(None))
    yield sink.getvalue()


class _Pipe(io.BytesIO):
    def seekable(self) -> bool:
        return False

    def take(self) -> bytes:
        data = self.getvalue()
        self.seek(0)
        self.truncate()
        return data


def _paced(stretches: Iterable[Samples], rate: int, speed: float) -> Iterator[list[av.AudioFrame]]:
    graph = av.filter.Graph()
    source = graph.add_abuffer(
        sample_rate=rate, format="flt", layout="mono", time_base=Fraction(1, rate)
    )
    # One such filter goes no slower than a half.
    tempo = [graph.add("atempo", str(math.sqrt(speed))) for _ in range(2 * (speed != 1))]
    graph.link_nodes(source, *tempo, graph.add("abuffersink")).configure()

    def ready() -> Iterator[av.AudioFrame]:
        try:
            while isinstance(frame := graph.pull(), av.AudioFrame):
                yield frame
        except (BlockingIOError, EOFError):
            return

    position = 0
    # A text with nothing to say still makes a file that plays.
    for stretch in filter(len, chain(stretches, [np.zeros(rate // 10, np.float32)])):
        frame = av.AudioFrame.from_ndarray(stretch[None], "flt", "mono")
        frame.sample_rate, frame.pts, position = rate, position, position + len(stretch)
        graph.push(frame)
        yield list(ready())
    graph.push(None)
    yield list(ready())
