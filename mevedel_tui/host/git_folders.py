"""Where git keeps a checkout's history, as the pointers between its folders say. Blocking.

Whoever can write in a checkout can forge its `.git` file. So before trusting the folder that it
names, check that the folder names the checkout in turn.
"""

import os
import re
from pathlib import Path


def git_folder(root: Path) -> Path:
    """`.git`, or the folder that it names in a linked worktree or a submodule."""
    return root / (_text(root / ".git").removeprefix("gitdir:").strip() or ".git")


def common_folder(own: Path) -> Path:
    """The git folder that a repository's worktrees share, given that of one of them."""
    return (own / pointer).resolve() if (pointer := _text(own / "commondir")) else own


def linked_checkout(own: Path) -> Path | None:
    """The checkout that a linked worktree's git folder names."""
    marker = (own / pointer).resolve() if (pointer := _text(own / "gitdir")) else None
    return marker.parent if marker and marker.name == ".git" else None


def submodule_checkout(own: Path) -> Path | None:
    """The checkout that a submodule's git folder names."""
    setting = re.search(r"(?m)^\s*worktree = (.*)", _text(own / "config"))
    return (own / setting[1]).resolve() if setting else None


def _text(file: Path) -> str:
    return os.fsdecode(file.read_bytes()).strip() if file.is_file() else ""
