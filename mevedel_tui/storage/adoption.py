"""Taking over the private state of a workspace that has moved. Blocking.

What the new place holds already stays. The sessions move last, so an adoption that is cut off is
offered again.
"""

import os
import re
from contextlib import ExitStack, suppress
from pathlib import Path

from msgspec import Struct

from ..host.places import Places
from ..host.store import Store, StoreError, make_private, write_atomically
from ..values.errors import MevedelError
from .directives import Directives
from .input_history import InputHistory
from .locks import release_lock
from .log import LOG_NAME, SessionLog, lock_log, parse_header
from .references import References
from .shared import rehomed

_HOLDING_PATHS = ("references.json", "directives.json", "input-history.json", "drafts/*/*.json")
_DIRECTIVE = re.compile(rb'(?<="conversation":"directive/)\d+')


class MovedWorkspace(Struct, frozen=True):
    """The state of a workspace that is no longer where it was."""

    root: str
    state: Path
    logs: tuple[Path, ...]


def moved_workspaces(places: Places) -> list[MovedWorkspace]:
    found = []
    for state in places.state.parent.glob("*"):
        logs = tuple(state.glob(f"sessions/*/{LOG_NAME}"))
        if state == places.state or not logs:
            continue
        with suppress(OSError, MevedelError), (path := max(logs)).open("rb") as newest:
            if not os.path.exists(root := parse_header(newest.readline(), path).root):
                found.append(MovedWorkspace(root, state, logs))
    return found


def adopt(moved: MovedWorkspace, places: Places) -> None:
    with ExitStack() as locks:
        for log in moved.logs:
            locks.callback(release_lock, lock_log(log))
        for path in (path for name in _HOLDING_PATHS for path in moved.state.glob(name)):
            write_atomically(path, rehomed(path.read_bytes(), moved.root, places.root))
        shift = _absorb_stores(moved.state, places)
        for path in sorted(moved.state.iterdir()):
            if path.name != "sessions":
                _move(path, places.state / path.name)
        for log in moved.logs:
            _move_session(log, moved.root, places, shift)


def share_stores(places: Places) -> list[str]:
    """Merge a worktree's own stores into its repository's shared ones. Returns any problems."""
    try:
        if places.shared != places.state:
            _absorb_shared(places.state, places)
    except (StoreError, OSError) as error:
        return [str(error)]
    return []


def copy_session(fork: SessionLog, source: Places, places: Places) -> str:
    """Move a fork to another worktree, with a copy of the checkpoints that it can go back to."""
    from .checkpoints.expiry import digests_in
    from .checkpoints.store import ContentStore

    fork.close()
    log = fork.folder / LOG_NAME
    with ContentStore(source.state).batch() as held, ContentStore(places.state).batch() as copies:
        for digest in digests_in([log]):
            if (content := held.get(digest)) is not None:
                copies.put(content)
    _move_session(log, source.root, places)
    return fork.id


def _absorb_stores(state: Path, places: Places) -> int:
    """Join the stores that both places may have. Returns what the directives' numbers grew by."""
    from .checkpoints.store import ContentStore

    ContentStore(places.state).absorb(state)
    _absorb_shared(state, places)
    return Directives(places).absorb(state)


def _absorb_shared(state: Path, places: Places) -> None:
    References(places).absorb(state)
    InputHistory(places, lambda _: None).absorb(state)
    rules = Store(places.shared / "rules.json", tuple[str, ...], ())
    rules.absorb(state, lambda ours, theirs: tuple(dict.fromkeys(ours + theirs)))


def _move(source: Path, target: Path) -> None:
    """Move a path, joining folders. Of two files with one name, neither moves."""
    if not os.path.lexists(target):
        make_private(target.parent)
        source.rename(target)
    elif source.is_dir() and target.is_dir():
        for child in list(source.iterdir()):
            _move(child, target / child.name)


def _move_session(log: Path, old_root: Path | str, places: Places, shift: int = 0) -> None:
    """Move a session here, with its paths rewritten and its directives' numbers shifted."""
    data, updated = rehomed(log.read_bytes(), old_root, places.root), log.stat().st_mtime
    write_atomically(log, _DIRECTIVE.sub(lambda number: b"%d" % (int(number[0]) + shift), data))
    os.utime(log, (updated, updated))
    _move(log.parent, places.state / "sessions" / log.parent.name)
