"""Post-training quantization of models, and the measurement of what it loses.

`job.quantize` carries out a `request`, whose methods `recipes` parses. `preparation` loads the
model in floats and gets its `calibration` text, or an `imatrix_file`. `type_selection` gives each
tensor a type, from a named mix or from `sensitivity` and a `budget`. `layerwise` then runs the
float `network` one `layer` at a time, on a backend from `arrays`, and applies the `methods`.
Progress is saved in a `work` folder, so that a job can resume.

    request = QuantizeRequest("q4_0", "smoothquant+gptq", texts=[text])
    quantize(Path("f16.gguf"), Path("q4_0.gguf"), request)

`perplexity` scores a model on a text. `sweep` quantizes and scores many types and methods, and
`sweep_results` and `plots` present the outcome.
"""
