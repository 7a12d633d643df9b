"""One module for each model family, with its `ROLE`, `convert` and `plan`.

The language models `llama`, `qwen2`, `qwen3` and `gemma3` are thin layers over `decoder` and
`rope`. `bert` and `xlm_roberta` are text encoders, and `whisper` recognises speech.
"""
