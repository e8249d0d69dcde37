"""Paths packed for fuzzy search, in pieces small enough that no step holds the GIL for long."""

from array import array
from collections.abc import Iterator
from itertools import accumulate
from threading import Lock
from typing import TYPE_CHECKING

from ..values.text import composed

if TYPE_CHECKING:
    from frizbee import Haystacks, Matcher

_preparing = Lock()  # each key starts a search, and each busy thread makes the next key wait longer


class Shard:
    """Some thousands of paths, to search.

    One string and an array stand in for thousands of strings, at half their memory. The matcher's
    copies take as much again and more, so they are made only once they are wanted.
    """

    def __init__(self, joined: str) -> None:
        # Equal scores come back in this order, so a cut keeps the shortest paths.
        ordered = sorted(joined.split("\0") if joined else (), key=len)
        self._text = "\0".join(ordered)
        self._offsets = array("I", accumulate(map(len, ordered), initial=0))
        self._haystacks: tuple[Haystacks, Haystacks] | None = None

    def prepare(self) -> "tuple[Haystacks, Haystacks]":
        """The matcher's copies of the paths and of their names."""
        from frizbee import Haystacks

        with _preparing:
            if self._haystacks is None:
                paths = composed(self._text).split("\0") if self._text else []
                self._haystacks = Haystacks(paths), Haystacks(list(map(name_of, paths)))
        return self._haystacks

    def __getitem__(self, index: int) -> str:
        return self._text[self._offsets[index] + index : self._offsets[index + 1] + index]

    def by_path(self, matcher: "Matcher") -> Iterator[tuple[int, int]]:
        """The score and index of each match, best first."""
        return ((match.score, match.index) for match in matcher.match_list(self.prepare()[0]))

    def by_name(self, matcher: "Matcher") -> Iterator[tuple[int, int]]:
        return ((match.score, match.index) for match in matcher.match_list(self.prepare()[1]))


def name_of(path: str) -> str:
    """The last part, with a folder's slash."""
    return path[path.rfind("/", 0, -1) + 1 :]
