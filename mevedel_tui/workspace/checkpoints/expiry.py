"""Removing the contents that nothing needs any more. Blocking.

A content is needed while a file has it, or while a session that was used lately names its digest.
"""

import re
import time
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path

from .store import ContentStore

KEEP_DAYS = 30
_DAY = 86_400
_DIGEST = re.compile(rb'"([0-9a-f]{64})"')


def digests_in(files: Iterable[Path]) -> set[str]:
    found: set[bytes] = set()
    for file in files:
        with suppress(FileNotFoundError), file.open("rb") as lines:
            found.update(digest for line in lines for digest in _DIGEST.findall(line))
    return {digest.decode() for digest in found}


def expire(state: Path, withdrawn: Collection[str] = ()) -> None:
    """A running client may yet log what it stored today, so that stays unless it is `withdrawn`."""
    store, now = ContentStore(state), time.time()
    if not store.path.exists():
        return
    logs = (log for log in state.glob("sessions/*/log.jsonl") if _age(log) < KEEP_DAYS * _DAY)
    needed = digests_in([*logs, *state.glob("intents/*.json")])
    with store.batch() as batch:
        spare = (
            (digest, used) for digest, used in batch.unindexed().items() if digest not in needed
        )
        if going := {digest for digest, used in spare if digest in withdrawn or now - used > _DAY}:
            batch.erase(going)


def expire_daily(state: Path) -> None:
    if _age(mark := state / "checkpoints.expired") > _DAY and state.exists():
        mark.touch(0o600)
        expire(state)


def _age(file: Path) -> float:
    try:
        return time.time() - file.stat().st_mtime
    except OSError:
        return float("inf")
