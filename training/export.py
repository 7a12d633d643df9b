"""Stores a trained encoder in the package, as its update to the published weights.

python training/export.py search_embedder FOLDER
python training/export.py reranker FOLDER
"""

import sys
from pathlib import Path

from safetensors.numpy import load_file, save

from jumpseat.bundle.manifest import Part
from jumpseat.models.defaults import ENGLISH_EMBEDDER, ENGLISH_RERANKER
from jumpseat.models.source import locate
from jumpseat.studio.build.encoders import find_update, pack_update

BASES = {Part.SEARCH_EMBEDDER: ENGLISH_EMBEDDER, Part.RERANKER: ENGLISH_RERANKER}

if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    part = Part(f"{sys.argv[1]}.gguf")
    folders = locate(BASES[part]), Path(sys.argv[2])
    base, trained = (load_file(folder / "model.safetensors") for folder in folders)
    find_update(part).parent.mkdir(exist_ok=True)
    find_update(part).write_bytes(save(pack_update(base, trained)))
