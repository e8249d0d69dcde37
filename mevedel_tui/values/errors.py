"""The root of every error that a user or the model may be shown."""

import os


class MevedelError(Exception):
    """Its text names the cause and says what to do next, so it is shown as it is."""


def described(error: Exception) -> str:
    """What to show for an error. The system's own come with a number and Python's spellings."""
    if not isinstance(error, OSError) or not error.strerror:
        return str(error)
    if error.filename is None or isinstance(error.filename, int):
        return f"{error.strerror}."
    return f"Cannot use {os.fsdecode(error.filename)}: {error.strerror}."
