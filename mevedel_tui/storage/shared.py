"""The stores that all the worktrees of a repository share."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import msgspec

from ..host.places import Places
from ..host.store import Store
from ..values.text import well_formed

T = TypeVar("T")


class SharedStore(Store[T]):
    """A store whose paths are saved as the main checkout's, and read as each worktree's own."""

    def __init__(
        self,
        places: Places,
        name: str,
        kind: type[T],
        empty: T,
        check: Callable[[T], object] | None = None,
        version: int = 1,
    ) -> None:
        super().__init__(places.shared / name, kind, empty, check, version)
        self._root, self._main = places.root, places.main

    def _read(self) -> bytes:
        stored = super()._read()
        return rehomed(stored, self._main, self._root) if self._main else stored

    def _write(self, document: bytes) -> None:
        super()._write(rehomed(document, self._root, self._main) if self._main else document)


def rehomed(document: bytes, old_root: Path | str, new_root: Path) -> bytes:
    """Point the stored paths at the new root, and leave every other byte as it is.

    Inside JSON's strings a quote is escaped, so no text that was said or read can match.
    """
    old, new = (msgspec.json.encode(well_formed(str(p)))[:-1] for p in (old_root, new_root))
    field = re.compile(rb'("(?:root|path|folder|source)": ?)%s(?=[/"])' % re.escape(old))
    return field.sub(lambda found: found[1] + new, document)
