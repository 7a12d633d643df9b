"""A Piper (VITS) model, split in two so that a sentence can be heard before all of it is computed.

The encoder reads a whole sentence and fixes its timing and prosody, as latent frames. The decoder,
which is most of the work, turns frames into sound by convolutions alone, so it can take a few at a
time.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime

from jumpseat.voice.audio.recording import Samples
from jumpseat.voice.tts.onnx_graph import OnnxGraph

# In frames of 12 ms. Each chunk is decoded while the one before it plays.
_FIRST_CHUNK = 28
_LONGEST_CHUNK = 192
_CONTEXT = 18  # decoded on both sides of a chunk and dropped, so that chunks join seamlessly


class Vits:
    """The two halves of a VITS model. Its noise is seeded, so equal phonemes give equal sound."""

    def __init__(self, path: Path, threads: int) -> None:
        graph = OnnxGraph(path.read_bytes())
        # The model draws two noises, which become inputs: one for durations, one for the prior.
        duration, prior = (node for node in graph.nodes if node.operation == "RandomNormalLike")
        (self._duration_noise,), (self._prior_noise,) = duration.outputs, prior.outputs
        (self._frames,) = prior.inputs
        decoded = graph.find_downstream([self._prior_noise])
        encoded = graph.find_downstream(graph.inputs) - decoded
        read = {name for node in graph.nodes if decoded & {*node.outputs} for name in node.inputs}
        self._latent_names = sorted(read & encoded)
        self._encoder = _create_session(
            graph.extract_model([self._duration_noise], self._latent_names), threads
        )
        self._decoder = _create_session(
            graph.extract_model([self._prior_noise, *self._latent_names], graph.outputs[:1]),
            threads,
        )

    def stream(
        self, ids: Sequence[int], scales: Sequence[float], speaker: int, low_latency: bool
    ) -> Iterator[tuple[Samples, bool]]:
        """Yields chunks of sound, and whether each is the last. `low_latency` halves the first."""
        random = np.random.default_rng(0)
        given = {
            "input": np.array([ids], np.int64),
            "input_lengths": np.array([len(ids)], np.int64),
            "scales": np.array(scales, np.float32),
            "sid": np.array([speaker], np.int64),
            self._duration_noise: random.standard_normal((1, 2, len(ids)), np.float32),
        }
        latents = dict(zip(self._latent_names, _run(self._encoder, given), strict=True))
        latents[self._prior_noise] = random.standard_normal(latents[self._frames].shape, np.float32)
        frames = latents[self._frames].shape[-1]
        start, size = 0, _FIRST_CHUNK if low_latency else 2 * _FIRST_CHUNK
        while start < frames:
            end = frames if frames - start < size + _CONTEXT else start + size
            low, high = max(start - _CONTEXT, 0), min(end + _CONTEXT, frames)
            window = {
                name: value[..., low:high] if value.shape[-1:] == (frames,) else value
                for name, value in latents.items()
            }
            sound = _run(self._decoder, window)[0].reshape(high - low, -1)
            yield sound[start - low : end - low].reshape(-1), end == frames
            start, size = end, min(2 * size, _LONGEST_CHUNK)


def _create_session(model: bytes, threads: int) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 4  # failures arrive as exceptions
    # Optimising doubles the time to load, and these models run no faster for it.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.enable_mem_pattern = False  # it would keep a plan for every length of sentence
    # The engine needs these cores as soon as a chunk is done.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
    session._model_bytes = None  # a second copy of the weights, kept only to change providers
    return session


def _run(session: onnxruntime.InferenceSession, values: dict[str, Any]) -> list[Samples]:
    return list(session.run(None, {each.name: values[each.name] for each in session.get_inputs()}))
