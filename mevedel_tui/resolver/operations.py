"""What can be asked of the resolver, and what it answers.

A `target` is a path or an address, as the user or the model spelt it.
"""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Generic, Literal, TypeVar

from msgspec import Struct

from ..values.entries import Shown
from ..values.messages import Upload
from ..values.model import MediaLimits

T = TypeVar("T")
Side = Literal["both", "before", "after"]
OutputMode = Literal["content", "files_with_matches", "count"]

MAX_WHOLE_BYTES = 512 * 1024


class Page(Struct, frozen=True):
    text: str
    summary: str
    uploads: tuple[Upload, ...] = ()
    shown: tuple[Shown, ...] = ()  # only when the page is a whole file, uncut


class Loaded(Struct, frozen=True):
    kind: Literal["text", "listing", "media"]
    shown: str
    text: str  # with `\n` endings; for media, a note
    numbered: str  # as Read numbers it, with no line cut short
    digest: str
    first: int = 1
    last: int = 0
    total_lines: int | None = None  # None when the end was not reached
    cut: str = ""  # a sentence on what was left out
    uploads: tuple[Upload, ...] = ()
    doubt: str = ""  # a phrase on why the text may be misread, such as a guessed encoding


class Child(Struct, frozen=True):
    name: str
    target: str  # whole, and with no trailing slash
    folder: bool = False
    note: str = ""


class Listing(Struct, frozen=True):
    entries: tuple[Child, ...]
    partial: bool = False
    withheld: tuple[str, ...] = ()  # the matches that are left out, to be named to the user only


class Hit(Struct, frozen=True):
    target: str
    line: int
    text: str
    matched: bool = True  # False for a line of context
    doubt: str = ""  # why its file may be misread


Found = Callable[[list[Hit]], None]  # where a `Find` streams to, on the event loop


class Destination(Struct, frozen=True):
    """Where a write goes. Its callables block."""

    path: Path  # the backing file, with symlinks followed
    named: Path  # the same, but a symlink that is named stays itself: what Delete and Move remove
    shown: str
    logged: str  # for `FileChange.path`: the absolute path, or the address
    recheck: Callable[[], None]  # raises if the root or a link has moved
    make_parents: Callable[[], None]


class Query(Struct, Generic[T], frozen=True, tag=True):
    """A request whose answer is a `T`."""


class Read(Query[Page], frozen=True):
    target: str
    offset: int | None = None
    limit: int | None = None
    char_offset: int = 0
    pages: str = ""
    media: MediaLimits | None = None
    seen: Mapping[str, str] = {}  # a whole file that is among these digests is not sent again


class Glob(Query[Page], frozen=True):
    pattern: str
    target: str = ""
    head_limit: int | None = None
    offset: int = 0


class Matches(Query[Listing], frozen=True):
    """The files that a Glob finds, as values."""

    pattern: str
    target: str
    limit: int


class Grep(Query[Page], frozen=True):
    pattern: str
    target: str = ""
    glob: str = ""
    output_mode: OutputMode = "content"
    context: int = 0
    ignore_case: bool = False
    multiline: bool = False
    head_limit: int | None = None
    offset: int = 0
    by_file: bool = False  # name each file once, and not on every line as a script wants
    side: Side = "both"  # of a match, where its context is


class Find(Query[str], frozen=True):
    """Grep for a browser: the hits of each document are streamed as they come, unsorted.

    The answer is empty, or says why the hits are not all there are. Cancel it to stop the search.
    """

    pattern: str
    target: str
    ignore_case: bool = False
    literal: bool = False
    limit: int = 1000


class Load(Query[Loaded], frozen=True):
    """Unpaged content, cut only at `max_bytes`. A folder gives its listing."""

    target: str
    first: int | None = None
    last: int | None = None
    max_bytes: int = MAX_WHOLE_BYTES
    media: MediaLimits | None = None


class Children(Query[Listing], frozen=True):
    """One level of a folder, with no side effect. On disk, folders come first."""

    target: str
    limit: int = 1000
    letters: str = ""  # only names that hold these in order, in any case. `limit` cuts after that
    unbroken: bool = False  # and with nothing between them


class Write(Query[Destination], frozen=True):
    target: str
