"""Uncommitted work that a fork copied into a worktree, and its originals at the merge. Blocking.

An original gives way to a merge only while it is exactly what was copied, since the worktree's
version then grew out of it. If the merge fails, every original is put back as it was.
"""

import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from .git import ask_git, run_git
from .git_folders import git_folder
from .worktrees import Worktree, git

_COPIED = "branch.{}.mevedel-copied"  # a commit of the files that the worktree began with


def snapshot(checkout: Path) -> str:
    """A git tree of the files as they are, less the ignored ones. The index is left alone."""
    with TemporaryDirectory() as folder:
        index = Path(shutil.copy2(git_folder(checkout) / "index", folder))
        git(checkout, "add", "--all", index=index)
        return git(checkout, "write-tree", index=index)


def keepsake(checkout: Path, subject: str) -> str:
    """A commit of all that a checkout holds, on no branch."""
    making = ["commit-tree", "-p", "HEAD", "-m", subject, snapshot(checkout)]
    nobody = ("user.name=mevedel", "user.email=mevedel@localhost")  # the user may have no name
    return run_git(checkout, making, settings=nobody).decode()[:12]


def copy_uncommitted(source: Path, fresh: Worktree) -> None:
    """Give a new worktree the files of the checkout that it was made from."""
    copied = keepsake(source, f"Fork into {fresh.name}")
    git(fresh.path, "read-tree", "--reset", "-u", copied)
    git(fresh.path, "reset", "--quiet")
    git(source, "config", _COPIED.format(fresh.branch), copied)


@contextmanager
def originals_set_aside(checkout: Path, tree: Worktree, merged: str) -> Iterator[str]:
    """Clear the way to `merged`. Gives a commit that holds the originals, if any had to go."""
    copied = git(checkout, "config", "--default=", "--get", _COPIED.format(tree.branch))
    is_kept = copied.isalnum() and ask_git(checkout, ["rev-parse", "--verify", f"{copied}^"])
    if not (is_kept and (originals := _originals(checkout, copied, merged))):
        yield ""
        return
    present = originals - _differing(checkout, "--diff-filter=D", "HEAD", copied)
    staged = originals & _differing(checkout, "--cached", "HEAD")
    with TemporaryDirectory(dir=git_folder(checkout)) as aside, ExitStack() as undo:
        for number, file in enumerate(checkout / name for name in present):
            if file.is_symlink() or file.is_file():  # and never a submodule's folder
                undo.callback(shutil.move, shutil.move(file, f"{aside}/{number}"), file)
        _stage(checkout, "HEAD", staged)
        undo.callback(_stage, checkout, copied, staged)
        yield copied
        undo.pop_all()


def _originals(checkout: Path, copied: str, merged: str) -> set[str]:
    """The copied files that the merge changes, less those that have moved on in the checkout."""
    differing = partial(_differing, checkout)
    in_the_way = differing(f"{copied}^", copied) & differing("HEAD", merged)
    committed, edited = differing(f"{copied}^", "HEAD"), differing(copied, snapshot(checkout))
    partly_staged = differing("--cached", "HEAD") & differing("--cached", copied)
    return in_the_way - committed - edited - partly_staged


def _differing(checkout: Path, *sides: str) -> set[str]:
    listing = git(checkout, "diff", "-z", "--name-only", "--no-renames", *sides, "--")
    return set(listing.split("\0")[:-1])


def _stage(checkout: Path, commit: str, names: set[str]) -> None:
    """Make the index hold these files as a commit has them."""
    if paths := os.fsencode("".join(f":(literal){name}\0" for name in names)):
        from_input = "--pathspec-from-file=-", "--pathspec-file-nul"
        git(checkout, "reset", "--quiet", *from_input, commit, stdin=paths)
