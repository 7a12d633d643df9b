"""FAQ matching: finding the maker's approved answer to a question, however it is worded.

`matcher` shortlists approved questions by their embeddings. `question_parser` reduces each question
to its type and its terms, and `paraphrase` decides from those whether two questions mean the same.
"""
