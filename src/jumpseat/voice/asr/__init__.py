"""Speech recognition with Whisper.

`recogniser` cuts the speech into clips, `mel` makes each clip's spectrogram, and `beam_search`
decodes it, biased towards the manual's `vocabulary`. A lone word is also compared with
the `commands`.

    text = Recogniser(model, "en").transcribe(read_audio(path))
"""
