"""The one interface to a workspace's checkpoints. It takes and gives plain values, and blocks."""

import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from hashlib import sha256

from msgspec import Struct

from ...host.places import Places
from ...host.store import QuarantinedError
from ...values.changes import FileChange
from .expiry import expire_daily
from .git_state import GitState, git_files, with_git_whole
from .restoring import ContentLookup, RestorePlan, RestoreReport, RestoreStep, plan_restore, restore
from .store import ContentStore, StoreBatch
from .tracker import Tracker


class Checkpoint(Struct, frozen=True):
    changes: tuple[FileChange, ...]  # since the one before, whoever made them
    partial: bool  # the workspace is too large to be held whole


class Checkpoints:
    """Takes and restores checkpoints. A `session` is an id. Building this does no I/O."""

    def __init__(self, places: Places) -> None:
        self._places = places
        self._store = ContentStore(places.state)
        self._trackers: list[Tracker] = []
        self._git = GitState(places.root)
        self._identity = 0  # of the store that the trackers filled, which may have been deleted
        self._lock = threading.Lock()
        self._stop = threading.Event()

    def take(self) -> Checkpoint:
        """Store all that has changed, so that the workspace can be put back as it is now."""
        with self._lock:
            with suppress(QuarantinedError):
                return self._take()
            return self._take()

    def keep(self, contents: Iterable[tuple[bytes, str]]) -> None:
        """Store contents, each given with the digest of a similar one, until they expire."""
        with self._store.batch() as batch:
            for data, like in contents:
                batch.put(data, like)

    @contextmanager
    def reading(self, session: str) -> Iterator[ContentLookup]:
        """Gives the content with a digest, or None if it is no longer held."""
        with self._store.batch() as batch:
            yield partial(self._content, batch, session)

    def plan(
        self, changes: Sequence[FileChange], addresses: Mapping[str, str], session: str
    ) -> RestorePlan:
        """How to undo `changes`. It changes no file, but stores each as it is now, for a diff."""
        with self._store.batch() as batch:
            content = partial(self._content, batch, session)
            root = self._places.root
            files = {**addresses, **git_files(root, changes)}
            plan = plan_restore(changes, root, files, batch, content)
            return with_git_whole(plan, changes, root, content)

    def restore(self, steps: Sequence[RestoreStep], session: str) -> RestoreReport:
        with self._store.batch() as batch:
            return restore(steps, batch, partial(self._content, batch, session))

    def expire(self) -> None:
        expire_daily(self._places)

    def close(self) -> None:
        """Stop tracking, and abandon a checkpoint that another thread is taking."""
        self._stop.set()
        with self._lock:
            self._trackers = []

    def _take(self) -> Checkpoint:
        try:
            with self._store.batch() as batch:
                if (identity := batch.identity()) != self._identity:
                    self._trackers = []
                    self._identity, self._git = identity, GitState(self._places.root)
                self._trackers = self._trackers or [
                    Tracker(self._places, top, batch, self._stop) for top in self._places.folders
                ]
                changes = [change for each in self._trackers for change in each.look(batch)]
                changes += self._git.look(batch)
        except BaseException:
            self._identity = 0  # the trackers may believe in contents that never reached the disk
            raise
        return Checkpoint(tuple(changes), any(each.full for each in self._trackers))

    def _content(self, batch: StoreBatch, session: str, digest: str) -> bytes | None:
        """A content from the store, or from the session's folder, where format 1 kept them."""
        if (data := batch.get(digest)) is not None:
            return data
        with suppress(OSError):
            data = (self._places.state / "sessions" / session / "blobs" / digest).read_bytes()
            return data if sha256(data).hexdigest() == digest else None
        return None
