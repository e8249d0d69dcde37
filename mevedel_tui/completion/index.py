"""Fuzzy search over the workspace's files, in a copy of the listing that the target streams.

Nothing runs while the user is idle. A search is what sets off a check for new files, and it waits
for that check only where this is quick, or where it has found nothing good without it. The matching
is done here, and the target is asked only which of the best are still there and may be read.
"""

import asyncio
import heapq
import os
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial
from itertools import count, islice, takewhile
from operator import itemgetter
from pathlib import Path
from weakref import ref

from msgspec import Struct

from ..host.allocator import release_free_memory
from ..host.places import Places
from ..resolver.budget import Budget, within_budget
from ..target.base import Call
from ..target.file_listing import KeepReadable, ListChangedFiles, ListExtraFiles, ListFiles
from ..target.scanning import PathBatch
from ..values.errors import MevedelError
from ..values.text import composed, well_formed
from .matching import scores
from .ranking import Favours, Reasons, ranked
from .shards import Shard

MAX_QUERY_CHARS = 256
MAX_WAIT_SECONDS = 2  # for a listing, when nothing good is found without it
MAX_REMEMBERED = 200

_SMALL_FILES = 5_000  # below this, a search can afford to check for new files first
_CHECK_SECONDS = 1
_GIT_WAIT_SECONDS = 0.05
_WIDENINGS = (2, 16, 128)  # of the limit: more are ranked when permissions remove the best


class FileMatch(Struct, frozen=True):
    path: str  # absolute
    shown: str  # from the working folder; a folder's ends in a slash
    note: str  # why it ranks high


class FileMatches(Struct, frozen=True):
    matches: tuple[FileMatch, ...]
    note: str = ""  # why there may be more


class _Listing:
    """The workspace's paths. It can be searched as it grows."""

    def __init__(self) -> None:
        self.shards: list[Shard] = []
        self.files = 0
        self.note: str | None = None  # why it is partial; None until it has ended
        self._packing = asyncio.Lock()  # more threads would only starve the event loop

    async def add(self, batch: PathBatch, is_in_use: bool) -> None:
        async with self._packing:
            shard = await asyncio.to_thread(Shard, batch.joined)
            if is_in_use:
                await asyncio.to_thread(shard.prepare)
        self.shards.append(shard)
        self.files += batch.files

    async def take_over(self) -> None:
        """Get ready to be searched, now that the listing before it has given up its memory."""
        if self.files >= _SMALL_FILES:
            await asyncio.to_thread(release_free_memory)
        for shard in self.shards:
            await asyncio.to_thread(shard.prepare)


