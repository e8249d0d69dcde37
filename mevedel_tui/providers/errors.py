"""What can go wrong with a model server, sorted by what the caller can do about it."""

from ..values.errors import MevedelError


class ProviderError(MevedelError):
    """Its text is one printable line, and never holds the key."""


class ContextOverflowError(ProviderError):
    """The request is too large for the model. A smaller one may pass."""

    def __init__(self, message: str, window: int | None = None) -> None:
        super().__init__(message)
        self.window = window  # in tokens, if the server has stated it


class MediaRefusedError(ProviderError):
    """The server refused an image or a PDF. The request may pass without media."""


class KeyRefusedError(ProviderError):
    """The server wants another key."""


class ResponsesOnlyError(ProviderError):
    """The server takes this model's tools only through its Responses API."""


class OptionRefusedError(ProviderError):
    """The server found fault with the request, perhaps with something that it can do without."""

    def __init__(self, text: str, words: str) -> None:
        super().__init__(text)
        self.words = words  # all that the server said, in lower case; not to be shown


class ReasoningRefusedError(OptionRefusedError):
    """The server no longer accepts signed reasoning that it wrote earlier."""


class TransientError(ProviderError):
    """The same request may pass later."""

    def __init__(self, cause: str, advice: str, wait: float | None = None) -> None:
        super().__init__(f"{cause}; {advice}.")
        self.cause = cause
        self.wait = wait  # seconds, if the server said


class BusyError(TransientError):
    """A rate limit or an overload, which often lasts up to a minute."""


class UnreachableError(TransientError):
    """No connection could be made."""


class HungUpError(TransientError):
    """The connection ended before any response, as a pooled one does when it has gone stale."""


class StreamError(Exception):
    """An error inside a 200 response, as the server wrote it. It never leaves this package."""

    def __init__(self, payload: object) -> None:
        super().__init__()
        self.payload = payload
