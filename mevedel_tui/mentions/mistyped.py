"""Finds the `@words` that were meant as paths and name nothing, and the files nearest to them.

Such a word stays prose for the model. Decorators, handles and package scopes raise no alarm.
"""

import mimetypes
import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice
from pathlib import Path

from ..values.draft import Draft
from ..values.text import nearest
from .grammar import is_path_like, scan, visible_name
from .literals import Stretches
from .sources import MentionSources
from .tokens import Token, likeliest

MAX_MISTYPED = 20  # in one draft: no more are looked for, nor is the nearest file for more
MAX_NAMES = 20_000  # looked through for the nearest file, those near the working folder first

_ALIKE = 0.75
_FROM_A_PLACE = ("./", "../", "~/", "/")
_UNSEARCHED = ("node_modules", "__pycache__", "venv", "target")
# Beside those that `mimetypes` knows.
_EXTENSIONS = """cc cpp cs go hpp ini ipynb java jsx kt lua md php rb rs rst scss sql svelte swift
    toml ts tsx vue yaml yml"""


class Mistyped:
    """Finds the words that look like mentions and attach nothing.

    Blocking. It lists each folder once, so use one for a single draft.
    """

    def __init__(self, sources: MentionSources) -> None:
        self._places = sources.places
        self._readable = sources.resolver.permissions.readable
        self._reasons_left = MAX_MISTYPED
        self._listings: dict[Path, list[str]] = {}

    def among(self, draft: Draft, mentions: Sequence[Token]) -> list[tuple[str, str]]:
        """Each mistyped word beside the live `mentions`, with its `reason`."""
        live = Stretches((token.start, token.end) for token in mentions)
        words = (likeliest(choices) for choices in scan(draft) if choices[0].kind == "path")
        meant = (word for word in words if word.start not in live and self._is_meant(word.name))
        names = {draft.text[w.start : w.end]: w.name for w in islice(meant, MAX_MISTYPED)}
        return [(word, self.reason(name)) for word, name in names.items()]

    def reason(self, name: str) -> str:
        """Why it attaches nothing, with the nearest file that may be read."""
        if "://" in name:
            return "That is an address, not a file."
        self._reasons_left -= 1
        path = self._reasons_left >= 0 and self._nearest(name)
        if path and self._readable(path):
            return f"The nearest file is {visible_name(self._places.shown(path))}."
        return "There is no such file or folder."

    def _nearest(self, name: str) -> Path | None:
        return self._corrected(name) or self._elsewhere(os.path.basename(name))

    def _is_meant(self, name: str) -> bool:
        if not is_path_like(name):
            return False
        if name.startswith(_FROM_A_PLACE) or "://" in name:
            return True
        extension = os.path.splitext(name)[1].lower()
        is_file = extension in mimetypes.types_map or extension[1:] in _EXTENSIONS.split()
        folder, nested, rest = name.partition("/")
        if not nested:  # `@app.route` is not app.py, but `@app.yp` is
            return is_file or sorted(name) in map(sorted, self._listed(self._places.cwd))
        if folder in self._listed(self._places.cwd):  # `@types/node` may still be a package
            return bool(extension or "/" in rest or "*" in rest or self._corrected(name))
        return bool(self._corrected(name) or (is_file and self._named(os.path.basename(name))))

    def _corrected(self, name: str) -> Path | None:
        """With each part that does not exist replaced by the one most like it."""
        path = self._places.absolute(name)
        found = Path(path.anchor)
        for part in path.parts[1:]:
            exists = os.path.lexists(found / part)
            if "*" in part or not (like := part if exists else _like(part, self._listed(found))):
                return None
            found /= like
        return found

    def _elsewhere(self, name: str) -> Path | None:
        return None if "*" in name else self._named(_like(name, list(self._files)))

    def _named(self, name: str) -> Path | None:
        return next(filter(self._readable, self._files.get(name, ())), None)

    def _listed(self, folder: Path) -> list[str]:
        if folder not in self._listings:
            self._listings[folder] = [entry.name for entry in islice(_entries(folder), MAX_NAMES)]
        return self._listings[folder]

    @cached_property
    def _files(self) -> dict[str, list[Path]]:
        files = defaultdict(list)
        for entry in islice(_breadth_first(self._places.cwd), MAX_NAMES):
            files[entry.name].append(Path(entry.path))
        return files


def _like(name: str, names: list[str]) -> str:
    """The same but for case or an ending, or else spelt much alike."""
    same = (each for each in names if name.lower() in (each.lower(), each.rpartition(".")[0]))
    return next(same, "") or nearest(name, names, _ALIKE)


def _breadth_first(top: Path) -> Iterator[os.DirEntry[str]]:
    folders = [top]
    for folder in folders:
        for entry in _entries(folder):
            searched = not entry.name.startswith(".") and entry.name not in _UNSEARCHED
            if searched and entry.is_dir(follow_symlinks=False):
                folders.append(Path(entry.path))
            yield entry


def _entries(folder: Path) -> Iterator[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            yield from entries
    except (OSError, ValueError):  # a name may hold a NUL
        return
