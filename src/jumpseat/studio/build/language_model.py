"""Quantizes a bundle's language model, with the manual's own text as calibration data."""

from collections.abc import Sequence
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

from jumpseat.bundle.passages import Passage, list_sections
from jumpseat.files import get_cache_folder
from jumpseat.models.source import locate
from jumpseat.progress import Stages
from jumpseat.quantize.job import QuantizeRequest, compute_job_digest, quantize


def quantize_for_manual(
    model: str, request: QuantizeRequest, passages: Sequence[Passage], stages: Stages
) -> Path:
    """Returns the path of the quantized model.

    The file is kept in the user's cache, so a rebuild for a new approved answer does not calibrate
    again.
    """
    if request.window_count:
        request = replace(request, texts=_join_sections(passages), top_up=True)
    source = locate(model)
    target = (
        get_cache_folder() / f"{compute_job_digest(source, request)}-{version('jumpseat')}.gguf"
    )
    if not target.exists():
        quantize(source, target, request, stages, Path(model).name)
    return target


def _join_sections(passages: Sequence[Passage]) -> list[str]:
    """One text for each section. Passages overlap, so they would repeat sentences."""
    return [
        "\n".join([*section.headings[-1:], " ".join(each.text for each in section.sentences)])
        for section in list_sections(passages)
    ]
