"""Paths packed for fuzzy search, in pieces small enough that no step holds the GIL for long."""

from array import array
from collections.abc import Iterator
from itertools import accumulate
from typing import TYPE_CHECKING

from ..values.text import composed

if TYPE_CHECKING:
    from frizbee import Matcher


class Shard:
    """Some thousands of paths, ready to search.

    One string and an array stand in for thousands of strings, at half their memory.
    """

    def __init__(self, joined: str) -> None:
        from frizbee import Haystacks

        # Equal scores come back in this order, so a cut keeps the shortest paths.
        ordered = sorted(joined.split("\0") if joined else (), key=len)
        self._text = "".join(ordered)
        self._offsets = array("I", accumulate(map(len, ordered), initial=0))
        searched = ordered if self._text.isascii() else list(map(composed, ordered))
        self._paths = Haystacks(searched)
        self._names = Haystacks(list(map(name_of, searched)))

    def __getitem__(self, index: int) -> str:
        return self._text[self._offsets[index] : self._offsets[index + 1]]

    def by_path(self, matcher: "Matcher") -> Iterator[tuple[int, int]]:
        """The score and index of each match, best first."""
        return ((match.score, match.index) for match in matcher.match_list(self._paths))

    def by_name(self, matcher: "Matcher") -> Iterator[tuple[int, int]]:
        return ((match.score, match.index) for match in matcher.match_list(self._names))


def name_of(path: str) -> str:
    """The last part, with a folder's slash."""
    return path[path.rfind("/", 0, -1) + 1 :]
