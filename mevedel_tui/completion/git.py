"""What git knows of a workspace, for ranking. Blocking, and empty when git has no answer."""

from pathlib import Path

from ..host.git import ask_git
from .background import utf8_names

MAX_CHANGED = 1000


def changed_files(root: Path) -> frozenset[str]:
    """Modified, staged and untracked files, relative to `root`.

    Where very many are, that says nothing of any one: the untracked are left out, and then all.
    """
    status = ["status", "--porcelain", "-z", "--no-renames", "-uall", "--ignore-submodules=all"]
    every = ask_git(root, status)
    tracked = b"" if every.startswith(b"?") else every.partition(b"\0?? ")[0]
    few = next((each for each in (every, tracked) if each.count(b"\0") <= MAX_CHANGED), b"")
    return frozenset(line[3:] for line in utf8_names(few))
