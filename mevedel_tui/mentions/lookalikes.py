"""Finds the file that a name means when the two differ only in ways that the eye cannot see."""

import os
from collections import defaultdict
from pathlib import Path

from ..values.text import composed

_ALIKE = str.maketrans(
    {
        **dict.fromkeys("\u00a0\u2007\u2009\u202f\u3000", " "),
        **dict.fromkeys("‘’ʼ", "'"),
        **dict.fromkeys("“”", '"'),
        **dict.fromkeys("\u2010\u2011", "-"),
        **dict.fromkeys("\u200e\u200f\ufe0f", ""),
    }
)


class Lookalikes:
    """Finds a file whose name only looks like the one given.

    Blocking. It lists each folder once, so use one for a single draft or drop.
    """

    def __init__(self) -> None:
        self._folders: dict[Path, dict[str, list[str]]] = {}

    def find(self, path: Path) -> Path | None:
        """`path` if it exists, else its only look-alike."""
        if os.path.lexists(path):
            return path
        found = Path(path.anchor)
        for part in path.parts[1:]:
            names = [part] if os.path.lexists(found / part) else self._like(found, part)
            if len(names) != 1:
                return None
            found /= names[0]
        return found

    def _like(self, folder: Path, name: str) -> list[str]:
        if name.isascii() and not any(mark in name for mark in " '\"-"):
            return []
        if folder not in self._folders:
            self._folders[folder] = _by_appearance(folder)
        return self._folders[folder].get(_appearance(name), [])


def _by_appearance(folder: Path) -> dict[str, list[str]]:
    try:
        names = os.listdir(folder)
    except OSError:
        return {}
    groups = defaultdict(list)
    for name in names:
        groups[_appearance(name)].append(name)
    return groups


def _appearance(name: str) -> str:
    return name if name.isascii() else composed(name.translate(_ALIKE))
