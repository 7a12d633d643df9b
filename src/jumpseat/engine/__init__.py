"""Runs models on the CPU. This is the only caller of the native library in native/.

    model = Model("smol.gguf")
    print("".join(model.generate("Name three fruits.")))

`native_model` loads a GGUF file into the library, and `native_session` runs forward passes over a
KV cache. Both go through the ctypes bindings in `native`. Three front ends build on them: `model`
for language models, `encoders` for the embedder and the reranker, and `speech` for Whisper.

To generate, `chat` and `tokenizer` turn a prompt into token ids. `generation` feeds them to a
`session`, picks each next token with `sampling`, and speculates with `prompt_lookup`. `reply`
streams the text.
"""
