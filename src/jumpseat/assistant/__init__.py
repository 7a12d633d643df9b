"""Hear, answer, speak: the voice pipeline behind `ask`, `talk`, `serve` and `wyoming`.

An `Assistant` holds one bundle's models. A `Turn` takes one question through them and times each
stage. A `source` says which assistant is current, as a device's release may change between turns.

    turn = Turn(Assistant(bundle, hears=True, speaks=True))
    answer = turn.answer_transcript(turn.hear(samples))
    writer.append(turn.speak(answer.answer))
    print(turn.timed(answer).timings_ms)

With a live microphone, `turn_taking` decides when a question has ended, `speculation` works on the
reply before that is certain, and `intents` decides whether the words were meant for the guide.
"""
