"""Finds the documents below a folder, leaving out whatever is kept from sight.

Ripgrep walks in parallel, while git is asked what that walk will pass over. Naming and permission
are applied lazily, to the sorted paths, so a page costs the same in any size of tree.
"""

import heapq
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, groupby, islice
from pathlib import Path

from ..host.places import under_dotfiles
from . import ripgrep, unlisted
from .budget import Budget
from .globs import GlobPattern
from .line_search import Pattern
from .nodes import Document, Folder, Tree, VirtualTree

_WALK = ("--hidden", *(f"--glob=!{name}" for name in ripgrep.VERSION_CONTROL))
_WALK_SHARE = 0.9  # of the budget; the rest is for showing what was found
_GLANCE_SHARE = 0.01  # of a budget, for explaining an empty result
_NAMED_AT_ONCE = 500  # paths in one command line


class WorkspaceTree(Tree, frozen=True, kw_only=True):
    """A folder of the workspace, where links are followed and git has a say."""

    root: Path
    lists: Callable[[str], bool]  # whether a name may be shown, wherever it leads


class Walk:
    """One search of a folder. Given a pattern, files on disk that cannot match are left out.

    A file that matches it is found once, under its own name if that is among those searched.
    """

    def __init__(
        self, folder: Folder, glob: GlobPattern, budget: Budget, pattern: Pattern | None = None
    ) -> None:
        self.unfollowed: list[str] = []  # links that lead out of the workspace
        self._folder = folder
        self._glob = glob
        self._budget = budget
        self._pattern = pattern
        self._found: set[Path | None] = set()

    def documents(self, through_links: bool = True) -> Iterator[Document]:
        """The documents to search.

        In a stable order: by path, and then those that are reached through links.
        """
        mode = ["--files-with-matches", *self._pattern.generous] if self._pattern else ["--files"]
        for part in self._folder.parts:
            if isinstance(part, VirtualTree):
                yield from self._virtual(part)
                continue
            for stage in islice(self._stages(part, mode, b"\0"), None if through_links else 1):
                merged = heapq.merge(*map(sorted, stage))
                yield from self._named(part, (path for path, _ in groupby(merged)))

    def arrivals(self) -> Iterator[Iterable[Document]]:
        """The same documents, in groups as they are found."""
        assert self._pattern
        # Only a line ending makes ripgrep flush, and it prints one after a count.
        mode = ["--count", "--max-count=1", "--line-buffered", *self._pattern.generous]
        for part in self._folder.parts:
            if isinstance(part, VirtualTree):
                yield self._virtual(part)
                continue
            for paths in chain.from_iterable(self._stages(part, mode, b"\x001\r\n")):
                yield self._named(part, paths)

    def matched_a_name(self) -> bool:
        """After a search that found nothing: whether the glob chose any file to look into."""
        names = Walk(self._folder, self._glob, self._budget)
        return bool(self._pattern and next(names.documents(), None))

    def first_ignored(self) -> tuple[Document | None, bool]:
        """A match of the glob among ignored files too, and whether there was time to see all."""
        glance = Budget()
        for tree in (part for part in self._folder.parts if isinstance(part, Tree)):
            runs = self._run(tree, ["--files", "--no-ignore"], b"\0", ["./"], glance, _GLANCE_SHARE)
            if document := next(self._named(tree, chain.from_iterable(runs)), None):
                return document, True
        return None, not glance.gaps

    def _stages(
        self, tree: Tree, mode: Sequence[str], ending: bytes
    ) -> Iterator[Iterator[list[str]]]:
        """The files under their own names, and then those behind links, each in runs."""
        own = self._run(tree, mode, ending, ["./"], self._budget)
        if not isinstance(tree, WorkspaceTree):
            yield own
            return
        helpers = ThreadPoolExecutor()
        tracked = helpers.submit(unlisted.tracked_though_ignored, tree.root, tree.folder)
        links = helpers.submit(unlisted.links, tree.root, tree.folder, self._budget)
        helpers.shutdown(wait=False)

        def with_tracked() -> Iterator[list[str]]:
            yield from own
            names = filter(self._glob.matches, tracked.result())
            yield from self._given(tree, mode, ending, [n for n in names if _is_file(tree, n)])

        yield with_tracked()
        yield self._given(tree, mode, ending, self._followed(tree, links.result()))

    def _followed(self, tree: WorkspaceTree, links: Sequence[unlisted.Symlink]) -> list[str]:
        def is_wanted(name: str) -> bool:
            if os.path.isdir(tree.folder / name):
                return self._glob.may_hold(name)
            return self._glob.matches(name) and os.path.isfile(tree.folder / name)

        wanted = [link for link in links if is_wanted(link.name)]
        self.unfollowed += (
            link.name for link in wanted if not link.inside and tree.lists(link.name)
        )
        return [link.name for link in wanted if link.inside]

    def _given(
        self, tree: Tree, mode: Sequence[str], ending: bytes, names: Sequence[str]
    ) -> Iterator[list[str]]:
        """Ripgrep searches a path that it is given, even one that is ignored or a link."""
        for start in range(0, len(names), _NAMED_AT_ONCE):
            paths = [f"./{name}" for name in names[start : start + _NAMED_AT_ONCE]]
            yield from self._run(tree, mode, ending, paths, self._budget)

    def _run(
        self,
        tree: Tree,
        mode: Sequence[str],
        ending: bytes,
        paths: Sequence[str],
        budget: Budget,
        share: float = _WALK_SHARE,
    ) -> Iterator[list[str]]:
        options = [*_WALK, *_ignores(tree), *self._glob.narrowing(), "--with-filename", *mode]
        unfinished = b""
        for chunk in ripgrep.output([*options, *paths], tree.folder, budget, share):
            whole, _, unfinished = (unfinished + chunk).rpartition(ending)
            if whole:
                yield os.fsdecode(whole[2:]).split(f"{ending.decode()}./")

    def _named(self, tree: Tree, paths: Iterable[str]) -> Iterator[Document]:
        for relative in paths:
            if self._budget.spent():
                return
            if not self._glob.matches(tree.prefix + relative):
                continue
            if (document := tree.document(relative)) and document.path not in self._found:
                if self._pattern:
                    self._found.add(document.path)
                yield document

    def _virtual(self, tree: VirtualTree) -> Iterator[Document]:
        documents = tree.documents(self._budget)
        return (document for relative, document in documents if self._glob.matches(relative))


def _ignores(tree: Tree) -> list[str]:
    if not tree.honours_ignores:
        return ["--no-ignore"]
    return ["--no-ignore-parent"] if under_dotfiles(tree.folder) else []  # it ignores everything


def _is_file(tree: Tree, name: str) -> bool:
    path = f"{tree.folder}/{name}"
    return os.path.isfile(path) and not os.path.islink(path)
