"""The `generated` style, in which the tuned language model rewords an answer's best sentence.

`candidates` lists the possible rewordings, and `generator` has the model pick one, given the
`prompt`. `rewording` shortens the passage around that sentence, and uses the model's choice only if
the `verifier` accepts it. Otherwise the shortened passage is quoted.
"""
