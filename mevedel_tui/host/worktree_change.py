"""All the work in one worktree, committed or not: to review, to copy or to merge. Blocking.

A merge is worked out in the worktree. The other checkout is only ever fast-forwarded, which git
does whole or not at all, so no conflict reaches it. Of its uncommitted work, only what a fork
copied into the worktree is ever replaced.
"""

import re
from collections.abc import Callable
from itertools import groupby
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from ..values.text import counted
from .git import GitError, drivers_off
from .git_folders import git_folder
from .worktree_copies import originals_set_aside, snapshot
from .worktrees import Worktree, WorktreeError, Worktrees, git

_LISTED_FILES = 10
_CAREFUL = ("--no-autostash", "--no-overwrite-ignore", "--no-squash")


class ChangedFile(Struct, frozen=True):
    status: str  # git's letter, such as A for added
    name: str
    patch: str = ""  # as git prints it. A withheld file has none


class WorktreeDiff(Struct, frozen=True):
    checkout: Path
    commits: str  # a line for each
    totals: str  # as `git diff --stat` prints them
    files: tuple[ChangedFile, ...]

    @property
    def text(self) -> str:
        parts = self.commits, self.totals, "\n".join(x.patch for x in self.files if x.patch)
        return "\n".join(f"{part}\n" for part in parts if part)


