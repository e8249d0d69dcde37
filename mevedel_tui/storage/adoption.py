"""Taking over the private state of a workspace that has moved. Blocking.

What the new place holds already stays. The sessions move last, so an adoption that is cut off is
offered again.
"""

import os
import re
from contextlib import ExitStack, suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from ..host.places import Places
from ..host.store import Store, make_private, write_atomically
from ..values.errors import MevedelError
from ..values.text import well_formed
from .directives import Directives
from .input_history import InputHistory
from .log import LOG_NAME, lock, parse_header
from .references import References

_HOLDING_PATHS = ("references.json", "directives.json", "input-history.json", "drafts/*/*.json")
_DIRECTIVE = re.compile(rb'(?<="conversation":"directive/)\d+')


class MovedWorkspace(Struct, frozen=True):
    """The state of a workspace that is no longer where it was."""

    root: str
    state: Path
    logs: tuple[Path, ...]


def strays(places: Places) -> list[MovedWorkspace]:
    found = []
    for state in places.state.parent.glob("*"):
        logs = tuple(state.glob(f"sessions/*/{LOG_NAME}"))
        if state == places.state or not logs:
            continue
        with suppress(OSError, MevedelError), (path := max(logs)).open("rb") as newest:
            if not os.path.exists(root := parse_header(newest.readline(), path).root):
                found.append(MovedWorkspace(root, state, logs))
    return found


def adopt(stray: MovedWorkspace, places: Places) -> None:
    with ExitStack() as locks:
        for log in stray.logs:
            locks.callback(os.close, lock(log))
        for path in (path for name in _HOLDING_PATHS for path in stray.state.glob(name)):
            write_atomically(path, _rehomed(path.read_bytes(), stray, places))
        shift = _absorb_stores(stray.state, places)
        for path in sorted(stray.state.iterdir()):
            if path.name != "sessions":
                _move(path, places.state / path.name)
        for log in stray.logs:
            _move_session(log, stray, places, shift)


def _absorb_stores(state: Path, places: Places) -> int:
    """Join the stores that both places may have. Returns what the directives' numbers grew by."""
    from .checkpoints.store import ContentStore

    ContentStore(places.state).absorb(state)
    References(places).absorb(state)
    InputHistory(places, lambda _: None).absorb(state)
    rules = Store(places.state / "rules.json", tuple[str, ...], ())
    rules.absorb(state, lambda ours, theirs: tuple(dict.fromkeys(ours + theirs)))
    return Directives(places).absorb(state)


def _move(source: Path, target: Path) -> None:
    """Move a path, joining folders. Of two files with one name, neither moves."""
    if not os.path.lexists(target):
        make_private(target.parent)
        source.rename(target)
    elif source.is_dir() and target.is_dir():
        for child in list(source.iterdir()):
            _move(child, target / child.name)


def _move_session(log: Path, stray: MovedWorkspace, places: Places, shift: int) -> None:
    data, updated = _rehomed(log.read_bytes(), stray, places), log.stat().st_mtime
    write_atomically(log, _DIRECTIVE.sub(lambda number: b"%d" % (int(number[0]) + shift), data))
    os.utime(log, (updated, updated))
    _move(log.parent, places.state / "sessions" / log.parent.name)


def _rehomed(document: bytes, stray: MovedWorkspace, places: Places) -> bytes:
    """Point the stored paths at the new root, and leave every other byte as it is.

    Inside JSON's strings a quote is escaped, so no text that was said or read can match.
    """
    old, new = (msgspec.json.encode(well_formed(str(p)))[:-1] for p in (stray.root, places.root))
    field = re.compile(rb'("(?:root|path|source)": ?)%s(?=[/"])' % re.escape(old))
    return field.sub(lambda found: found[1] + new, document)
