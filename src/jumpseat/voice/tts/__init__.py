"""Speech synthesis with Piper.

`synthesis` has the `Voice` interface. It puts a text into words (`normalize`), splits those into
segments (`chunking`), and streams each through the model (`vits`, split in two by `onnx_graph`).
`prerecorded` plays audio that was made at build time, and `speech` holds a stream whose first chunk
is ready.

    for samples in PiperVoice(model, config, threads=2).speak("Use 2.9 bar."):
        audio.play(samples)
"""
