"""What git knows of a workspace. Blocking, read-only, and empty when git has no answer.

A repository's own settings can name programs: a file-system monitor, hooks, content filters, a
transport for lazy fetches. Each is switched off here, and submodules, with theirs, are not entered.
"""

import os
import re
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

from .background import started, utf8_names

GIT_SECONDS = 20
MAX_CHANGED = 1000

_HARMLESS = ("core.fsmonitor=", f"core.hooksPath={os.devnull}", "core.preloadIndex=false")
_OFFLINE = {"GIT_OPTIONAL_LOCKS": "0", "GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none"}
_NAMEABLE = re.compile("[^=]+")  # what `-c NAME=VALUE` can reach
_NO_FILTER = ("clean=", "process=", "required=false")


def changed_files(root: Path) -> frozenset[str]:
    """Modified, staged and untracked files, relative to `root`.

    Where very many are, that says nothing of any one: the untracked are left out, and then all.
    """
    keys = os.fsdecode(_git(root, ["config", "-z", "--name-only", "--list"])).split("\0")[:-1]
    filters = {key.rpartition(".")[0] for key in keys if key.startswith("filter.")}
    if not keys or not all(map(_NAMEABLE.fullmatch, filters)):
        return frozenset()
    unfiltered = [f"{name}.{setting}" for name in filters for setting in _NO_FILTER]
    status = ["status", "--porcelain", "-z", "--no-renames", "-uall", "--ignore-submodules=all"]
    every = _git(root, status, unfiltered)
    tracked = b"" if every.startswith(b"?") else every.partition(b"\0?? ")[0]
    few = next((each for each in (every, tracked) if each.count(b"\0") <= MAX_CHANGED), b"")
    return frozenset(line[3:] for line in utf8_names(few))


def tracked_though_ignored(root: Path) -> list[str]:
    return utf8_names(_git(root, ["ls-files", "-z", "--cached", "--ignored", "--exclude-standard"]))


def _git(root: Path, arguments: Sequence[str], settings: Sequence[str] = ()) -> bytes:
    # A relative PATH entry would find a program of the repository's.
    git = shutil.which("git", path=os.pathsep.join(filter(os.path.isabs, os.get_exec_path())))
    if not git or not (root / ".git").exists():
        return b""
    overrides = [part for setting in (*_HARMLESS, *settings) for part in ("-c", setting)]
    environ = {name: value for name, value in os.environ.items() if name != "GIT_CONFIG"}
    command = [git, f"--work-tree={root}", *overrides, *arguments]
    try:
        with started(command, root, environ | _OFFLINE) as process:
            output = process.communicate(timeout=GIT_SECONDS)[0]
    except (OSError, subprocess.TimeoutExpired):
        return b""
    return b"" if process.returncode else output
