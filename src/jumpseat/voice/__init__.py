"""Speech in and out. Needs the `voice` extra.

`audio` reads recordings and live devices, and finds the speech in them. `asr` turns that speech
into text, and `tts` turns an answer into audio. `jumpseat.assistant` joins them to a guide.
"""
