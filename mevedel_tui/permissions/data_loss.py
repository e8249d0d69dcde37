"""What a command plainly destroys that nothing could bring back. Blocking.

That is what no checkpoint holds, less what a build or an install makes again. Asking about
`rm -rf node_modules` would stop most unattended runs, and save nobody's work.
"""

import os
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from itertools import pairwise
from pathlib import Path

from ..host.git import ask_git, split_names
from ..host.places import Places
from ..storage.checkpoints.coverage import unheld
from .git_arguments import split_options
from .made_files import MadeFiles, files_at
from .programs import has_option, operands, usage
from .protected import is_within

_REBUILT = frozenset(
    """node_modules bower_components __pycache__ .venv venv .tox .nox .eggs .mypy_cache .ruff_cache
    .pytest_cache .hypothesis htmlcov coverage .nyc_output build _build .build dist target obj
    .next .nuxt .svelte-kit .turbo .parcel-cache .vite .cache .gradle .dart_tool Pods DerivedData
    zig-out .zig-cache _site""".split()
)
_REBUILT_NAMES = ("*.egg-info", "cmake-build-*")
_REBUILT_MARKS = ("pyvenv.cfg", "CACHEDIR.TAG", "CMakeCache.txt")


class Losses:
    """Finds the first thing that a command would lose for good. Each answer is its name."""

    def __init__(self, places: Places, made: MadeFiles) -> None:
        self._places, self._made = places, made
        self._root = str(places.root)

    def by_command(self, words: Sequence[str], folder: str) -> str:
        program, arguments = os.path.basename(words[0]), words[1:]
        if program == "git":
            return self._by_git(arguments, folder)
        if program == "find":
            return self._by_find(arguments, folder)
        named = operands(arguments)
        if program == "rm" and has_option(arguments, "-r -R --recursive"):
            return self._first(named, folder)
        if program == "rsync" and any(word.startswith("--del") for word in arguments):
            return self._first(named[-1:], folder)
        if program in ("rm", "unlink", "shred", "truncate"):
            return self.of_files(named, folder)
        return self.of_files(named[-1:], folder) if program in ("cp", "mv") else ""

    def of_files(self, names: Sequence[str], folder: str) -> str:
        """By removing or overwriting these, where they are files."""
        files = [name for name in names if os.path.isfile(os.path.join(folder, name))]
        return self._first(files, folder)

    def _by_git(self, arguments: Sequence[str], start: str) -> str:
        options, command = split_options(arguments)
        name, *rest = command or [""]
        folder = os.path.join(start, *(to for option, to in pairwise(options) if option == "-C"))
        if name == "stash" and has_option(rest, "-a --all"):
            return self._first(["."], folder)
        if name != "clean" or has_option(rest, "-n --dry-run"):
            return ""
        paths = [word for word in operands(rest) if os.path.lexists(os.path.join(folder, word))]
        if has_option(rest, "-x -X"):  # with no path, nobody has looked at what will go
            return self._first(paths or ["."], folder) or ("" if paths else "all ignored files")
        here = (each for each in self._places.folders if is_within(folder, str(each)))
        top = next(here, self._places.root)
        listing = ["ls-files", "-z", "--others", "--exclude-standard", "--"]
        scope = [os.path.join(folder, path) for path in paths or ["."]]
        untracked = split_names(ask_git(top, [*listing, *scope]))
        forced = sum(word.count("f") for word in rest if word.startswith("-")) > 1
        return self._first([each for each in untracked if forced or each[-1] != "/"], str(top))

    def _by_find(self, arguments: Sequence[str], folder: str) -> str:
        """What `find -delete` would lose. Of its tests, only names are applied."""
        if not {"-delete", "rm"} & {*arguments} or "-empty" in arguments:
            return ""
        patterns = [name.lower() for test, name in pairwise(arguments) if test.endswith("name")]
        starts = usage("find", arguments).reads or ["."]
        if not patterns or {"!", "-not", "-prune"} & {*arguments}:
            return self._first(starts, folder)
        for top in self._lost(starts, folder):
            for path in files_at(top):
                parts = os.path.relpath(path, self._root).lower().split("/")
                matches = any(fnmatchcase(part, each) for part in parts for each in patterns)
                if matches and not self._is_rebuilt(path):
                    return self._shown(path)
        return ""

    def _first(self, names: Sequence[str], folder: str) -> str:
        return next(map(self._shown, self._lost(names, folder)), "")

    def _lost(self, names: Sequence[str], folder: str) -> Iterator[str]:
        """What would be lost of these. `.git` and outside paths have guards of their own."""
        paths = [_entry(os.path.join(folder, name)) for name in names if "\0" not in name]
        for top in self._places.folders:
            inside = [path for path in paths if is_within(path, str(top))]
            for path in unheld(self._places, top, inside) if inside else ():
                spared = path == f"{top}/.git" or self._is_rebuilt(path)
                if not spared and any(files_at(path)) and not self._made.holds(path):
                    yield path

    def _is_rebuilt(self, path: str) -> bool:
        while Path(path) not in self._places.folders:
            name = os.path.basename(path)
            named = name in _REBUILT or any(fnmatchcase(name, each) for each in _REBUILT_NAMES)
            if named or any(os.path.exists(f"{path}/{mark}") for mark in _REBUILT_MARKS):
                return True
            path = os.path.dirname(path)
        return False

    def _shown(self, path: str) -> str:
        return self._places.shown(self._places.absolute(path))


def _entry(path: str) -> str:
    """The real path of what would be removed: a link itself, unless a slash follows it."""
    folder, name = os.path.split(path)
    return os.path.normpath(os.path.join(os.path.realpath(folder), name))
