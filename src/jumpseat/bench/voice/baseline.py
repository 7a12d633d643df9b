"""The baseline for latency: llama.cpp, Whisper and Piper, simply run one after another.

Whisper transcribes the question, the language model reads it with a passage and generates a first
clause, and Piper speaks that. Three things favour the baseline: its Whisper runs on our engine with
a short window, its search takes no time, and its system prompt is already cached.
"""

import json
import re
import time

from jumpseat.bench.engine.cases import BenchCase
from jumpseat.bench.engine.peers import Peer
from jumpseat.bundle.manifest import Bundle, Part
from jumpseat.engine.tokenizer import Tokenizer
from jumpseat.formats.gguf_file import GgufFile
from jumpseat.guide.answer import Answer, milliseconds_since

_CLAUSE = re.compile(r"(?:\S+ ){2}.*?(?:[,;:.!?](?= )|$)|.*")  # of three words or more


class BaselinePipeline:
    """Estimates the baseline's time for each stage, from a peer's speed and Piper's."""

    def __init__(self, bundle: Bundle, peer: Peer, threads: int) -> None:
        import onnxruntime  # not before our own voice has turned its telemetry off
        import piper

        self.name, self._peer, self._threads = peer.name, peer, threads
        self._model = bundle.path(Part.LANGUAGE_MODEL)
        self._tokenizer = Tokenizer(GgufFile(self._model))
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        self._voice = piper.PiperVoice(
            onnxruntime.InferenceSession(bundle.path(Part.VOICE), options),
            piper.PiperConfig.from_dict(json.loads(bundle.path(Part.VOICE_SETTINGS).read_bytes())),
        )
        list(self._voice.synthesize("Ready."))
        self._flash: bool | None = None

    def time_stages(self, ours: Answer) -> dict[str, float]:
        """Returns each stage's milliseconds. Our answer stands in for the passage, and its first
        clause for what the model generates."""
        clause = _CLAUSE.findall(ours.answer)[0]
        read, written = (
            len(self._tokenizer.encode(text))
            for text in (f"{ours.answer}\n{ours.question}", clause)
        )
        cases = BenchCase(prompt=read), BenchCase(generated=written)
        tried = (False, True) if self._flash is None else (self._flash,)
        model, self._flash = min((self._time_model_ms(cases, flash), flash) for flash in tried)
        start = time.perf_counter()
        next(iter(self._voice.synthesize(clause)))
        speech = milliseconds_since(start)
        return {"hearing": ours.timings_ms["heard"], "answering": model, "speaking": speech}

    def _time_model_ms(self, cases: tuple[BenchCase, ...], flash: bool) -> float:
        return sum(
            1000
            * (case.prompt + case.generated)
            / self._peer.time_case(self._model, self._threads, case, flash)
            for case in cases
        )
