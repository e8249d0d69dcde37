"""Finding, making and removing a repository's git worktrees. Blocking.

Ours lie outside the repository, so no search, checkpoint or command of another checkout meets
them. No hook runs here, since it could run what the model wrote, and outside the sandbox.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from ..values.errors import MevedelError
from .git import GitError, ask_git, run_git
from .places import Places
from .store import make_private

MAX_NAME_LENGTH = 100
_BASE = "branch.{}.mevedel-base"  # set only on a branch that was made for its worktree
_IDENTITY = ("GIT_AUTHOR_", "GIT_COMMITTER_")


class WorktreeError(MevedelError):
    pass


class Worktree(Struct, frozen=True):
    path: Path
    branch: str  # empty if it is on none

    @property
    def name(self) -> str:
        return self.branch or self.path.name


class Worktrees:
    """Those of the workspace's repository, whoever made them."""

    def __init__(self, places: Places) -> None:
        if not (places.root / ".git").exists():
            raise WorktreeError(f"A worktree needs a git repository, and {places.root} is not one.")
        self._places = places
        self._folder = places.home / ".mevedel" / "worktrees" / self._key()
        listing = git(places.main or places.root, "worktree", "list", "--porcelain")
        main, *linked = map(_parsed, listing.strip().split("\n\n"))
        self.main = replace(main, path=places.main or places.root)  # git names a submodule's wrong
        self.linked = sorted(linked, key=lambda each: not each.path.is_dir())

    def named(self, name: str) -> Worktree | None:
        """By its branch, or else by its folder."""
        by_branch = (each for each in self.linked if each.branch == name)
        folder = name.replace("/", "+")
        by_folder = (e for e in self.linked if e.path.name == folder or str(e.path) == name)
        return next(by_branch, None) or next(by_folder, None)

    def find(self, name: str) -> Worktree:
        """With no name, the one that the workspace is."""
        if found := self.named(name or str(self._places.root)):
            return found
        names = ", ".join(each.name for each in self.linked) or "none"
        problem = f"There is no worktree {name!r}" if name else "Name a worktree"
        raise WorktreeError(f"{problem}. This repository has: {names}.")

    def make(self, name: str, root: Path) -> tuple[Worktree, str]:
        """A worktree on the branch of that name, and a sentence on where it starts.

        A new branch starts at the commit of `root`. If that is a worktree, it has the same base.
        """
        tree = Worktree(self._folder / name.replace("/", "+"), name)
        self._check(name, root)
        if has_branch(root, name):
            start, origin = [name], f"the branch {name}, which was there already"
        else:
            here = git(root, "branch", "--show-current") or "HEAD"
            start, origin = ["-b", name, "HEAD"], f"a new branch from {here}"
        with locked(self._places):
            # With --force, git takes the place of one whose folder was deleted.
            git(root, "worktree", "add", "--force", "--no-checkout", str(tree.path), *start)
            if "-b" in start:
                git(root, "config", _BASE.format(name), self._recorded_base(here) or here)
        try:
            git(tree.path, "reset", "--hard", "--quiet")
        except BaseException:
            self.remove(tree)
            raise
        return tree, f"Made the worktree {name} in {self._places.shown(tree.path)}, on {origin}."

    def base_of(self, tree: Worktree) -> str:
        """The branch that it started from, or else the main checkout's."""
        base = self._recorded_base(tree.branch)
        if has_branch(self.main.path, base):
            return base
        if not self.main.branch:
            raise WorktreeError(f"{self.main.path} is on no branch. Switch to one there first.")
        return self.main.branch

    def checkout_of(self, branch: str) -> Path | None:
        there = (each.path for each in (self.main, *self.linked) if each.branch == branch)
        return next(filter(Path.is_dir, there), None)

    def remove(self, tree: Worktree) -> None:
        """Whatever it holds. Its branch goes too, if that was made for it."""
        was_there = tree.path.is_dir()  # otherwise nobody has looked at what the branch holds
        git(self.main.path, "worktree", "remove", "--force", str(tree.path))
        if was_there and self._recorded_base(tree.branch):
            git(self.main.path, "branch", "-D", tree.branch)

    def _recorded_base(self, branch: str) -> str:
        return git(self.main.path, "config", "--default=", "--get", _BASE.format(branch))

    def _check(self, name: str, root: Path) -> None:
        spelt = ask_git(root, ["check-ref-format", "--branch", name])  # which expands `@{-1}`
        if spelt != os.fsencode(f"{name}\n") or name == "@" or len(spelt) > MAX_NAME_LENGTH + 1:
            raise WorktreeError(
                f"{name!r} cannot name a worktree. Use a name of up to {MAX_NAME_LENGTH} bytes "
                "that git takes for a branch, such as fix-login."
            )
        if checkout := self.checkout_of(name):
            raise WorktreeError(
                f"The branch {name} is checked out in {checkout}. Use another name."
            )
        if not ask_git(root, ["rev-parse", "--verify", "HEAD"]):
            raise WorktreeError("A worktree starts from a commit, and there is none. Commit first.")

    def _key(self) -> str:
        return f"{(self._places.main or self._places.root).name}-{self._places.shared.name[:8]}"


def enter_worktree(places: Places, name: str, may_make: bool) -> tuple[Places, str]:
    """The same working folder in that worktree, and what to tell the user if it was made."""
    trees, said = Worktrees(places), ""
    tree = trees.named(name) if may_make else trees.find(name)
    if not (tree and tree.path.is_dir()):
        source = trees.main.path if (trees.main.path / ".git").exists() else places.root
        tree, said = trees.make(tree.name if tree else name, source)
        if git(source, "status", "--porcelain"):
            said += f" What is not committed in {source} is not in it."
    return places_in(tree.path, places), said


def places_in(checkout: Path, places: Places) -> Places:
    cwd = checkout / places.cwd.relative_to(places.root)
    there = Places.find(checkout)
    cwd = cwd.resolve() if cwd.is_dir() and cwd.resolve().is_relative_to(there.root) else there.root
    return replace(places, root=there.root, main=there.main, cwd=cwd, linked=None)


def git(root: Path, *arguments: str, stdin: bytes = b"", index: Path | None = None) -> str:
    """Git for work that the user asked for: with their name and filters, and no time limit."""
    env = {name: value for name, value in os.environ.items() if name.startswith(_IDENTITY)}
    env |= {"GIT_INDEX_FILE": str(index)} if index else {}
    output = run_git(root, arguments, stdin=stdin, env=env, timeout=None, users_drivers=True)
    return os.fsdecode(output).removesuffix("\n")


def has_branch(root: Path, name: str) -> bool:
    try:
        return bool(git(root, "show-ref", "--verify", f"refs/heads/{name}"))
    except GitError:
        return False


@contextmanager
def locked(places: Places) -> Iterator[None]:
    """One client at a time, since git fails where it could wait."""
    from filelock import FileLock

    make_private(places.shared)
    with FileLock(places.shared / "worktrees.lock", mode=0o600):
        yield


def _parsed(record: str) -> Worktree:
    fields = dict(line.partition(" ")[::2] for line in record.split("\n"))
    path = Path(fields["worktree"]).resolve()
    return Worktree(path, fields.get("branch", "").removeprefix("refs/heads/"))
