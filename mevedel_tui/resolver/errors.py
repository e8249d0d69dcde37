"""The five ways in which a target can fail, and refusal. None of them names a backing path."""

from collections.abc import Iterator
from contextlib import contextmanager

from ..values.access import Decision
from ..values.errors import MevedelError
from ..values.text import printable


class ResolverError(MevedelError):
    def __init__(self, message: str) -> None:
        super().__init__(printable(message))


class InvalidSyntaxError(ResolverError):
    """The target, a pattern or an option is not well formed."""


class UnsupportedOperationError(ResolverError):
    """This kind of target does not offer the operation."""


class MissingSelectionError(ResolverError):
    """What was named is not there."""


class UnavailableBackendError(ResolverError):
    """What holds the content (a server, a root, ripgrep) cannot be reached."""


class UnavailableContentError(ResolverError):
    """It is there, and cannot be given."""


class TooLargeError(UnavailableContentError):
    pass


class BinaryError(UnavailableContentError):
    pass


class PastEndError(UnavailableContentError):
    def __init__(self, message: str, total: int) -> None:
        super().__init__(message)
        self.total = total  # of the lines, or of the line's characters


class NotAllowedError(ResolverError):
    def __init__(self, shown: str, decision: Decision) -> None:
        because = f" because {decision.reason}" if decision.reason else ""
        super().__init__(f"Permission denied for {shown}{because}.")
        self.decision = decision


class MediaError(MevedelError):
    """An image, a PDF or an Office file cannot be loaded."""


def not_found(shown: str, advice: str = "Check the name, or search for it.") -> ResolverError:
    return MissingSelectionError(f"{shown} was not found. {advice}")


def not_a_folder(shown: str) -> ResolverError:
    return UnsupportedOperationError(f"{shown} is not a folder. Read it instead.")


@contextmanager
def explained(shown: str) -> Iterator[None]:
    """Retell the system's errors, whose own text would give away the backing path."""
    try:
        yield
    except (FileNotFoundError, NotADirectoryError) as error:
        raise not_found(shown) from error
    except OSError as error:
        cause = error.strerror or "its data is damaged"
        raise UnavailableContentError(f"{shown} cannot be read: {cause}.") from error
