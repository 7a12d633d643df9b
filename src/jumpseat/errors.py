"""Exceptions for problems that the user can fix."""


class JumpseatError(Exception):
    """An error to show to the user. Its message says what is wrong, where, and how to fix it."""


class UnsupportedFeatureError(JumpseatError):
    """A request for an optional feature that this bundle lacks, such as a voice.

    The bundle itself is sound.
    """
