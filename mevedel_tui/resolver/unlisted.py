"""What ripgrep's walk passes over and a search still covers. Blocking.

Ripgrep skips a file that git tracks if an ignore pattern matches it. And it follows either no
link or all of them, even those that leave the workspace. So both kinds are named to it.
"""

import os
import re
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache, partial
from itertools import islice
from pathlib import Path

from msgspec import Struct

from ..host.file_status import Stamp, stamp_at
from ..host.git import GitError, index_stamp, run_git, split_names
from ..host.git_folders import git_folder
from .budget import Budget
from .ripgrep import VERSION_CONTROL

MAX_LINKS = 10_000

_RENEW_SECONDS = 60  # for what is not watched: the user's ignore file, a submodule's index
_LINK = re.compile(rb"\x00120000 [^\t]*\t([^\0]*)")
_SUBMODULE = re.compile(rb"\x00160000 [^\t]*\t([^\0]*)")
_IGNORE_FILE = re.compile(rb"/\.gitignore\0")


class Symlink(Struct, frozen=True):
    name: str  # from the searched folder
    inside: bool  # whether it stays in the workspace


class _Index(Struct, frozen=True):
    links: list[str] = []
    ignore_files: list[str] = []
    repositories: list[str] = []  # the prefix of each: "" for the root's, then its submodules'


def tracked_though_ignored(root: Path, folder: Path) -> list[str]:
    """Such files below `folder`, by their paths from it."""
    if not (index := _index_stamp(root)):
        return []
    rules = [root / ".gitignore", git_folder(root) / "info/exclude"]
    rules += (root / name for name in _index(root, index).ignore_files)
    stamp = (index, *map(stamp_at, rules))
    return _below(_tracked_though_ignored(root, stamp), root, folder)


def links(root: Path, folder: Path, budget: Budget) -> list[Symlink]:
    """The links below `folder` and below its linked folders, but none that is ignored or loops."""
    found = list(islice(_Survey(root, budget).through(folder, "", ()), MAX_LINKS + 1))
    if len(found) > MAX_LINKS:
        budget.miss(f"only {MAX_LINKS:,} links were followed")
    return found[:MAX_LINKS]


class _Survey:
    def __init__(self, root: Path, budget: Budget) -> None:
        self._root = root
        self._budget = budget
        self._surveyed: dict[Path, list[str]] = {}

    def through(self, folder: Path, prefix: str, way: tuple[Path, ...]) -> Iterator[Symlink]:
        """`way` is the links that led to `folder`."""
        for name in self._links(folder):
            link = folder / name
            real = Path(os.path.realpath(link))
            if self._budget.spent() or not os.path.exists(real):
                continue
            if not real.is_relative_to(self._root):
                yield Symlink(prefix + name, inside=False)
            elif not self._is_dead_end(real, (*way, link)):
                yield Symlink(prefix + name, inside=True)
                if real.is_dir():
                    yield from self.through(real, f"{prefix}{name}/", (*way, link))

    def _is_dead_end(self, real: Path, way: tuple[Path, ...]) -> bool:
        loops = any(link.is_relative_to(real) for link in way)
        return loops or any(part in VERSION_CONTROL for part in real.relative_to(self._root).parts)

    def _links(self, folder: Path) -> list[str]:
        for surveyed, names in self._surveyed.items():
            if folder.is_relative_to(surveyed):
                return _below(names, surveyed, folder)
        self._surveyed[folder] = sorted(self._found(folder))
        return self._surveyed[folder]

    def _found(self, folder: Path) -> Iterator[str]:
        root, here = self._root, f":(literal){os.path.relpath(folder, self._root)}"
        links = set[str]()

        def keep_links(names: Sequence[str]) -> None:
            below = _below(names, root, folder)
            links.update(name for name in below if os.path.islink(f"{folder}/{name}"))

        with suppress(GitError):
            if (root / ".git").exists():
                new = ["ls-files", "-z", "-o", "--exclude-standard", "--", here]
                run_git(root, new, pieces=lambda piece: keep_links(split_names(piece)))
                keep_links(_index(root, _index_stamp(root)).links)
                return iter(links)
        return self._scanned(folder)

    def _scanned(self, folder: Path) -> Iterator[str]:
        pending = [""]
        while pending and not self._budget.spent():
            prefix = pending.pop()
            with suppress(OSError), os.scandir(f"{folder}/{prefix}") as entries:
                for entry in entries:
                    if entry.is_symlink():
                        yield prefix + entry.name
                    elif entry.is_dir() and _is_entered(entry):
                        pending.append(f"{prefix}{entry.name}/")


def _is_entered(folder: os.DirEntry[str]) -> bool:
    """Whether the search for links goes into a folder.

    Not a repository, since only git knows what it ignores.
    """
    return folder.name not in VERSION_CONTROL and not os.path.exists(f"{folder.path}/.git")


def _below(names: Sequence[str], top: Path, folder: Path) -> list[str]:
    prefix = os.path.join(folder, "").removeprefix(os.path.join(top, ""))
    return [name.removeprefix(prefix) for name in names if name.startswith(prefix)]


def _index_stamp(root: Path) -> Stamp:
    stamp = index_stamp(root)
    return stamp and (*stamp, int(time.monotonic() // _RENEW_SECONDS))


@lru_cache(maxsize=4)
def _index(root: Path, stamp: object) -> _Index:
    """Patterns pick from git's listings, which are too long to split for so little."""
    index = _Index(repositories=[""])

    def pick(prefix: str, piece: bytes) -> None:
        listing = b"\0" + piece
        ends = (match.end() - 1 for match in _IGNORE_FILE.finditer(listing))
        ignore_files = (listing[listing.rfind(b"\t", 0, end) + 1 : end] for end in ends)
        index.ignore_files.extend(prefix + os.fsdecode(name) for name in ignore_files)
        index.links.extend(prefix + os.fsdecode(name) for name in _LINK.findall(listing))
        nested = (prefix + os.fsdecode(name) for name in _SUBMODULE.findall(listing))
        index.repositories.extend(f"{name}/" for name in nested if _is_checked_out(root / name))

    for prefix in index.repositories:
        _list(root, prefix, ["--stage"], partial(pick, prefix))
    return index


@lru_cache(maxsize=4)
def _tracked_though_ignored(root: Path, stamp: object) -> list[str]:
    names = set[str]()

    def keep(prefix: str, piece: bytes) -> None:
        names.update(prefix + name for name in split_names(piece))

    for prefix in _index(root, _index_stamp(root)).repositories:
        _list(root, prefix, ["--cached", "--ignored", "--exclude-standard"], partial(keep, prefix))
    return sorted(names)


def _is_checked_out(submodule: Path) -> bool:
    return os.path.realpath(submodule) == str(submodule) and os.path.exists(submodule / ".git")


def _list(root: Path, prefix: str, options: list[str], take: Callable[[bytes], None]) -> None:
    """A submodule is asked about from `root`, so that git is taken from no part of it."""
    env = {"GIT_DIR": f"{root}/{prefix}.git", "GIT_WORK_TREE": f"{root}/{prefix}"}
    with suppress(GitError):
        if os.path.exists(env["GIT_DIR"]):
            run_git(root, ["ls-files", "-z", *options], env=env if prefix else None, pieces=take)