class FileIndex:
    def __init__(self, call: Call, places: Places) -> None:
        self._call = call
        self._places = places
        self._root = os.path.join(places.root, "")
        self._here = os.path.join(places.cwd, "").removeprefix(self._root)
        self._listing = _Listing()
        self._used: dict[str, int] = {}
        self._uses = count(1)
        self._changed: frozenset[str] = frozenset()
        self._extras: list[Shard] = []  # links, and ignored files that git tracks
        self._refused: frozenset[str] = frozenset()  # found to be gone or withheld
        self._checked_at = 0.0
        self._lister: asyncio.Task[None] | None = None
        self._git: asyncio.Task[None] | None = None
        self._status: asyncio.Task[None] | None = None

    def start(self) -> None:
        self._refresh()

    def stop(self) -> None:
        for task in filter(None, (self._lister, self._git, self._status)):
            task.cancel()

    def used(self, path: str) -> None:
        if path.startswith(self._root):
            # A new dict, since a search may be reading the old one.
            used = {**self._used, path.removeprefix(self._root): next(self._uses)}
            self._used = dict(heapq.nlargest(MAX_REMEMBERED, used.items(), key=itemgetter(1)))

    async def search(self, query: str, limit: int, also: Sequence[str] = ()) -> FileMatches:
        """The best readable files and folders. `also` are ranked with them, indexed or not.

        An empty query finds those that were used or changed.
        """
        query = composed(well_formed(query[:MAX_QUERY_CHARS]))
        if is_small := self._is_small():
            await _wait(self._refresh(), MAX_WAIT_SECONDS)
            await _wait(self._git, _GIT_WAIT_SECONDS)
        note = self._note()  # first: a listing that ends during the search was still partial for it
        searched = [*map(ref, self._shards())]  # weakly, or two listings would be held at once
        best = await self._best(query, limit, also)
        if query and not any(why.is_plain_match for _, why in best):
            await _wait(self._refresh(forced=is_small), MAX_WAIT_SECONDS)
            note = self._note()
            if [*map(ref, self._shards())] != searched:
                best = await self._best(query, limit, also)
        elif time.monotonic() - self._checked_at > _CHECK_SECONDS:
            self._refresh()
        return FileMatches(tuple(self._match(*each) for each in best), note)

    async def glance(self, query: str, limit: int, also: Sequence[str] = ()) -> FileMatches:
        """Like `search`, from the listing as it is, and without asking the target anything."""
        query = composed(well_formed(query[:MAX_QUERY_CHARS]))
        reasons, _ = await within_budget(partial(self._ranked, query, limit * _WIDENINGS[0], also))
        best = islice((each for each in reasons.items() if each[0] not in self._refused), limit)
        return FileMatches(tuple(self._match(*each) for each in best), self._note())

    async def changed(self) -> frozenset[str]:
        """The changed files, from the root. If git is slow, they are those of its last answer."""
        if not self._status or self._status.done():
            self._status = asyncio.create_task(self._ask_for_changed())
            await _wait(self._status, _GIT_WAIT_SECONDS)
        return self._changed

    async def settle(self) -> None:
        """Wait until the listing and git's answers are in."""
        await _wait(self._lister)
        await _wait(self._git)

    def _is_small(self) -> bool:
        listing = self._listing
        return not self._lister or (listing.note == "" and listing.files < _SMALL_FILES)

    def _shards(self) -> list[Shard]:
        return [*self._listing.shards, *self._extras]

    async def _best(self, query: str, limit: int, also: Sequence[str]) -> list[tuple[str, Reasons]]:
        for widening in _WIDENINGS:
            rank = partial(self._ranked, query, limit * widening, also)
            reasons, is_all = await within_budget(rank)
            best = await self._call(KeepReadable(list(reasons), limit))
            asked = takewhile(lambda path: len(best) < limit or path != best[-1], reasons)  # noqa: B023
            self._refused = self._refused.union(asked).difference(best)
            if len(best) == limit or is_all:
                break
        return [(path, reasons[path]) for path in best]

    def _ranked(
        self, query: str, wanted: int, also: Sequence[str], budget: Budget
    ) -> tuple[dict[str, Reasons], bool]:
        """The leading matches in order, and whether the index holds no others. Blocking."""
        favours = Favours(self._used, self._changed, set(also), self._here)
        paths = self._indexed(query, wanted, budget) if query else set()
        if budget.cancelled:
            return {}, True
        is_all = len(paths) < wanted
        paths.update(also, _leading(query, favours.used, MAX_REMEMBERED))
        paths.update(_leading(query, favours.changed, wanted))
        return dict(ranked(query, list(paths), favours)), is_all

    def _indexed(self, query: str, wanted: int, budget: Budget) -> set[str]:
        """The best by whole path and, if that leaves some out, the best by name as well."""
        from frizbee import Matcher

        matcher = Matcher(query, casing="ignore", max_items=wanted)
        shards = self._shards()
        paths = _top(shards, lambda shard: shard.by_path(matcher), wanted, budget)
        if len(paths) == wanted and "/" not in query[:-1]:
            paths += _top(shards, lambda shard: shard.by_name(matcher), wanted, budget)
        return set(paths)

    def _match(self, relative: str, reasons: Reasons) -> FileMatch:
        path, slash = (
            (self._root + relative).removesuffix("/"),
            "/" if relative.endswith("/") else "",
        )
        shown = relative.removeprefix(self._here)
        if not (shown and reasons.is_here) or shown[0] == "~":
            shown = self._places.shown(Path(path)) + slash
        favours = {"recent": reasons.last_used, "changed": reasons.is_changed, "folder": slash}
        return FileMatch(path, shown, ", ".join(name for name, holds in favours.items() if holds))

    def _note(self) -> str:
        if (note := self._listing.note) is not None:
            return note
        return f"Still indexing: {self._listing.files:,} files so far."

    def _refresh(self, forced: bool = False) -> asyncio.Task[None]:
        """The task that is bringing the listing up to date."""
        if not self._lister or self._lister.done():
            self._lister = asyncio.create_task(self._list(forced))
        return self._lister

    async def _list(self, forced: bool) -> None:
        new = _Listing()
        if first := self._listing.note is None:
            self._listing = new
        async with asyncio.TaskGroup() as packing:

            def arrive(batch: PathBatch) -> None:
                packing.create_task(new.add(batch, first))

            listed = await self._call(ListFiles(first, forced), arrive)
        if listed:
            self._listing, new.note = new, listed.note
            if not first:
                await new.take_over()
            if listed.was_due and not listed.note and (not self._git or self._git.done()):
                self._git = asyncio.create_task(self._supplement())
        self._checked_at = time.monotonic()

    async def _ask_for_changed(self) -> None:
        with suppress(MevedelError):  # such as a lost link, which the listing reports
            self._changed = await self._call(ListChangedFiles())

    async def _supplement(self) -> None:
        await self._ask_for_changed()
        batches = await self._call(ListExtraFiles())
        self._extras = [await asyncio.to_thread(Shard, batch.joined) for batch in batches]


async def _wait(task: asyncio.Task[None] | None, seconds: float | None = None) -> None:
    """Wait for a task, for a limited time.

    The task goes on, whether the time runs out or the caller is cancelled.
    """
    if task and not task.done():
        await asyncio.wait([task], timeout=seconds)


def _top(
    shards: Sequence[Shard],
    matches: Callable[[Shard], Iterable[tuple[int, int]]],
    wanted: int,
    budget: Budget,
) -> list[str]:
    """The best matches of all shards.

    Each shard's matches are in order already, so only those that are kept are unpacked.
    """

    def unpacked(shard: Shard) -> Iterable[tuple[int, int, str]]:
        return ((-score, len(shard[at]), shard[at]) for score, at in matches(shard))

    streams = [unpacked(shard) for shard in shards if not budget.cancelled]
    return [path for _, _, path in islice(heapq.merge(*streams), wanted)]


def _leading(query: str, paths: Iterable[str], wanted: int) -> list[str]:
    listed = list(paths)
    return [listed[index] for index in islice(scores(query, listed), wanted)]
