"""A text that is being spoken."""

from collections.abc import Iterator
from itertools import chain, islice
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from jumpseat.voice.audio.recording import Samples
    from jumpseat.voice.tts.synthesis import Voice


class SpeechStream:
    """The audio of a text, to be read once. Its first chunk is ready; the rest is made as read."""

    def __init__(self, voice: "Voice", text: str) -> None:
        self.text, self.rate = text, voice.rate
        chunks = voice.speak(text)
        self._chunks = chain(list(islice(chunks, 1)), chunks)

    def __iter__(self) -> Iterator["Samples"]:
        return self._chunks
