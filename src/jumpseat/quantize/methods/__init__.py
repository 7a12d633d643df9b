"""The quantization methods, one in each module.

`layerwise` applies them to one layer at a time. First `smoothkeys`, `smoothquant` and `omniquant`
rescale channels. Then `refit` corrects each matrix for earlier errors, and one of `rtn`, `imatrix`
and `gptq` rounds it. `distill` runs last, on the whole rounded model.
"""
