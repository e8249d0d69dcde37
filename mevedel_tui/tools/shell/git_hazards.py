"""Finds and sets aside what, in a repository that a command made, could make git run a program.

The user's own git would obey such a hook or setting, outside the sandbox. Blocking.
"""

import os
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

from ...host.git import GitError, run_git, split_names
from ...host.git_folders import git_folder
from .git_transaction import REBASE_EXEC, STATE_FOLDERS

_HARMLESS = re.compile(
    r"(core\.(repositoryformatversion|filemode|bare|logallrefupdates|ignorecase|symlinks|autocrlf"
    r"|precomposeunicode|eol|sparsecheckout(cone)?)|extensions\.(objectformat|refstorage)"
    r"|user\.(name|email)|init\.defaultbranch|pull\.(rebase|ff)|submodule\..+\.(url|active)"
    r"|remote\..+\.(url|fetch|tagopt|promisor|partialclonefilter)|branch\..+\.(remote|merge))\n.*"
    r"|(commit|tag)\.gpgsign\nfalse|core\.worktree\n\.\./.*"
)


def hazards_in(marker: Path, repositories: Collection[str]) -> Iterator[Path]:
    """What in a new `.git` could name a program."""
    if marker.is_symlink() or not marker.is_dir():
        if not _leads_into(marker, repositories):
            yield marker
        return
    for folder, subfolders, names in os.walk(marker):
        subfolders[:] = [each for each in subfolders if ".unapproved-" not in each]
        paths = (Path(folder, name) for name in (*subfolders, *names) if ".unapproved-" not in name)
        yield from filter(_is_hazard, paths)


def _leads_into(marker: Path, repositories: Collection[str]) -> bool:
    """Whether it points at a worktree's or a submodule's folder, in one of these repositories."""
    with suppress(OSError, ValueError):
        above, _, inner = os.path.realpath(git_folder(marker.parent)).partition("/.git/")
        plain = re.fullmatch(rf"(modules|worktrees)(/(?!({STATE_FOLDERS}|lfs)(/|$))[^/]+)+", inner)
        return bool(plain) and f"{above}/.git" in repositories
    return False


def _is_hazard(path: Path) -> bool:
    if path.is_symlink():
        return True
    if "refs" in path.parts[path.parts.index(".git") :] and not (path.parent / "HEAD").exists():
        return False  # a branch may have any name
    if path.parent.name == "hooks":
        return path.suffix != ".sample"
    if not path.is_file():
        return False
    if path.name == "commondir":
        return (path.read_bytes(), path.parent.parent.name) != (b"../..\n", "worktrees")
    if path.name == "git-rebase-todo":
        return bool(re.search(REBASE_EXEC, path.read_bytes()))
    return path.name == "config" and not all(map(_HARMLESS.fullmatch, _settings(path)))


def _settings(file: Path) -> list[str]:
    try:
        listing = ["config", "-z", "--list", "--no-includes", "--file", str(file)]
        return split_names(run_git(file.parent, listing, env={"GIT_DIR": os.devnull}))
    except GitError:
        return ["unreadable"]


def set_aside(hazard: Path, ending: str) -> None:
    """Rename a hazard. A repository's settings are written again, with only the harmless ones."""
    settings = _settings(hazard) if hazard.name == "config" and not hazard.is_symlink() else []
    hazard.parent.chmod(hazard.parent.stat().st_mode | 0o700)
    hazard.rename(f"{hazard}.{ending}")
    for setting in filter(_HARMLESS.fullmatch, settings):
        adding = ["config", "--file", str(hazard), "--add", "--", *setting.split("\n", 1)]
        run_git(hazard.parent, adding, env={"GIT_DIR": os.devnull})
