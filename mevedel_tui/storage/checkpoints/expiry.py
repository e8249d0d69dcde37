"""Removing the contents that nothing needs any more. Blocking.

A content is needed while a file has it, or while a session that was used lately names its digest.
"""

import re
import time
from collections.abc import Collection, Iterable
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from ...host.places import Places
from .coverage import read_content, status_of
from .store import ContentStore, StoreBatch

KEEP_DAYS = 30
_DAY = 86_400
_DIGEST = re.compile(rb'"([0-9a-f]{64})"')


def digests_in(files: Iterable[Path]) -> set[str]:
    found: set[bytes] = set()
    for file in files:
        with suppress(FileNotFoundError), file.open("rb") as lines:
            found.update(digest for line in lines for digest in _DIGEST.findall(line))
    return {digest.decode() for digest in found}


def expire(places: Places, withdrawn: Collection[str] = ()) -> None:
    """Remove what is not needed.

    A running client may yet log what it used today, so that stays unless it is `withdrawn`.
    """
    store, now = ContentStore(places.state), time.time()
    if not store.path.exists():
        return
    logs = places.state.glob("sessions/*/log.jsonl")
    recent = [log for log in logs if _age(log) < KEEP_DAYS * _DAY]
    needed = digests_in([*recent, *places.state.glob("intents/*.json")])
    with store.batch() as batch:
        if withdrawn:
            _unindex_changed(batch, places.root, withdrawn)
        spare = {each: used for each, used in batch.unindexed().items() if each not in needed}
        old = {each for each, used in spare.items() if now - used > _DAY}
        bases = {base for each, base in batch.bases().items() if each not in old}
        if going := (old - bases) | (spare.keys() & withdrawn):
            batch.erase(going, unused_since=now)


def expire_daily(places: Places) -> None:
    if _age(mark := places.state / "checkpoints.expired") > _DAY and places.state.exists():
        mark.touch(0o600)
        expire(places)


def _unindex_changed(batch: StoreBatch, root: Path, digests: Collection[str]) -> None:
    """Drop the index's entries for files that have lost these contents since the checkpoint."""
    for path, seen in batch.index():
        if seen.digest in digests:
            status = status_of(file := str(root / path))
            data = read_content(file, status) if status else None
            if data is None or sha256(data).hexdigest() != seen.digest:
                batch.note(path, None)
    batch.flush()


def _age(file: Path) -> float:
    try:
        return time.time() - file.stat().st_mtime
    except OSError:
        return float("inf")
