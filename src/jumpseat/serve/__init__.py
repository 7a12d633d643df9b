"""Servers: a model or a guide behind the OpenAI API, and a guide behind the Wyoming protocol.

An HTTP request passes the `middleware` (access and limits), and `routes` hands it to a handler,
which parses it with `schemas`. `completions` formats the output of one of two backends:
`model_backend` batches a language model's sequences in the `scheduler`, and `guide_backend` asks
the guide on the `worker` thread, which keeps the clients' `conversations`. Both turn tokens into
text with the `detokenizer`, and `display` lays a guide's answer out for a screen, such as the one
in `page/`. `media` serves pictures, embeddings, speech and transcriptions, using `audio_formats`.
Any failure becomes an `ApiError`, from `errors`.

    app = create_model_app(ModelBackend(Model("smol.gguf")), "smol", key=None)
    await serve_http(app, listen("127.0.0.1", 8000), until=asyncio.Event().wait)

`wyoming` offers the same worker to Home Assistant, and `pcm` converts its audio.
"""
