"""Speech recognition with Whisper.

`recogniser` cuts the speech into clips, `mel` makes each clip's spectrogram, and `beam_search`
decodes it, biased towards the manual's `vocabulary`.

    text = Recogniser(model, "en").transcribe(read_audio(path))
"""
