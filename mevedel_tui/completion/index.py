"""Fuzzy search over the workspace's files, from a listing that is made in the background.

Nothing runs while the user is idle. A search is what sets off a check for new files, and it waits
for that check only where this is quick, or where it has found nothing good without it.
"""

import heapq
import os
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from itertools import count, islice
from operator import itemgetter
from pathlib import Path

from msgspec import Struct

from ..host.places import Places
from ..resolver.budget import Budget, within_budget
from ..values.text import composed, well_formed
from .matching import scores
from .ranking import Reasons, Standing, ranked
from .scanning import Scan, changed_files
from .shards import SHARD_PATHS, Shard

MAX_QUERY_CHARS = 256
MAX_WAIT_SECONDS = 2  # for a listing, when nothing good is found without it
MAX_REMEMBERED = 200

_SMALL_FILES = 5_000  # below this, a search can afford to check for new files first
_CHECK_SECONDS = 1
_RELIST_SECONDS = 10  # even so: folder times miss edits, and files in once-empty folders
_RELIST_COST = 30  # and never oftener than this many times what a listing takes
_GIT_WAIT_SECONDS = 0.05
_POLL_SECONDS = 0.01
_WIDENINGS = (2, 16, 128)  # of the limit: more are ranked when permissions remove the best


class Match(Struct, frozen=True):
    path: str  # absolute
    shown: str  # from the working folder; a folder's ends in a slash
    note: str  # why it ranks high


class Found(Struct, frozen=True):
    matches: tuple[Match, ...]
    note: str = ""  # why there may be more


