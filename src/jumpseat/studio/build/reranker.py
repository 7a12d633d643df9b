"""Merges the shipped LoRA adapter into the English reranker, which adapts it to manuals.

`training/reranker` trains the adapter.
"""

import shutil
import tempfile
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save_file

from jumpseat.models.convert import convert, find_runtime_mix
from jumpseat.models.source import locate
from jumpseat.progress import Stages

ADAPTER = Path(__file__).with_suffix(".safetensors")


def write_adapted_reranker(model: str, target: Path, stages: Stages) -> None:
    """Adds the product of its two LoRA factors to each weight, then writes the model as Q8_0."""
    source, factors = locate(model), load_file(ADAPTER)
    weights = load_file(source / "model.safetensors")
    for name in {key.rpartition(".")[0] for key in factors}:
        up, down = (factors[f"{name}.lora_{side}"].astype(np.float64) for side in "BA")
        weights[f"{name}.weight"] = (weights[f"{name}.weight"] + up @ down).astype(np.float32)
    with tempfile.TemporaryDirectory() as name:
        for settings in source.glob("*.json"):
            shutil.copy(settings, name)
        save_file(weights, Path(name, "model.safetensors"))
        convert(Path(name), target, find_runtime_mix("q8_0"), stages, "the reranker")