class WorktreeChange:
    def __init__(self, trees: Worktrees, tree: Worktree) -> None:
        self.tree, self.base = tree, trees.base_of(tree)
        self._checkout = trees.checkout_of(self.base)
        self._ref = f"refs/heads/{self.base}"
        if not tree.path.is_dir():
            raise WorktreeError(f"The folder of {tree.name} is gone. Open or discard the worktree.")

    def unmerged(self) -> str:
        """In a few words, or nothing if the base has it all."""
        commits = int(self._git("rev-list", "--count", f"{self._ref}..HEAD"))
        files = len(_names(self._git("status", "--porcelain", "-z", "--no-renames", "-uall")))
        counts = {"commit": commits, "uncommitted file": files}
        return " and ".join(counted(count, noun) for noun, count in counts.items() if count)

    def diff(self, withheld: Callable[[str], bool]) -> WorktreeDiff:
        """Its commits, its files, and the lines of those that are not withheld."""
        log = self._git("log", "--reverse", "--format=%h %s", f"{self._ref}..HEAD", "--")
        ends = self._start(), snapshot(self.tree.path)
        every = _files(self._git("diff-tree", "-r", "-z", "--name-status", *ends))
        hidden = [each for each in every if withheld(str(self.tree.path / each.name))]
        shown = "--find-renames", *ends, *_all_but([each.name for each in hidden])
        files = _files(self._git("diff-tree", "-r", "-z", "--name-status", *shown))
        patches = _by_file(self._git("diff-tree", "--patch", *shown))
        files = [replace(each, patch=patch) for each, patch in zip(files, patches, strict=True)]
        totals = self._git("diff-tree", "--stat", "--find-renames", *ends)
        return WorktreeDiff(self.tree.path, log, totals, (*files, *hidden))

    def merge(self, message: str, is_secret: Callable[[str], bool]) -> str:
        """Commit what is uncommitted, but for new secret files, and bring the base up to it."""
        self._require_mergeable()
        new = _names(self._git("ls-files", "-z", "--others", "--exclude-standard"))
        secrets = [name for name in new if is_secret(str(self.tree.path / name))]
        self._commit(message, secrets)
        left = f" Not committed, as they may hold secrets: {_few(secrets)}." if secrets else ""
        if not (commits := int(self._git("rev-list", "--count", f"{self._ref}..HEAD"))):
            return f"{self.base} has all of {self.tree.name} already.{left}"
        onto = self._git("rev-parse", self._ref)
        merged = self._git("rev-parse", "HEAD") if self._start() == onto else self._joined(onto)
        if originals := self._advance(onto, merged):
            left += " It replaced the uncommitted changes that the worktree began with."
            left += f" Commit {originals} keeps them as they were."
        self._git("merge", "--ff-only", *_CAREFUL, merged)
        return f"Merged {counted(commits, 'commit')} of {self.tree.name} into {self.base}.{left}"

    def _require_mergeable(self) -> None:
        tree = self.tree
        if not tree.branch:
            raise WorktreeError(f"{tree.path} is on no branch. Finish its rebase, or make one.")
        self._refuse_conflicts()
        changed = self._git(
            "diff-tree", "-r", "-z", "--name-only", self._start(), snapshot(tree.path)
        )
        asked = ("check-attr", "-z", "--stdin", "filter", "merge")
        facts = _names(git(tree.path, *asked, stdin=changed.encode(errors="surrogateescape")))
        off = drivers_off(tree.path, users=True)
        for name, kind, driver in zip(facts[::3], facts[1::3], facts[2::3], strict=True):
            if f"{kind}.{driver}" in off:
                raise WorktreeError(
                    f"{name} needs the program in {kind}.{driver}, which the repository's own "
                    f"settings name, and so is not run. Commit and merge {tree.name} with git."
                )

    def _commit(self, message: str, left_out: list[str]) -> None:
        self._git("add", "--all", *_all_but(left_out))
        merging = (git_folder(self.tree.path) / "MERGE_HEAD").exists()
        if merging or self._git("diff", "--cached", "--name-only"):
            subject = f"Merge {self.base} into {self.tree.name}" if merging else message
            self._git("commit", "--quiet", "--message", subject)

    def _joined(self, onto: str) -> str:
        """A merge commit whose first parent is the base."""
        try:
            self._git("merge", "--no-commit", "--no-ff", *_CAREFUL, onto)
        except GitError:
            self._refuse_conflicts()
            raise
        files = self._git("write-tree")
        self._git("merge", "--abort")
        signed = (
            self._git("config", "--type=bool", "--default=false", "--get", "commit.gpgsign")
            == "true"
        )
        options = ["-p", onto, "-p", "HEAD", "-m", f"Merge branch '{self.tree.branch}'"]
        return self._git("commit-tree", *options, *(["-S"] if signed else []), files)

    def _advance(self, old: str, new: str) -> str:
        """Move the base. Returns a commit of the uncommitted originals that gave way, if any."""
        if not self._checkout:
            self._git("update-ref", "-m", f"merge {self.tree.name}", self._ref, new, old)
            return ""
        if not (self._checkout / ".git").exists():
            raise WorktreeError(f"Git does not say where {self.base} is. Merge with git there.")
        try:
            with originals_set_aside(self._checkout, self.tree, new) as originals:
                git(self._checkout, "merge", "--ff-only", *_CAREFUL, new)
        except GitError as error:
            raise WorktreeError(
                f"Nothing was merged, and {self._checkout} is as it was. Commit or stash what is "
                f"in the way there, and merge again.\n{error}"
            ) from error
        return originals

    def _refuse_conflicts(self) -> None:
        if names := _names(self._git("diff", "-z", "--name-only", "--diff-filter=U")):
            raise WorktreeError(
                f"{self.tree.name} conflicts with {self.base} in {_few(names)}. Nothing was "
                f"merged. Resolve the conflicts in {self.tree.path}, or ask the model there to, "
                "then `git add` the files and merge again. `git merge --abort` there backs out."
            )

    def _start(self) -> str:
        """Where it left the base. While a conflict is resolved, that is what is being merged in."""
        merging = (git_folder(self.tree.path) / "MERGE_HEAD").exists()
        return self._git("merge-base", self._ref, "HEAD", *(["MERGE_HEAD"] if merging else []))

    def _git(self, *arguments: str) -> str:
        return git(self.tree.path, *arguments)


def _files(listing: str) -> list[ChangedFile]:
    """Read what `--name-status -z` prints, where a renamed file has its old name first."""
    fields, files = iter(_names(listing)), []
    for status in fields:
        if status.startswith("R"):
            next(fields)
        files.append(ChangedFile(status[0], next(fields)))
    return files


def _by_file(patch: str) -> list[str]:
    """Split git's patch. A file that has become a link has two parts, under the same heading."""
    parts = re.split(r"\n(?=diff --git )", patch) if patch else []
    return ["\n".join(same) for _, same in groupby(parts, lambda part: part.partition("\n")[0])]


def _all_but(names: list[str]) -> list[str]:
    return ["--", ".", *(f":(exclude,literal){name}" for name in names)]


def _names(listing: str) -> list[str]:
    return listing.split("\0")[:-1]


def _few(names: list[str]) -> str:
    distinct = list(dict.fromkeys(names))
    return ", ".join(distinct[:_LISTED_FILES]) + (", …" if distinct[_LISTED_FILES:] else "")
