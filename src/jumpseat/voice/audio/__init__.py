"""Audio in and out, as mono float32 samples.

Files are read by `recording` and written by `wav_writer`, and `vad` finds the speech in them. Live
audio comes from a `device`. `capture` passes it through the `echo` canceller and the VAD to collect
a turn, while `playback` feeds the speaker.
"""
