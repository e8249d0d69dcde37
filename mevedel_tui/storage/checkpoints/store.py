"""One workspace's saved file contents, by SHA-256, and the index of its files. Blocking.

All its sessions share one private SQLite file. Content is compressed, and a new version of a file
is kept as its difference from an earlier one. That earlier one is always whole, so reading takes
two steps at most.
"""

import errno
import os
import sqlite3
import time
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager
from functools import cached_property
from hashlib import sha256
from pathlib import Path

import zstandard
from msgspec import Struct

from ...host.store import NewerFormatError, QuarantinedError, StoreError, make_private
from ...values.changes import UNHELD, FileState

FORMAT = 1
_SCHEMA = f"""
    PRAGMA auto_vacuum = FULL;
    BEGIN IMMEDIATE;
    CREATE TABLE IF NOT EXISTS contents (digest TEXT PRIMARY KEY, base TEXT, used REAL, data BLOB);
    CREATE TABLE IF NOT EXISTS files (
        path BLOB PRIMARY KEY, digest TEXT, mode INTEGER, size INTEGER, stamp INTEGER
    ) WITHOUT ROWID;
    CREATE TABLE IF NOT EXISTS identity AS SELECT random() AS number;
    PRAGMA user_version = {FORMAT};
    COMMIT;
"""
_LEAST_DELTA_BYTES = 2048  # a smaller file gains too little
_BATCH_BYTES = 8 << 20
_BATCH_FILES = 4_000
_PAGE_FILES = 2_000
_WAIT_SECONDS = 60  # for another client's write


class IndexedPath(Struct, frozen=True, gc=False, array_like=True):
    """A path as it was last seen."""

    digest: str
    mode: int  # as `stat` gives it
    size: int = 0
    stamp: int = 0  # stands for its inode, size and times; 0 where those cannot be trusted

    @property
    def state(self) -> FileState:
        return FileState.of(self.digest, self.mode)


class ContentStore:
    def __init__(self, state: Path) -> None:
        self.path = state / "checkpoints.db"

    def absorb(self, state: Path) -> None:
        """Take in the contents of another workspace's store, whose sessions move here."""
        if not (other := ContentStore(state)).path.exists():
            return
        if not self.path.exists():
            make_private(self.path.parent)
            other.path.rename(self.path)
            return
        with other.batch() as source, self.batch() as target:
            for digest, base in source.bases().items():
                target.put(source.get(digest) or b"", base)
        other.path.unlink()

    @contextmanager
    def batch(self) -> Iterator["StoreBatch"]:
        """A batch of reads and writes. What was put is on the disk when the block ends."""
        try:
            with closing(StoreBatch(self.path)) as batch:
                yield batch
                batch.flush()
        except sqlite3.Error as error:
            if error.sqlite_errorcode in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                kept = self.path.replace(f"{self.path}.corrupt-{time.time_ns()}")
                raise QuarantinedError(
                    f"The checkpoints were corrupt. They are in {kept}."
                ) from error
            full = error.sqlite_errorcode == sqlite3.SQLITE_FULL
            cause = os.strerror(errno.ENOSPC) if full else error
            raise StoreError(f"The checkpoints cannot be saved: {cause}.") from error


