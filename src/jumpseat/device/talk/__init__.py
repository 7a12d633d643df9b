"""A live conversation, through a microphone and a speaker."""
