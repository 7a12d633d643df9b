"""Fine-tunes a bundle's language model with LoRA, so that it answers in a sentence.

`run` is the entry point, and has three stages:

1. `training_data` collects the `examples`. `dataset` has the `local_writer` or an `endpoint` write
   them, `augmentation` derives more by rules, and `grounding` places a maker's own in the manual.
   The `dataset` command stops here.
2. `collate` tokenizes and batches them, and `training` trains the `lora_model`. `adapters` writes
   the result as GGUF, and `plot` draws the loss.
3. `comparison` scores the `quoted` and `generated` styles, to choose the bundle's default.
"""
