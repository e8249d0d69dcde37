"""What the controller needs of a front. Commands ask through this, so each is written once."""

from collections.abc import Awaitable, Callable
from typing import Protocol

from msgspec import Struct

from ..values.approvals import Answer, Approval, FileDiff


class Option(Struct, frozen=True):
    key: str
    label: str
    note: str = ""


class Question(Struct, frozen=True):
    """All of its text is outside text."""

    title: str
    options: tuple[Option, ...]
    body: str = ""
    diffs: tuple[FileDiff, ...] = ()
    preview: Callable[[str], Awaitable[str]] | None = None  # Markdown about an option, by its key
    unprompted: bool = False  # it may open while the user is typing
    exact: bool = False  # only a label's own words find it, as in any question with details
    default: str = ""  # the key that is taken where nobody can be asked


class Front(Protocol):
    async def approve(self, approval: Approval) -> Answer: ...

    async def choose(self, question: Question) -> str | None:
        """The key of the chosen option, or None if the user backs out."""

    async def enter(self, title: str, initial: str = "", secret: bool = False) -> str | None:
        """One line of text, or None if the user backs out."""

    async def perform(self, action: str) -> None:
        """One of the `app` actions, such as `browse` or `quit`."""

    async def copy(self, text: str) -> None: ...
