"""Logged changes as the user is shown them: by name, and as diffs."""

import asyncio
from collections.abc import Sequence

from msgspec.structs import replace

from ..host.places import Places
from ..tools.base import Outcome
from ..tools.patch.diffs import file_diff, unified
from ..values.approvals import FileDiff
from ..values.changes import GIT, UNHELD, FileChange, FileState, legible, net_changes, unescaped
from ..values.entries import Changer
from ..values.log import Log
from ..values.text import counted, first_few, one_line
from .base import BlockingLookup
from .workspace import Workspace

_NAMED_FILES = 3
_ROW_FILES = 10  # whose diffs a command's row shows. /diff shows them all
_ROW_BYTES = 2 << 20
_ROW_DIFF_CHARACTERS = 20_000


class DiffsOf(BlockingLookup[tuple[FileDiff, ...]], frozen=True):
    changes: tuple[FileChange, ...]

    def work(self, workspace: Workspace) -> tuple[FileDiff, ...]:
        return _diffs(self.changes, workspace)


class SessionDiff(BlockingLookup[tuple[FileDiff, ...]], frozen=True):
    """The net change of each file, by name. What others did before, between or after is left out.

    So are the session's own `work://` files, such as plans, which are no part of the workspace.
    """

    unsure: bool = False  # instead, the files that a job or else the user has changed

    def work(self, workspace: Workspace) -> tuple[FileDiff, ...]:
        every = [c for c in changes_since(0, workspace.log) if not c.path.startswith("work://")]
        doubtful = {each.path for each in every if each.unsure}
        own = (c for c in every if (c.path in doubtful if self.unsure else not c.unsure))
        changes = sorted(without_folders(net_changes(own)), key=lambda each: each.path)
        return _diffs(changes, workspace)


def changes_since(moment: int, log: Log) -> list[FileChange]:
    """The changes of the entries from number `moment` on.

    Agents' changes count too, as do those on abandoned branches: files have only one past.
    """
    changers = (e for e in log.entries if e.id >= moment and isinstance(e, Changer))
    return [change for entry in changers for change in entry.changes]


def shown_name(stored: str, places: Places) -> str:
    name = legible(stored).replace(GIT, "git's ", 1)
    if stored.startswith(GIT):
        return name
    return name if "://" in name else places.shown(places.root / name)


def listed(names: Sequence[str], most: int = _NAMED_FILES) -> str:
    return one_line(first_few(names, most, "file"))


def listed_changes(changes: Sequence[FileChange], places: Places, most: int) -> str:
    """As `listed`. Spelling a path takes a while, so those that are only counted go without."""
    names = [shown_name(change.path, places) for change in changes[:most]]
    return listed(names + [""] * (len(changes) - most), most)


def without_folders(changes: Sequence[FileChange]) -> list[FileChange]:
    """The changes to files and links, and to whole folders that no checkpoint held."""
    outside_git = (change for change in changes if not change.path.startswith(GIT))
    return [c for c in outside_git if c.before == UNHELD or _is_file(c.old) or _is_file(c.new)]


def changed_files(files: Sequence[FileChange], places: Places) -> str:
    """The changes in a few words, for a row. A narrow row loses its end, so a count comes first."""
    said = listed(names := [shown_name(change.path, places) for change in files[:_NAMED_FILES]])
    if len(files) > len(names):
        said = f"{counted(len(files), 'file')}: {said}, …"
    return f"changed {said}" if files else ""


async def with_changes(
    outcome: Outcome, changes: Sequence[FileChange], workspace: Workspace
) -> Outcome:
    """A call's outcome with the files that it changed, for its row."""
    if not (files := without_folders(changes) or [c for c in changes if GIT not in c.path]):
        return outcome
    remarks = [changed_files(files, workspace.places), outcome.summary]
    summary = " · ".join(filter(None, reversed(remarks) if outcome.failed else remarks))
    shown = [] if outcome.failed else without_folders(files[:_ROW_FILES])
    diff = unified(await asyncio.to_thread(_diffs, shown, workspace, _ROW_BYTES))
    return replace(outcome, summary=summary, diff=diff if len(diff) <= _ROW_DIFF_CHARACTERS else "")


def _diffs(
    changes: Sequence[FileChange], workspace: Workspace, largest: int | None = None
) -> tuple[FileDiff, ...]:
    """A diff for each change. A withheld, unkept or too large file is named without lines."""

    def diff(change: FileChange) -> FileDiff:
        states = (change.old, change.new)
        wanted = {state.digest for state in states if state.has_content and state.digest}
        path = workspace.places.root / unescaped(change.path)
        secret = workspace.permissions.withheld(str(path))
        held = {each: data for each in wanted if not secret and (data := content(each)) is not None}
        if held.keys() != wanted or (largest and any(len(d) > largest for d in held.values())):
            held = {}
        if UNHELD in (change.before, change.after):
            held = {}
        old, new = (held.get(s.digest or "", b"") if _exists(s) else None for s in states)
        return file_diff(shown_name(change.path, workspace.places), old, new)

    with workspace.recorder.checkpoints.reading(workspace.log.id) as content:
        return tuple(map(diff, changes))


def _is_file(state: FileState) -> bool:
    return state.digest is not None and not state.is_folder


def _exists(state: FileState) -> bool:
    return _is_file(state) or state.digest == UNHELD
