"""Putting paths back as they were before some changes. Blocking.

A path that anything else has touched since is a conflict. Planning stores what is there now,
and a restore returns changes of its own, so it can be undone in turn. Each file is replaced
atomically, and a restore that was cut off can simply be run again.
"""

import os
import shutil
import stat
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from hashlib import sha256
from itertools import islice
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from ...host.store import replacing
from ...values.changes import FOLDER, UNHELD, FileChange, FileState, legible, net_changes, unescaped
from ...values.errors import MevedelError
from .coverage import read_content, status_of
from .store import StoreBatch

ContentLookup = Callable[[str], bytes | None]
_NOTHING = FileState()
_BYTECODE = "__pycache__"  # left behind, it would keep a removed package importable
_SYNCED_TOGETHER = 4  # files; a restore mostly waits for the disk, which can sync several at once


class RestoreError(MevedelError):
    pass


class RestoreStep(Struct, frozen=True):
    change: FileChange  # from the path as it is now to what it is to become
    file: str  # absolute
    conflict: bool = False
    in_place: bool = False  # a patch wrote through its hard links, so the restore does too


_Stage = Callable[[RestoreStep, ContentLookup], None]


class RestorePlan(Struct, frozen=True):
    steps: tuple[RestoreStep, ...] = ()
    obstacles: dict[str, str] = {}  # why a path cannot be restored at all


class RestoreReport(Struct, frozen=True):
    changes: tuple[FileChange, ...] = ()
    failures: dict[str, str] = {}


def plan_restore(
    changes: Sequence[FileChange],
    root: Path,
    addresses: Mapping[str, str],
    batch: StoreBatch,
    content: ContentLookup,
) -> RestorePlan:
    """How to undo `changes`, oldest first. `addresses` gives the file behind each address."""
    steps, obstacles = [], {}
    for file, history in _by_file(changes, root, addresses).items():
        name = history[0].path
        runs = net_changes(replace(change, path=name) for change in history)
        if not runs:
            continue
        now, then = _state(file, batch, runs[0].before), runs[0].old
        if then.digest == UNHELD:
            obstacles[name] = "no checkpoint holds it"
        elif now.matches(then):
            continue
        elif then == _NOTHING and now.is_folder and runs[-1].after == UNHELD:
            if _is_empty(file):
                steps.append(RestoreStep(FileChange.between(name, now, then), file))
            else:
                obstacles[name] = "it is new, but stays, since no checkpoint holds what is in it"
        elif then.has_content and content(then.digest or "") is None:
            obstacles[name] = "its checkpoint has expired"
        else:
            steps.append(_step(file, history, runs, now))
    return RestorePlan(tuple(sorted(steps, key=lambda step: step.file)), obstacles)


def restore(
    steps: Sequence[RestoreStep], batch: StoreBatch, content: ContentLookup
) -> RestoreReport:
    """Carry out a plan. Touches nothing if a path has changed since the plan was made."""
    for step in steps:
        if _state(step.file) != step.change.old:
            name = legible(step.change.path)
            raise RestoreError(f"Nothing was restored: {name} has changed in the meantime.")
    failures: dict[str, str] = {}

    def attempt(stage: _Stage, content: ContentLookup, step: RestoreStep) -> None:
        try:
            if step.change.path not in failures:
                stage(step, content)
        except OSError as error:
            failures[step.change.path] = error.strerror or str(error)

    in_order = [step for step in steps if not _is_independent(step)]
    for stage, order in (_open_up, steps), (_clear, steps[::-1]), (_fill, in_order):
        for step in order:
            attempt(stage, content, step)
    files = filter(_is_independent, steps)
    with ThreadPoolExecutor(_SYNCED_TOGETHER) as writers:
        while some := list(islice(files, _SYNCED_TOGETHER)):
            held = {digest: content(digest) for digest in (s.change.new.digest or "" for s in some)}
            list(writers.map(partial(attempt, _fill, held.get), some))
    for step in reversed(steps):
        attempt(_close_up, content, step)
    done = (FileChange.between(s.change.path, s.change.old, _state(s.file, batch)) for s in steps)
    return RestoreReport(tuple(change for change in done if change.old != change.new), failures)


def _is_independent(step: RestoreStep) -> bool:
    """Whether it can run beside others: it writes a plain file, and not through a hard link."""
    return step.change.new.has_content and not (step.change.new.is_link or step.in_place)


