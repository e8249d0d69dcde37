"""Operations on the repository's worktrees. An empty name is the one that the workspace is."""

from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from ..host.places import Places
from ..host.worktree_change import WorktreeChange, WorktreeDiff
from ..host.worktree_copies import copy_uncommitted, keepsake
from ..host.worktrees import (
    Worktree,
    WorktreeError,
    Worktrees,
    enter_worktree,
    has_branch,
    locked,
    places_in,
)
from ..storage.adoption import MovedWorkspace, adopt, copy_session
from ..storage.locks import release_lock
from ..storage.log import InUseError, lock_log
from ..storage.neighbours import is_busy, is_open
from ..storage.sessions import Sessions
from ..values.errors import MevedelError
from ..values.text import one_line
from .base import Blocking, BlockingLookup
from .workspace import Workspace


class WorktreeSummary(Struct, frozen=True):
    name: str
    path: Path
    base: str = ""
    unmerged: str = ""  # in a few words, or nothing if the base has it all


class Entrance(Struct, frozen=True):
    """Where a session is to be opened."""

    folder: Path
    session: str | None  # the one to resume there
    said: str = ""


class ListWorktrees(BlockingLookup[list[WorktreeSummary]], frozen=True):
    names_only: bool = False

    def work(self, workspace: Workspace) -> list[WorktreeSummary]:
        trees = Worktrees(workspace.places)
        if self.names_only:
            return [WorktreeSummary(each.name, each.path) for each in trees.linked]
        return [_summary(trees, each) for each in trees.linked]


class DescribeWorktree(BlockingLookup[WorktreeSummary], frozen=True):
    name: str

    def work(self, workspace: Workspace) -> WorktreeSummary:
        trees = Worktrees(workspace.places)
        return _summary(trees, trees.find(self.name))


class EnterWorktree(Blocking[Entrance], frozen=True):
    """Find where a new session in that worktree is to work, and make it if need be."""

    name: str

    def work(self, workspace: Workspace) -> Entrance:
        there, said = enter_worktree(workspace.places, self.name, may_make=True)
        return Entrance(there.cwd, None, said)


class ForkIntoWorktree(Blocking[Entrance], frozen=True):
    """A new worktree with the files as they are now, and a copy of the open session in it."""

    name: str

    def work(self, workspace: Workspace) -> Entrance:
        places, log = workspace.places, workspace.log
        trees = Worktrees(places)
        if trees.named(self.name) or has_branch(places.root, self.name):
            raise WorktreeError(
                f"{self.name} exists already, and has other files than this conversation knows. "
                f"Use a new name, or /worktree open {self.name}."
            )
        tree, said = trees.make(self.name, places.root)
        try:
            copy_uncommitted(places.root, tree)
            there = places_in(tree.path, places)
            copy = copy_session(workspace.sessions.fork(log), places, there)
        except BaseException:
            trees.remove(tree)
            raise
        return Entrance(there.cwd, copy, f"{said} It has a copy of any uncommitted changes.")


class DiffWorktree(BlockingLookup[WorktreeDiff], frozen=True):
    name: str

    def work(self, workspace: Workspace) -> WorktreeDiff:
        trees = Worktrees(workspace.places)
        return WorktreeChange(trees, trees.find(self.name)).diff(workspace.permissions.withheld)


class MergeWorktree(Blocking[str], frozen=True):
    """Merge a worktree into its base. The answer says what was merged."""

    name: str
    message: str = ""  # for the commit of what is uncommitted

    def work(self, workspace: Workspace) -> str:
        places = workspace.places
        with locked(places):
            trees = Worktrees(places)
            tree = trees.find(self.name)
            for checkout in filter(None, (tree.path, trees.checkout_of(trees.base_of(tree)))):
                _require_rest(checkout)
            message = self.message or f"Finish {tree.name}"
            is_secret = workspace.permissions.files.protected.secret
            return WorktreeChange(trees, tree).merge(message, is_secret)


class DiscardWorktree(Blocking[str], frozen=True):
    """Remove a worktree, unless a session is open there. Its sessions move to the main checkout."""

    name: str

    def work(self, workspace: Workspace) -> str:
        places = workspace.places
        with locked(places):
            trees = Worktrees(places)
            tree = trees.find(self.name)
            left = _sessions_in(tree)
            at_stake = tree.path.is_dir() and _summary(trees, tree).unmerged
            kept = keepsake(tree.path, f"Discard {tree.name}") if at_stake else ""
            trees.remove(tree)
            if left.logs:
                adopt(left, Places.find(trees.main.path))
        said = f"Removed the worktree {tree.name}."
        if has_branch(trees.main.path, tree.branch):
            said += " Its branch stays."
        if kept:
            said += f" Until git next prunes, `git branch NAME {kept}` brings its work back."
        return said


def _summary(trees: Worktrees, tree: Worktree) -> WorktreeSummary:
    """Sum up a worktree. If git cannot tell what it holds, it counts as unmerged."""
    try:
        change = WorktreeChange(trees, tree)
        return WorktreeSummary(tree.name, tree.path, change.base, change.unmerged())
    except MevedelError as error:
        return WorktreeSummary(
            tree.name, tree.path, unmerged=f"unknown work ({one_line(str(error))})"
        )


def _places_of(checkout: Path) -> Places:
    return replace(Places.find(checkout), root=checkout)  # even if its folder is gone


def _require_rest(checkout: Path) -> None:
    """Refuse a merge while a turn runs in this checkout.

    In the worktree its work is half done, and in the base its /undo would take the merge back.
    """
    if is_busy(_places_of(checkout)):
        raise WorktreeError(
            f"Nothing was merged, since the model is still at work in {checkout}. Wait for it, "
            "or interrupt it."
        )


def _sessions_in(tree: Worktree) -> MovedWorkspace:
    there = _places_of(tree.path)
    sessions = Sessions(there)
    logs = {name: sessions.path(name) for name in sessions.ids()}
    for name, log in logs.items():
        try:
            release_lock(lock_log(log))
        except InUseError:
            raise WorktreeError(
                f"Session {name} is open in {tree.name}. Discard the worktree from there, or "
                "close that session first."
            ) from None
    if is_open(there):
        raise WorktreeError(f"A session is open in {tree.name}. Close it first.")
    return MovedWorkspace(str(tree.path), there.state, tuple(logs.values()))
