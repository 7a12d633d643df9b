"""The same job with llama.cpp, Whisper and Piper put together plainly, stage by stage.

Whisper writes the question down, the language model reads it with a passage and writes a first
clause, and Piper says that. Three things favour this side: its Whisper runs on our engine with a
short window, its search is free, and its system prompt is already in the cache.
"""

import json
import re
import time

from jumpseat.bench.engine.cases import Cell
from jumpseat.bench.engine.peers import Peer
from jumpseat.bundle.manifest import Bundle, Part
from jumpseat.engine.tokens import Tokenizer
from jumpseat.formats.gguf_file import GgufFile
from jumpseat.guide.answer import Answer, milliseconds_since

_CLAUSE = re.compile(r"(?:\S+ ){2}.*?(?:[,;:.!?](?= )|$)|.*")  # of three words or more


class PlainPipeline:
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

    def stages_ms(self, ours: Answer) -> dict[str, float]:
        """Our answer stands for the passage, and its first clause for what the model writes."""
        clause = _CLAUSE.findall(ours.answer)[0]
        read, written = (
            len(self._tokenizer.encode(text))
            for text in (f"{ours.answer}\n{ours.question}", clause)
        )
        cells = Cell(prompt=read), Cell(generated=written)
        tried = (False, True) if self._flash is None else (self._flash,)
        model, self._flash = min((self._milliseconds(cells, flash), flash) for flash in tried)
        start = time.perf_counter()
        next(iter(self._voice.synthesize(clause)))
        speech = milliseconds_since(start)
        return {"hearing": ours.timings_ms["heard"], "answering": model, "speaking": speech}

    def _milliseconds(self, cells: tuple[Cell, ...], flash: bool) -> float:
        return sum(
            1000
            * (cell.prompt + cell.generated)
            / self._peer.tokens_per_second(self._model, self._threads, cell, flash)
            for cell in cells
        )
