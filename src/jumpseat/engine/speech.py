"""Runs Whisper: its encoder over log-mel frames, and its decoder as a `Session`."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from jumpseat.engine.native_model import NativeModel, open_model_file
from jumpseat.engine.native_session import ForwardBatch, NativeSession
from jumpseat.engine.session import Session
from jumpseat.engine.tokenizer import Tokenizer
from jumpseat.models.architectures import whisper


class SpeechModel:
    """A Whisper model, with its tokenizer and its decoding settings."""

    def __init__(self, path: Path, threads: int | None = None, kernels: str | None = None) -> None:
        file = open_model_file(path, whisper.ROLE)
        self.tokenizer = Tokenizer(file)
        self.mel_count = file.integer("whisper.mel_count")
        self.multilingual = file.flag("whisper.multilingual", False)
        self.suppress_tokens = file.integers("whisper.suppress_tokens")
        self.context = file.integer("whisper.dec.context_length")
        self._native_model = NativeModel(file, threads, kernels)

    def encode_audio(self, frames: NDArray[np.float32]) -> Session:
        """Encodes [time][mel] `frames`, and returns a decoder session that attends to them."""
        native_session = NativeSession(self._native_model, self.context)
        native_session.run("listen", ForwardBatch(features=frames))
        return Session(native_session)
