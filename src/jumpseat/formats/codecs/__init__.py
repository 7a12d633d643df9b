"""The codecs of the quantized types. `jumpseat.formats.codec` is their front door.

A codec (`blocks`) quantizes in three steps. It fits a `grid` of scales and offsets to the weights,
using `search` and then `superblocks`. It rounds the weights to that grid. It packs the integers and
the grid into the bit `fields` of a stored block. The types are in `standard`, `lattices` and
`custom`.

    grid = codec.fit(weights, importance)
    data = codec.pack(codec.round(weights, grid), grid)
"""
