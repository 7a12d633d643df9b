"""Loads a calibrated job's inputs: the model in floats, the text, and any importance matrix."""

from pathlib import Path

import numpy as np

from jumpseat.engine.model import Model
from jumpseat.engine.tokenizer import Tokenizer
from jumpseat.errors import JumpseatError
from jumpseat.formats.gguf_file import GgufFile
from jumpseat.formats.mixes import find_mix
from jumpseat.formats.writer import load_finite_values
from jumpseat.models import find_family
from jumpseat.models.architectures import decoder
from jumpseat.models.convert import convert, read_model
from jumpseat.progress import Stages
from jumpseat.quantize import calibration
from jumpseat.quantize.arrays import Floats
from jumpseat.quantize.calibration import WINDOW, Windows
from jumpseat.quantize.imatrix_file import read_imatrix
from jumpseat.quantize.layer import GROUP_OF
from jumpseat.quantize.network import FloatNetwork
from jumpseat.quantize.request import QuantizeRequest
from jumpseat.quantize.work import WorkFolder

MAX_VALUES = 1 << 28  # tokens times a layer's widest row: 1 GB, and a few such arrays are held


def load_float_model(source: Path, work: WorkFolder, stages: Stages) -> GgufFile:
    """Opens the model and checks its weights. A checkpoint, or a file that is already quantized, is
    first converted to F16."""
    if source.is_dir() or any(t.type.block > 1 for t in GgufFile(source).tensors.values()):
        path = work.f16_path
        if not path.exists():
            convert(source, path, find_mix("f16"), stages, "to F16")
    else:
        path = source
    file = GgufFile(path)
    if (role := find_family(file.text("general.architecture"), source).ROLE) != decoder.ROLE:
        raise JumpseatError(f"{source} is a {role}, which can only be rounded: give just --type.")
    tensors, progress = read_model(path)[1], stages("Checking the weights")
    for done, tensor in enumerate(tensors, 1):
        load_finite_values(tensor)
        progress(done, len(tensors))
    return file


def collect_windows(network: FloatNetwork, request: QuantizeRequest, stages: Stages) -> Windows:
    """Returns the windows for the layerwise pass, and as many again if the job distills.

    There are fewer if the user's text is too short and is not to be topped up.
    """
    file, wanted = network.file, request.window_count
    windows = np.empty((0, WINDOW), np.int32)
    if not wanted:
        return windows
    widest = max(max(file.tensors[name].shape) for name in network.map_tensor_names(0).values())
    if wanted * WINDOW > (max_tokens := MAX_VALUES // widest // WINDOW * WINDOW):
        raise JumpseatError(
            f"This model is calibrated on at most {max_tokens:,} tokens. Lower --tokens."
        )
    count = 2 * wanted if "distill" in request.methods else wanted
    if request.texts:
        windows = calibration.sample_windows(Tokenizer(file), request.texts, count)
        if not request.top_up:
            calibration.check_enough_text(windows, count)
            return windows
    if len(windows) == count:
        return windows
    model, progress = Model(file.path, request.threads), stages("Writing calibration text")
    both = np.vstack([windows, calibration.generate_windows(model, count - len(windows), progress)])
    return np.random.default_rng(0).permutation(both)


def load_importance(path: Path, network: FloatNetwork) -> dict[str, Floats]:
    means, tensors = read_imatrix(path).means, network.file.tensors
    names = [
        network.map_tensor_names(i)[name] for i in range(network.shape.layers) for name in GROUP_OF
    ]
    for name in names:
        if name not in means or means[name].shape != tensors[name].shape[1:]:
            raise JumpseatError(
                f"{path} has no entry that fits {name}, so it is of another model. "
                "Use this model's, or give --calibration instead."
            )
    return {name: means[name] for name in names}
