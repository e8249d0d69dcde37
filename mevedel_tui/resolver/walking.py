"""Finds the documents below a folder, leaving out whatever is kept from sight.

Ripgrep walks in parallel. Naming and permission are applied lazily, to the sorted paths, so a
page costs the same in any size of tree.
"""

import heapq
import os
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from ..workspace.places import under_dotfiles
from . import ripgrep
from .budget import Budget
from .globs import GlobPattern
from .nodes import Document, Folder, Shelf, Tree
from .patterns import Pattern

_WALK = ("--hidden", *(f"--glob=!{name}" for name in ripgrep.VERSION_CONTROL))
_WALK_SHARE = 0.9  # of the budget; the rest is for showing what was found


def documents(
    folder: Folder, glob: GlobPattern, budget: Budget, pattern: Pattern | None = None
) -> Iterator[Document]:
    """In a stable order. Given a pattern, files on disk that cannot match are left out."""
    mode = ["--files-with-matches", *pattern.generous] if pattern else ["--files"]
    for part in folder.parts:
        if isinstance(part, Shelf):
            yield from _shelved(part, glob, budget)
        else:
            runs = [sorted(paths) for paths in _walk(part, glob, budget, mode, b"\0")]
            yield from _named(part, heapq.merge(*runs), glob, budget)


def arrivals(folder: Folder, budget: Budget, pattern: Pattern) -> Iterator[Iterable[Document]]:
    """The same documents, in groups as they are found."""
    # Only a line ending makes ripgrep flush, and it prints one after a count.
    glob, mode = GlobPattern(), ["--count", "--max-count=1", "--line-buffered", *pattern.generous]
    for part in folder.parts:
        if isinstance(part, Shelf):
            yield _shelved(part, glob, budget)
        else:
            for paths in _walk(part, glob, budget, mode, b"\x001\r\n"):
                yield _named(part, paths, glob, budget)


def _walk(
    tree: Tree, glob: GlobPattern, budget: Budget, mode: Sequence[str], ending: bytes
) -> Iterator[list[str]]:
    ignores: Sequence[str] = () if tree.honours_ignores else ("--no-ignore",)
    if tree.honours_ignores and under_dotfiles(tree.folder):
        ignores = ("--no-ignore-parent",)  # such a repository ignores everything
    arguments = list(chain(_WALK, ignores, glob.narrowing(), mode, ["./"]))
    unfinished = b""
    for chunk in ripgrep.output(arguments, tree.folder, budget, _WALK_SHARE):
        whole, _, unfinished = (unfinished + chunk).rpartition(ending)
        if whole:
            yield os.fsdecode(whole[2:]).split(f"{ending.decode()}./")


def _named(
    tree: Tree, paths: Iterable[str], glob: GlobPattern, budget: Budget
) -> Iterator[Document]:
    for relative in paths:
        if budget.spent():
            return
        if glob.matches(tree.prefix + relative) and (document := tree.document(relative)):
            yield document


def _shelved(shelf: Shelf, glob: GlobPattern, budget: Budget) -> Iterator[Document]:
    return (document for relative, document in shelf.documents(budget) if glob.matches(relative))
