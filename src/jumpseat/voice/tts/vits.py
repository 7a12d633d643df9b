"""A Piper model, cut in two so that a sentence can be heard before all of it is computed.

The planner reads a whole sentence and fixes its timing and melody, as frames. The renderer, which
is most of the work, turns frames into sound by convolutions alone, so it can take a few at a time.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime

from jumpseat.voice.audio.recording import Samples
from jumpseat.voice.tts.onnx_graph import Graph

# In frames of 12 ms. Each stretch is rendered while the one before it plays.
_FIRST_STRETCH = 28
_LONGEST_STRETCH = 192
_CONTEXT = 18  # rendered on both sides of a stretch and dropped, so that stretches join unheard


class Vits:
    """Its noise is seeded, so the same phonemes give the same sound."""

    def __init__(self, path: Path, threads: int) -> None:
        graph = Graph(path.read_bytes())
        # The model draws two noises, which become inputs: one for timing, and one for timbre.
        timing, timbre = (node for node in graph.nodes if node.operation == "RandomNormalLike")
        self._timing, self._timbre, self._frames = *timing.outputs, *timbre.outputs, *timbre.inputs
        rendered = graph.downstream([self._timbre])
        planned = graph.downstream(graph.inputs) - rendered
        read = {name for node in graph.nodes if rendered & {*node.outputs} for name in node.inputs}
        self._plan = sorted(read & planned)
        self._planner = _session(graph.part([self._timing], self._plan), threads)
        self._renderer = _session(
            graph.part([self._timbre, *self._plan], graph.outputs[:1]), threads
        )

    def stream(
        self, ids: Sequence[int], scales: Sequence[float], speaker: int, urgent: bool
    ) -> Iterator[tuple[Samples, bool]]:
        """Yields stretches of sound, and whether each is the last. `urgent` ones start short."""
        random = np.random.default_rng(0)
        given = {
            "input": np.array([ids], np.int64),
            "input_lengths": np.array([len(ids)], np.int64),
            "scales": np.array(scales, np.float32),
            "sid": np.array([speaker], np.int64),
            self._timing: random.standard_normal((1, 2, len(ids)), np.float32),
        }
        plan = dict(zip(self._plan, _run(self._planner, given), strict=True))
        plan[self._timbre] = random.standard_normal(plan[self._frames].shape, np.float32)
        frames = plan[self._frames].shape[-1]
        start, size = 0, _FIRST_STRETCH if urgent else 2 * _FIRST_STRETCH
        while start < frames:
            end = frames if frames - start < size + _CONTEXT else start + size
            low, high = max(start - _CONTEXT, 0), min(end + _CONTEXT, frames)
            window = {
                name: value[..., low:high] if value.shape[-1:] == (frames,) else value
                for name, value in plan.items()
            }
            sound = _run(self._renderer, window)[0].reshape(high - low, -1)
            yield sound[start - low : end - low].reshape(-1), end == frames
            start, size = end, min(2 * size, _LONGEST_STRETCH)


def _session(model: bytes, threads: int) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 4  # failures arrive as exceptions
    # Optimising doubles the time to load, and these models run no faster for it.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.enable_mem_pattern = False  # it would keep a plan for every length of sentence
    # The engine needs these cores as soon as a stretch is done.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
    session._model_bytes = None  # a second copy of the weights, kept only to change providers
    return session


def _run(session: onnxruntime.InferenceSession, values: dict[str, Any]) -> list[Samples]:
    return list(session.run(None, {each.name: values[each.name] for each in session.get_inputs()}))
