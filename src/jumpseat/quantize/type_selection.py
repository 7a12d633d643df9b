"""Selects each tensor's stored type: from a named mix, or by sensitivity within a budget."""

from collections import Counter
from collections.abc import Mapping

from jumpseat.formats.mixes import MIXES, choose_stored_types
from jumpseat.formats.types import BY_ID, F32, StoredType
from jumpseat.models.convert import read_model
from jumpseat.progress import Stages
from jumpseat.quantize import budget, sensitivity
from jumpseat.quantize.calibration import Windows
from jumpseat.quantize.network import FloatNetwork
from jumpseat.quantize.request import QuantizeRequest
from jumpseat.quantize.work import WorkFolder


def select_by_mix(network: FloatNetwork, request: QuantizeRequest) -> dict[str, StoredType]:
    metadata, tensors = read_model(network.file.path)
    return choose_stored_types(
        request.mix, tensors, metadata, calibrated="rtn" not in request.methods
    )


def select_by_sensitivity(
    network: FloatNetwork, windows: Windows, allowed: int, work: WorkFolder, stages: Stages
) -> dict[str, StoredType]:
    def choose_type_ids() -> dict[str, int]:
        options = sensitivity.estimate_options(network, windows, stages("Measuring sensitivity"))
        chosen = budget.allocate_bytes(options, allowed)
        return {name: option.stored.id for unit, option in chosen.items() for name in unit}

    ids = work.load_or_compute("types", choose_type_ids)
    return {name: BY_ID[int(ids.get(name, F32.id))] for name in network.file.tensors}


def infer_file_type(types: Mapping[str, StoredType]) -> int:
    """Returns the GGUF file type of the mix whose body type is the commonest among the matrices."""
    counts = Counter(stored for stored in types.values() if stored != F32)
    return max(MIXES.values(), key=lambda mix: counts[mix.body]).file_type
