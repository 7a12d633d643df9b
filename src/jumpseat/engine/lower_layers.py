"""Runs the frozen lower layers of a language model, so that tuning can train the rest."""

import operator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from jumpseat.engine.native_model import NativeModel, open_model_file
from jumpseat.engine.native_session import ForwardBatch, Ids, NativeSession
from jumpseat.engine.session import BATCH_ROWS
from jumpseat.errors import JumpseatError
from jumpseat.models.architectures import decoder
from jumpseat.models.plan.options import PlanOptions


class LowerLayers:
    """A language model cut down to its token embeddings and its first `layers` layers."""

    def __init__(self, path: str | Path, layers: int, threads: int | None = None) -> None:
        file = open_model_file(Path(path), decoder.ROLE)
        shape = decoder.read_shape(file, file.text("general.architecture"))
        if not 0 <= operator.index(layers) <= shape.layers:
            raise JumpseatError(f"{path} has {shape.layers} layers, so {layers} cannot be run.")
        file.drop_lists()
        self._native_model = NativeModel(
            file, threads, None, options=PlanOptions(depth=int(layers))
        )

    def hidden_states(self, ids: Ids) -> NDArray[np.float32]:
        """The residual stream that enters the next layer, as [token][width], from position 0."""
        if len(ids) == 0:
            raise JumpseatError("There are no tokens to feed.")
        session = NativeSession(self._native_model, len(ids))
        parts = {start: ids[start : start + BATCH_ROWS] for start in range(0, len(ids), BATCH_ROWS)}
        return np.concatenate(
            [
                session.run("states", ForwardBatch(part, start, len(part)))
                for start, part in parts.items()
            ]
        )
