"""A long, sorted listing of paths, such as all that git tracks, in compressed pieces.

As a set, 500,000 paths would take 70 MB, and building it would keep the GIL from the keys.
"""

import os
import zlib
from bisect import bisect_left
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice


class SortedNames:
    def __init__(self) -> None:
        self._pieces: list[bytes] = []
        self._last_names: list[bytes] = []  # of each piece

    def add(self, listing: bytes) -> None:
        """Take the next names in the order of their bytes, each with a NUL after it."""
        self._pieces.append(zlib.compress(names := listing[:-1], 1))
        self._last_names.append(names.rpartition(b"\0")[2])

    def __contains__(self, name: str) -> bool:
        try:
            return next(self.starting_with(name), None) == name
        except UnicodeEncodeError:  # no file can have this name
            return False

    def __iter__(self) -> Iterator[str]:
        for piece in self._pieces:
            yield from os.fsdecode(zlib.decompress(piece)).split("\0")

    def starting_with(self, prefix: str) -> Iterator[str]:
        wanted = os.fsencode(prefix)
        for names in map(_unpacked, self._pieces[bisect_left(self._last_names, wanted) :]):
            for name in islice(names, bisect_left(names, wanted), None):
                if not name.startswith(wanted):
                    return
                yield os.fsdecode(name)


@lru_cache(maxsize=8)
def _unpacked(piece: bytes) -> list[bytes]:
    return zlib.decompress(piece).split(b"\0")
