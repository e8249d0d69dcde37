"""Where git stands, as part of a checkpoint: the branch, its commit, the index and the stashes.

Files that went back alone would show as changes to the wrong commit. Objects and reflogs are left
as they are, so a commit that is taken back is not lost. Blocking.
"""

import os
import stat
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from ...host.file_status import stamp_of
from ...host.git import GitError, index_entries
from ...host.git_folders import common_folder, git_folder
from ...values.changes import FOLDER, GIT, FileChange, FileState, escaped, unescaped
from .coverage import read_content, status_of
from .restoring import ContentLookup, RestorePlan, RestoreStep
from .store import IndexedPath, StoreBatch

_OWN = """HEAD index MERGE_HEAD MERGE_MSG MERGE_MODE CHERRY_PICK_HEAD REVERT_HEAD REBASE_HEAD
    rebase-merge rebase-apply sequencer""".split()
_BRANCHES = "refs/heads"
_SHARED = (_BRANCHES, "refs/stash", "logs/refs/stash")


class GitState:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._seen: dict[str, IndexedPath] = {}
        self._branch = ""

    def look(self, batch: StoreBatch) -> list[FileChange]:
        """What changed since the last look. Other branches are left to other worktrees."""
        before, left = self._seen, self._branch
        self._seen = {name: self._held(name, file, batch) for name, file in self._files()}
        self._branch = _current_branch(self._root)
        if "HEAD" not in before or "HEAD" not in self._seen:
            return []
        names = sorted({*before, *self._seen})
        ours = (n for n in names if not n.startswith(_BRANCHES) or n in (left, self._branch))
        states = ((name, _state(before, name), _state(self._seen, name)) for name in ours)
        changes = [FileChange.between(GIT + escaped(n), a, b) for n, a, b in states if a != b]
        for change in changes:
            batch.touch(change.before or "")
        return changes

    def _files(self) -> Iterator[tuple[str, str]]:
        with suppress(OSError):
            shared = common_folder(own := git_folder(self._root).resolve())
            if not (shared / "reftable").exists():
                yield from (each for name in _OWN for each in _below(f"{own}/", name))
                yield from (each for name in _SHARED for each in _below(f"{shared}/", name))

    def _held(self, name: str, file: str, batch: StoreBatch) -> IndexedPath:
        if (status := status_of(file)) is None or stat.S_ISDIR(status.st_mode):
            return IndexedPath(FOLDER, status.st_mode if status else 0)
        stamp = hash(stamp_of(status))
        if (old := self._seen.get(name)) and old.stamp == stamp:
            return old
        digest = batch.put(read_content(file, status) or b"", old.digest if old else None)
        return IndexedPath(digest, status.st_mode, 0, stamp)


def git_files(root: Path, changes: Sequence[FileChange]) -> dict[str, str]:
    """The file behind each of the changes that are git's."""
    names = {c.path: unescaped(c.path.removeprefix(GIT)) for c in changes if c.path.startswith(GIT)}
    shared = common_folder(own := git_folder(root).resolve())
    return {path: str((shared if n.startswith(_SHARED) else own) / n) for path, n in names.items()}


def with_git_whole(
    plan: RestorePlan, changes: Sequence[FileChange], root: Path, content: ContentLookup
) -> RestorePlan:
    """The plan with all of its steps in git, or with none if the user has worked there since."""

    def only_refreshed(step: RestoreStep) -> bool:
        history = [each for each in changes if each.path == step.change.path]
        if step.change.path != f"{GIT}index" or any(each.unsure for each in history):
            return False
        now, left = (content(each or "") for each in (step.change.before, history[-1].after))
        with suppress(GitError):
            return bool(now and left and index_entries(root, now) == index_entries(root, left))
        return False

    git = [step for step in plan.steps if step.change.path.startswith(GIT)]
    steps = [step for step in plan.steps if step not in git]
    obstacles = {path: why for path, why in plan.obstacles.items() if not path.startswith(GIT)}
    moved = any(step.conflict and not only_refreshed(step) for step in git)
    if moved or obstacles != plan.obstacles or (git and not (root / ".git").exists()):
        why = "they have changed since, so the commits stay"
        return RestorePlan(tuple(steps), obstacles | {f"{GIT}branch and index": why})
    return RestorePlan((*steps, *(replace(step, conflict=False) for step in git)), obstacles)


def _current_branch(root: Path) -> str:
    """The ref that HEAD names, or else its commit."""
    with suppress(OSError):
        return os.fsdecode((git_folder(root) / "HEAD").read_bytes()).removeprefix("ref:").strip()
    return ""


def _below(top: str, name: str) -> Iterator[tuple[str, str]]:
    if os.path.lexists(file := top + name) and not name.endswith(".lock"):
        yield name, file
        for child in os.listdir(file) if os.path.isdir(file) else ():
            yield from _below(top, f"{name}/{child}")


def _state(seen: dict[str, IndexedPath], name: str) -> FileState:
    return seen[name].state if name in seen else FileState()
