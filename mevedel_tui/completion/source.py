"""What a completion source is: from a draft and a cursor to a span and what may replace it."""

from typing import Protocol

from msgspec import Struct

from ..values.draft import Draft

MAX_CANDIDATES = 40


class Candidate(Struct, frozen=True):
    label: str  # one printable line, as `note` is
    note: str
    matched: tuple[int, ...]  # the characters of `label` that the user typed
    insert: Draft  # with no space after it
    final: bool = True  # False for a folder or a prefix, after which the menu goes on


class Completion(Struct, frozen=True):
    start: int
    end: int
    candidates: tuple[Candidate, ...]
    exact: bool = False  # the token already names its target, so Enter sends
    note: str = ""  # about the list as a whole, such as that the index is partial
    pending: bool = False  # a search for its rows has yet to end


class TypedToken(Struct, frozen=True):
    """The token that the cursor is in."""

    start: int
    end: int
    prefix: str  # `@`, `@file:`, `$`, `/` and so on; empty for an address
    query: str  # from the prefix to the cursor, without braces
    names: tuple[str, ...] = ()  # what it could name as it stands, were the rest of it prose
    bound: bool = False


class CompletionSource(Protocol):
    async def __call__(self, typed: TypedToken) -> Completion | None:
        """The menu for a token.

        Has no effect but on its own caches, and may be cancelled by the next key.
        """