class FileIndex:
    def __init__(self, places: Places, readable: Callable[[Path], bool]) -> None:
        self._places = places
        self._readable = readable
        self._root = os.path.join(places.root, "")
        self._here = os.path.join(places.cwd, "").removeprefix(self._root)
        self._scan: Scan | None = None
        self._used: dict[str, int] = {}
        self._uses = count(1)
        self._changed: frozenset[str] = frozenset()
        self._unlisted: list[Shard] = []  # by ripgrep: links, and ignored files that git tracks
        self._checked_at = self._renewed_at = 0.0
        self._lock = threading.Lock()
        self._lister: threading.Thread | None = None
        self._git: threading.Thread | None = None

    def start(self) -> None:
        self._refresh()

    def used(self, path: str) -> None:
        if path.startswith(self._root):
            # A new dict, since a search may be reading the old one.
            used = {**self._used, path.removeprefix(self._root): next(self._uses)}
            self._used = dict(heapq.nlargest(MAX_REMEMBERED, used.items(), key=itemgetter(1)))

    async def search(self, query: str, limit: int, also: Sequence[str] = ()) -> Found:
        """The best readable files and folders. `also` are ranked with them, indexed or not.

        An empty query finds those that were used or changed.
        """
        query = composed(well_formed(query[:MAX_QUERY_CHARS]))
        return await within_budget(lambda budget: self._search(query, limit, also, budget))

    def settle(self) -> None:
        """Block until the listing and git's answers are in."""
        if lister := self._lister:
            lister.join()
        if git := self._git:
            git.join()

    def _search(self, query: str, limit: int, also: Sequence[str], budget: Budget) -> Found:
        if is_small := self._is_small():
            _wait(self._refresh(), MAX_WAIT_SECONDS, budget)
            _wait(self._git, _GIT_WAIT_SECONDS, budget)
        note = self._note()  # first: a listing that ends during the search was still partial for it
        searched = self._shards()
        best = self._best(query, limit, also, budget)
        if query and not budget.cancelled and not any(why.is_plain_match for _, why in best):
            _wait(self._refresh(relist=is_small), MAX_WAIT_SECONDS, budget)
            note = self._note()
            if self._shards() != searched:
                best = self._best(query, limit, also, budget)
        elif time.monotonic() - self._checked_at > _CHECK_SECONDS:
            self._refresh()
        return Found(tuple(self._match(*each) for each in best), note)

    def _is_small(self) -> bool:
        scan = self._scan
        return not scan or (scan.is_done and not scan.note and scan.files < _SMALL_FILES)

    def _shards(self) -> list[Shard]:
        return [*(self._scan.shards if self._scan else ()), *self._unlisted]

    def _best(
        self, query: str, limit: int, also: Sequence[str], budget: Budget
    ) -> list[tuple[str, Reasons]]:
        standing = Standing(self._used, self._changed, set(also), self._here)
        for widening in _WIDENINGS:
            paths = self._indexed(query, limit * widening, budget) if query else set()
            if budget.cancelled:
                return []
            is_all = len(paths) < limit * widening
            paths.update(also, _leading(query, standing.used, MAX_REMEMBERED))
            paths.update(_leading(query, standing.changed, limit * widening))
            in_order = ranked(query, list(paths), standing)
            best = list(islice((each for each in in_order if self._offers(each[0])), limit))
            if len(best) == limit or is_all:
                break
        return best

    def _indexed(self, query: str, wanted: int, budget: Budget) -> set[str]:
        """The best by whole path and, if that leaves some out, the best by name as well."""
        from frizbee import Matcher

        matcher = Matcher(query, casing="ignore", max_items=wanted)
        shards = self._shards()
        paths = _top(shards, lambda shard: shard.by_path(matcher), wanted, budget)
        if len(paths) == wanted and "/" not in query[:-1]:
            paths += _top(shards, lambda shard: shard.by_name(matcher), wanted, budget)
        return set(paths)

    def _offers(self, relative: str) -> bool:
        path = self._root + relative
        return os.path.lexists(path) and self._readable(Path(path))

    def _match(self, relative: str, reasons: Reasons) -> Match:
        path, slash = (self._root + relative).removesuffix("/"), "/" * relative.endswith("/")
        shown = relative.removeprefix(self._here)
        if not (shown and reasons.is_here) or shown[0] == "~":
            shown = self._places.shown(Path(path)) + slash
        favours = {"recent": reasons.last_used, "changed": reasons.is_changed, "folder": slash}
        return Match(path, shown, ", ".join(name for name, holds in favours.items() if holds))

    def _note(self) -> str:
        scan = self._scan
        if scan and scan.is_done:
            return scan.note
        return f"Still indexing: {scan.files if scan else 0:,} files so far."

    def _refresh(self, relist: bool = False) -> threading.Thread:
        """The thread that is bringing the listing up to date."""
        with self._lock:
            if not (self._lister and self._lister.is_alive()):
                self._lister = _in_background(lambda: self._list(relist))
            return self._lister

    def _list(self, relist: bool) -> None:
        old = self._scan
        is_due = old is None or self._is_old(old) or old.is_outdated()
        if is_due:
            self._renewed_at = time.monotonic()
        if is_due or relist:
            new = Scan(self._places)
            self._scan = old or new  # the first one is searched as it grows
            new.run()
            self._scan = new
            if is_due and not new.note and not (self._git and self._git.is_alive()):
                self._git = _in_background(lambda: self._supplement(new))
        self._checked_at = time.monotonic()

    def _is_old(self, scan: Scan) -> bool:
        age = time.monotonic() - self._renewed_at
        return age > max(_RELIST_SECONDS, _RELIST_COST * scan.seconds)

    def _supplement(self, scan: Scan) -> None:
        self._changed = changed_files(self._places.root)
        paths = scan.unlisted()
        starts = range(0, len(paths), SHARD_PATHS)
        self._unlisted = [Shard(paths[start : start + SHARD_PATHS]) for start in starts]


def _in_background(work: Callable[[], None]) -> threading.Thread:
    """Not on the event loop's pool, which the exit would wait for."""
    thread = threading.Thread(target=work, daemon=True)
    thread.start()
    return thread


def _wait(thread: threading.Thread | None, seconds: float, budget: Budget) -> None:
    deadline = time.monotonic() + seconds
    while thread and thread.is_alive() and not budget.cancelled and time.monotonic() < deadline:
        thread.join(_POLL_SECONDS)


def _top(
    shards: Sequence[Shard],
    matches: Callable[[Shard], Iterable[tuple[int, int]]],
    wanted: int,
    budget: Budget,
) -> list[str]:
    """Each shard's matches are in order already, so only those that are kept are unpacked."""

    def unpacked(shard: Shard) -> Iterable[tuple[int, int, str]]:
        return ((-score, len(shard[at]), shard[at]) for score, at in matches(shard))

    streams = [unpacked(shard) for shard in shards if not budget.cancelled]
    return [path for _, _, path in islice(heapq.merge(*streams), wanted)]


def _leading(query: str, paths: Iterable[str], wanted: int) -> list[str]:
    listed = list(paths)
    return [listed[index] for index in islice(scores(query, listed), wanted)]
