"""The root of every error that a user or the model may be shown."""


class MevedelError(Exception):
    """Its text names the cause and says what to do next, so it is shown as it is."""
