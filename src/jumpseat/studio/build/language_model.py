"""Quantizes a bundle's language model, with the manual's own text as calibration data."""

from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

from jumpseat.bundle.text import Passage, sections_of
from jumpseat.files import cache_folder
from jumpseat.models.source import locate
from jumpseat.progress import Stages
from jumpseat.quantize.job import Request, digest_of, quantize


def quantized(model: str, request: Request, passages: list[Passage], stages: Stages) -> Path:
    """Returns the path of the quantized model.

    The file is kept in the user's cache, so a rebuild for a new approved answer does not calibrate
    again.
    """
    if request.windows:
        request = replace(request, texts=_join_sections(passages), top_up=True)
    source = locate(model)
    target = cache_folder() / f"{digest_of(source, request)}-{version('jumpseat')}.gguf"
    if not target.exists():
        quantize(source, target, request, stages, Path(model).name)
    return target


def _join_sections(passages: list[Passage]) -> list[str]:
    """One text for each section. Passages overlap, so they would repeat sentences."""
    return [
        "\n".join([*section.headings[-1:], " ".join(each.text for each in section.sentences)])
        for section in sections_of(passages)
    ]