def _by_file(
    changes: Sequence[FileChange], root: Path, addresses: Mapping[str, str]
) -> dict[str, list[FileChange]]:
    files = {
        each.path: addresses.get(each.path) or str(root / unescaped(each.path)) for each in changes
    }
    # An old log names a patched file as the model did, which may be through a link.
    for change in changes:
        if change.after_mode is None and change.before and change.after:
            real = os.path.realpath(files[change.path])
            if real != files[change.path] and not _relinks(changes) and _state(real).has_content:
                files[change.path] = real
    histories: dict[str, list[FileChange]] = {}
    for change in changes:
        histories.setdefault(files[change.path], []).append(change)
    return histories


def _relinks(changes: Sequence[FileChange]) -> bool:
    return any(change.old.is_link or change.new.is_link for change in changes)


def _step(
    file: str, history: Sequence[FileChange], runs: Sequence[FileChange], now: FileState
) -> RestoreStep:
    first, then = runs[0], runs[0].old
    # A patch that only edits leaves the mode alone, so a later `chmod` is the user's, and stays.
    edited = all(each.before and each.after and each.after_mode is None for each in history)
    if edited and now.has_content and not now.is_link:
        then = FileState(then.digest, now.mode)
    conflict = len(runs) > 1 or first.unsure or now.digest == UNHELD or not now.matches(first.new)
    return RestoreStep(FileChange.between(first.path, now, then), file, conflict, edited)


def _state(file: str, batch: StoreBatch | None = None, like: str | None = None) -> FileState:
    """What is at a path: nothing, if it leads through a link. A `batch` stores the content."""
    if (status := status_of(file)) is None or not _is_direct(file):
        return _NOTHING
    if stat.S_ISDIR(status.st_mode):
        return FileState.of(FOLDER, status.st_mode)
    if (data := read_content(file, status)) is None:
        return FileState.of(UNHELD, status.st_mode)
    return FileState.of(
        batch.put(data, like) if batch else sha256(data).hexdigest(), status.st_mode
    )


def _is_direct(file: str) -> bool:
    return os.path.realpath(folder := os.path.dirname(file)) == folder


def _is_empty(folder: str) -> bool:
    with suppress(OSError):
        return set(os.listdir(folder)) <= {_BYTECODE}
    return False


def _open_up(step: RestoreStep, content: ContentLookup) -> None:
    """Make a read-only folder writable, so that it can be emptied."""
    if (old := step.change.old).is_folder and not os.access(step.file, os.R_OK | os.W_OK | os.X_OK):
        os.chmod(step.file, stat.S_IMODE(old.mode or 0) | stat.S_IRWXU)


def _clear(step: RestoreStep, content: ContentLookup) -> None:
    """Remove what must go. A folder with new files stays, unless its place is needed."""
    old, new = step.change.old, step.change.new
    if old.is_folder:
        if not new.is_folder and (new.digest or _is_empty(step.file)):
            shutil.rmtree(f"{step.file}/{_BYTECODE}", ignore_errors=True)
            os.rmdir(step.file)
    elif old.digest and not new.has_content:
        os.unlink(step.file)


def _fill(step: RestoreStep, content: ContentLookup) -> None:
    """Make the folder, link or file that was there."""
    file, new = Path(step.file), step.change.new
    if new.digest is None:
        return
    if not _is_direct(step.file):
        raise OSError("a link has taken the place of its folder")
    file.parent.mkdir(parents=True, exist_ok=True)
    if new.is_folder:
        file.mkdir(0o700, exist_ok=True)
    elif (data := content(new.digest)) is None:
        raise OSError("its checkpoint has expired")
    elif new.is_link:
        with replacing(file) as staged:
            os.symlink(data, staged)
    else:
        _write(file, data, step)


def _close_up(step: RestoreStep, content: ContentLookup) -> None:
    """Give a folder its old mode, once nothing more has to be written in it."""
    if (new := step.change.new).is_folder and new.mode:
        os.chmod(step.file, stat.S_IMODE(new.mode))


def _write(file: Path, data: bytes, step: RestoreStep) -> None:
    status, mode = status_of(step.file), step.change.after_mode
    regular = status if status and stat.S_ISREG(status.st_mode) else None
    if regular and (
        (step.in_place and regular.st_nlink > 1) or not os.access(file.parent, os.W_OK)
    ):
        file.write_bytes(data)
        return
    with replacing(file) as staged:
        staged.touch(0o666 if mode is None else 0o600, exist_ok=False)
        with staged.open("wb") as output:
            output.write(data)
            output.flush()
            if regular:  # only a file that replaces another can lose anything in a power cut
                _inherit(staged, file, regular)
                os.fsync(output.fileno())
        if mode is not None:
            staged.chmod(mode)


def _inherit(staged: Path, file: Path, status: os.stat_result) -> None:
    """Keep the owner and the extended attributes, but not the time, which builds go by."""
    with suppress(OSError):
        os.chown(staged, status.st_uid, status.st_gid)
    shutil.copystat(file, staged)
    os.utime(staged)
