"""Which files a git command may show from git's own copies, which no sandbox hides.

Git is asked only for names, at the workspace root, and is given none of the command's options.
"""

import os
import re
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

from .git import before_paths, run_git, split_options
from .programs import Reach, has_option, operands

_TAKE_PATHS = ("diff", "log", "show", "grep", "blame")
_TAKES_NO_VALUE = r"(?s)[^-].*|--.*=.*|-\w*\d|-[pwi]|--(cached|staged|patch|stat|oneline|no-.*)"

_TRACKED = ("ls-files",)
_STAGED = ("diff", "--cached", "--name-only", "--no-renames")
_UNSTAGED = ("diff-files", "--name-only", "--ignore-submodules")


def copies_shown(
    root: Path, folder: str, arguments: Sequence[str], reach: Reach, confined: bool
) -> list[str]:
    """Absolute paths. In the sandbox, git takes the hidden working files for unchanged."""
    listings: list[Sequence[str]] = [_TRACKED]
    if reach != "history":
        listings = [_STAGED] * (reach == "staged") + [_UNSTAGED] * (not confined)
    name, *rest = split_options(arguments)[1]
    scope = [os.path.relpath(path, root) for path in _scope(name, rest, root, folder)]
    names = "".join(run_git(root, [*listing, "-z", "--", *scope]) for listing in listings)
    return [f"{root}/{each}" for each in names.split("\0")[:-1]]


def _scope(name: str, arguments: Sequence[str], root: Path, folder: str) -> list[str]:
    """The paths that surely limit what it shows. With none, it may show any file."""
    named = operands(before_paths(arguments))
    if name != "grep" and any(":" in word for word in named):  # `HEAD:src/a.py`
        blobs = [f"{root}/{word.partition(':')[2]}" if ":" in word else "" for word in named]
        return blobs if all(map(os.path.isfile, blobs)) and "./" not in "".join(named) else []
    if name not in _TAKE_PATHS or has_option(arguments, "--full-diff --follow"):
        return []
    if "--" in arguments:
        paths = list(arguments[arguments.index("--") + 1 :])
    else:
        paths = _bare_paths(name, arguments, folder)
    magic = any(path.startswith(":") for path in paths)
    return [] if magic else [os.path.join(folder, path) for path in paths]


def _bare_paths(name: str, arguments: Sequence[str], folder: str) -> list[str]:
    """None at all, if one of them could be a pattern or the value of an option."""
    words = [(before, word) for before, word in pairwise([name, *arguments]) if word[:1] != "-"]
    paths = [
        (before, word)
        for before, word in words[name == "grep" :]
        if re.search(r"[*?[:]", word) or os.path.lexists(os.path.join(folder, word))
    ]
    sure = all(re.fullmatch(_TAKES_NO_VALUE, before) for before, _ in paths)
    patterns = name == "grep" and has_option(arguments, "-e -f -A -B -C -m")
    return [word for _, word in paths] if sure and not patterns else []
