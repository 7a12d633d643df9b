"""A bundle's language model, quantized with the manual's own text as calibration."""

from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

from jumpseat.bundle.text import Passage, sections_of
from jumpseat.files import cache_folder
from jumpseat.models.source import locate
from jumpseat.progress import Stages
from jumpseat.quantize.job import Request, digest_of, quantize


def quantized(model: str, request: Request, passages: list[Passage], stages: Stages) -> Path:
    """It is kept in the user's cache, so a new approved answer costs no second calibration."""
    if request.windows:
        request = replace(request, texts=_texts(passages), top_up=True)
    source = locate(model)
    target = cache_folder() / f"{digest_of(source, request)}-{version('jumpseat')}.gguf"
    if not target.exists():
        quantize(source, target, request, stages, Path(model).name)
    return target


def _texts(passages: list[Passage]) -> list[str]:
    """Whole sections, since passages overlap."""
    return [
        "\n".join([*section.headings[-1:], " ".join(each.text for each in section.sentences)])
        for section in sections_of(passages)
    ]
