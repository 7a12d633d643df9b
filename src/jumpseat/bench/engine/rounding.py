"""Our codecs against a file of llama-quantize's: weighted error and speed, on a sample of rows.

    llama-quantize --imatrix IMATRIX FULL.gguf PEER.gguf q2_k
    python -m jumpseat.bench.engine.rounding FULL.gguf IMATRIX PEER.gguf...

The first command makes a peer file, and the second compares with it.
"""

import sys
import time
from collections import defaultdict
from pathlib import Path

import numpy as np

from jumpseat.formats.codec import QUANTIZED, decode, encode
from jumpseat.formats.gguf_file import GgufFile
from jumpseat.quantize.imatrix_file import read_imatrix

SAMPLE_WEIGHTS = 1 << 17  # of each matrix


def main(full_path: Path, imatrix: Path, *peers: Path) -> None:
    full, ratios, speeds = GgufFile(full_path), defaultdict(list), defaultdict(list)
    for peer in map(GgufFile, peers):
        for name, importance in read_imatrix(imatrix).means.items():
            source, info = full.tensors[name], peer.tensors[name]
            if info.type not in QUANTIZED:
                continue
            rows = slice(None, None, max(1, info.shape[0] * info.shape[1] // SAMPLE_WEIGHTS))
            values = decode(full.read(source)[rows].copy(), source.type)
            start = time.process_time()
            data = encode(values, info.type, importance)
            speeds[info.type].append(values.size / (time.process_time() - start))
            ours, theirs = (
                (importance * (decode(each, info.type) - values) ** 2).sum()
                for each in (data, peer.read(info)[rows])
            )
            ratios[info.type].append(ours / theirs)
    print("Type     Matrices  Error / theirs: median, worst  Million weights a second")
    for stored, found in ratios.items():
        print(
            f"{stored.name:8} {len(found):8} {np.median(found):23.2f} {max(found):6.2f}"
            f"{np.median(speeds[stored]) / 1e6:26.1f}"
        )


if __name__ == "__main__":
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    main(*map(Path, sys.argv[1:]))
