"""What every target comes to, whatever its family, so that reading and searching are written once.

A family locates a `Source` before permission. After permission the source opens to a `Node`.
"""

import asyncio
import io
from collections.abc import Awaitable, Callable, Collection, Iterable, Iterator
from pathlib import Path
from typing import IO, Self

from msgspec import Struct

from ..permissions.policy import Permissions
from ..values.access import Access, ResourceAccess
from .budget import Budget
from .operations import Child, Destination
from .visibility import Visibility


class Document(Struct, frozen=True):
    shown: str
    open: Callable[[], IO[bytes]]
    path: Path | None = None  # a file that holds exactly these bytes
    virtual: bool = False  # composed on demand, so a reader cannot have known its size
    parts: tuple[bytes, ...] = ()  # media that go with its text
    filter: Callable[[Iterator[str]], Iterator[str]] = iter  # its text passes this when it is read

    @property
    def file_name(self) -> str:
        """What says its format. A link's own name does not, so that all its readers agree."""
        return self.path.name if self.path else self.shown

    @classmethod
    def of_text(cls, shown: str, text: str, parts: tuple[bytes, ...] = ()) -> Self:
        visible = text.replace("\0", "␀")  # or one NUL would make all of it binary
        return cls(shown, lambda: io.BytesIO(visible.encode(errors="replace")), None, True, parts)


class PendingContent(Struct, frozen=True):
    """Stands in for content that does not exist yet. No range or page can hide it."""

    shown: str
    text: str
    summary: str


class Tree(Struct, frozen=True):
    """A folder on disk, for ripgrep to walk."""

    folder: Path
    document: Callable[[str], Document | None]  # by relative path; None if it is kept from sight
    honours_ignores: bool
    prefix: str = ""  # what a glob sees before its paths


VirtualDocuments = Callable[[Budget], Iterable[tuple[str, Document]]]


class VirtualTree(Struct, frozen=True):
    """Documents that ripgrep cannot find by itself, each with its path from the folder."""

    documents: VirtualDocuments


Wanted = Callable[[str], bool]


class Folder(Struct, frozen=True):
    """`children` is one level of it, and `parts` all that a search of it covers. They block."""

    shown: str
    children: Callable[[Wanted], Iterable[Child]]
    parts: tuple[Tree | VirtualTree, ...] = ()
    shallow: bool = False  # Read lists its children, and not every file below it
    withheld: Collection[str] = ()  # what it has left out so far. Never for the model to see

    @property
    def on_disk(self) -> bool:
        return any(isinstance(part, Tree) for part in self.parts)

    @classmethod
    def catalogue(
        cls,
        shown: str,
        children: Callable[[], Iterable[Child]],
        permissions: Permissions,
        documents: VirtualDocuments | None = None,
    ) -> Self:
        """A folder that is not on disk. Rules that name addresses bind what it holds."""
        visibility = Visibility(permissions, ResourceAccess(False, shown))

        def listed(wanted: Wanted) -> Iterable[Child]:
            chosen = (child for child in children() if wanted(child.name))
            return (child for child in chosen if visibility.shows_address(child.target))

        def searched(budget: Budget) -> Iterable[tuple[str, Document]]:
            found = documents(budget) if documents else ()
            return (each for each in found if visibility.shows_address(each[1].shown))

        return cls(shown, listed, (VirtualTree(searched),), shallow=True)


Node = Document | PendingContent | Folder


class Source(Struct, frozen=True):
    """A valid target, of which nothing has been read."""

    shown: str
    accesses: tuple[Access, ...]
    open: Callable[[], Awaitable[Node]]
    destination: Callable[[], Destination] | None = None
    open_blocking: Callable[[], Node] | None = None  # `open`, for work that is in a thread anyway

    @classmethod
    def resource(cls, shown: str, opener: Callable[[], Awaitable[Node]]) -> Self:
        """One with no file of the user's behind it."""
        return cls(shown, (ResourceAccess(False, shown),), opener)

    @classmethod
    def blocking(cls, shown: str, opener: Callable[[], Node]) -> Self:
        return cls.resource(shown, lambda: asyncio.to_thread(opener))