class StoreBatch:
    """Gathers writes in memory, so that other clients wait only while they are inserted."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._contents: dict[str, tuple[str | None, bytes]] = {}
        self._reused: list[str] = []
        self._files: dict[str, IndexedPath | None] = {}
        self._size = 0

    def put(self, data: bytes, like: str | None = None) -> str:
        """Store a content, and return its digest. `like` is that of the file's earlier version."""
        digest = sha256(data).hexdigest()
        if len(data) >= _LEAST_DELTA_BYTES and self.holds(digest):  # asking costs as much as adding
            self.touch(digest)
        else:
            self._add(digest, data, like)
        return digest

    def touch(self, digest: str) -> None:
        """Mark a content as in use until now, which keeps it from expiring before it is logged."""
        self._reused.append(digest)

    def holds(self, digest: str) -> bool:
        query = "SELECT 1 FROM contents WHERE digest = ?"
        return digest in self._contents or bool(self._db.execute(query, (digest,)).fetchone())

    def get(self, digest: str) -> bytes | None:
        """The content, or None if it is not held or is damaged."""
        if (row := self._row(digest)) is None:
            return None
        base, packed = row
        dictionary = _dictionary(self.get(base) or b"") if base else None
        try:
            data = zstandard.ZstdDecompressor(dictionary).decompress(packed)
        except zstandard.ZstdError:
            return None
        return data if sha256(data).hexdigest() == digest else None

    def identity(self) -> int:
        """A number that differs once the store has been deleted and made again."""
        return int(self._db.execute("SELECT number FROM identity").fetchone()[0])

    def index(self, prefix: str = "") -> Iterator[tuple[str, IndexedPath]]:
        """The paths with this prefix, without it and in order. Read in pages, to spare memory."""
        query = f"SELECT * FROM files WHERE path >= ? ORDER BY path LIMIT {_PAGE_FILES}"
        first = start = os.fsencode(prefix)
        while rows := self._db.execute(query, (first,)).fetchall():
            for path, digest, mode, size, stamp in rows:
                if not path.startswith(start):
                    return
                yield os.fsdecode(path[len(start) :]), IndexedPath(digest, mode, size, stamp)
            first = rows[-1][0] + b"\0"

    def unheld(self) -> list[str]:
        """The paths whose contents were left out at the last checkpoint."""
        rows = self._db.execute("SELECT path FROM files WHERE digest = ?", (UNHELD,))
        return [os.fsdecode(path) for (path,) in rows]

    def note(self, path: str, seen: IndexedPath | None) -> None:
        self._files[path] = seen
        if len(self._files) >= _BATCH_FILES:
            self.flush()

    def bases(self) -> dict[str, str | None]:
        """Each digest with that of its base, the whole ones first."""
        return dict(self._db.execute("SELECT digest, base FROM contents ORDER BY base").fetchall())

    def unindexed(self) -> dict[str, float]:
        """The contents that no file has now, and when each was last in use."""
        query = "SELECT digest, used FROM contents WHERE digest NOT IN (SELECT digest FROM files)"
        return dict(self._db.execute(query).fetchall())

    def erase(self, digests: Collection[str], unused_since: float) -> None:
        """Remove contents for good. A version that was built on one of them is stored afresh."""
        heirs: dict[str | None, str] = {}
        for digest, base in self.bases().items():
            if base in digests and digest not in digests and (data := self.get(digest)):
                self._add(digest, data, heirs.get(base))
                heirs.setdefault(base, digest)
        self.flush()
        with self._db as db:
            query = "DELETE FROM contents WHERE digest = ? AND used < ?"
            db.executemany(query, ((digest, unused_since) for digest in digests))

    def flush(self) -> None:
        if not (self._contents or self._reused or self._files):
            return
        now, files = time.time(), [(os.fsencode(path), s) for path, s in self._files.items()]
        added = ((digest, base, now, data) for digest, (base, data) in self._contents.items())
        seen = ((path, s.digest, s.mode, s.size, s.stamp) for path, s in files if s)
        with self._db as db:
            db.executemany("REPLACE INTO contents VALUES (?, ?, ?, ?)", added)
            db.executemany(
                "UPDATE contents SET used = ? WHERE digest = ?", ((now, d) for d in self._reused)
            )
            db.executemany("REPLACE INTO files VALUES (?, ?, ?, ?, ?)", seen)
            db.executemany("DELETE FROM files WHERE path = ?", ((p,) for p, s in files if not s))
        self._contents, self._reused, self._files, self._size = {}, [], {}, 0

    def close(self) -> None:
        if "_db" in vars(self):
            self._db.close()

    def _add(self, digest: str, data: bytes, like: str | None) -> None:
        delta = self._delta(data, like) if like and len(data) >= _LEAST_DELTA_BYTES else None
        self._contents[digest] = delta or (None, self._compressor.compress(data))
        self._size += len(data)  # zstandard's result keeps a buffer as large as its input
        if self._size >= _BATCH_BYTES:
            self.flush()

    def _delta(self, data: bytes, like: str) -> tuple[str, bytes] | None:
        """A base's digest and the difference from it, or None if a new base is worth its room."""
        if (row := self._row(like)) is None:
            return None
        if row[0]:
            return self._delta(data, row[0])
        if not (base := self.get(like)):
            return None
        reach = max(len(base) + len(data), 1 << 14).bit_length()
        tuning = zstandard.ZstdCompressionParameters(
            compression_level=1,
            strategy=zstandard.STRATEGY_DFAST,
            window_log=reach,
            hash_log=reach - 4,
        )
        compressor = zstandard.ZstdCompressor(
            dict_data=_dictionary(base), compression_params=tuning
        )
        delta = compressor.compress(data)
        return (like, delta) if len(delta) < len(row[1]) // 8 else None

    def _row(self, digest: str) -> tuple[str | None, bytes] | None:
        query = "SELECT base, data FROM contents WHERE digest = ?"
        return self._contents.get(digest) or self._db.execute(query, (digest,)).fetchone()

    @cached_property
    def _compressor(self) -> zstandard.ZstdCompressor:
        return zstandard.ZstdCompressor(level=1)

    @cached_property
    def _db(self) -> sqlite3.Connection:
        if not self._path.exists():
            try:
                make_private(self._path.parent)
                self._path.touch(0o600)
            except OSError as error:
                raise StoreError(f"Cannot save {self._path}: {error.strerror}.") from error
        db = sqlite3.connect(self._path, timeout=_WAIT_SECONDS)
        try:
            self._set_up(db)
        except BaseException:
            db.close()
            raise
        return db

    def _set_up(self, db: sqlite3.Connection) -> None:
        (found,) = db.execute("PRAGMA user_version").fetchone()
        if found > FORMAT:
            raise NewerFormatError(self._path)
        if not found:
            db.executescript(_SCHEMA)
        db.executescript("PRAGMA secure_delete = ON; PRAGMA cache_size = -4000;")


def _dictionary(base: bytes) -> zstandard.ZstdCompressionDict:
    return zstandard.ZstdCompressionDict(base, dict_type=zstandard.DICT_TYPE_RAWCONTENT)
