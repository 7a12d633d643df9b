"""Exceptions that stand for a problem the user can mend."""


class JumpseatError(Exception):
    """Its message says what is wrong, where, and the way out."""


class NotOffered(JumpseatError):
    """The caller asks for what a sound bundle need not have, such as a voice."""
