"""The files that git's settings point to. It blocks, and git is asked only after they change."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from msgspec import Struct

from ..host.file_status import is_there
from ..host.git import GitError, run_git, split_names
from ..host.git_folders import git_folder
from ..host.places import Places
from .hook_scripts import hook_scripts

_NAMING_FILES = ("core.excludesfile", "core.attributesfile", "commit.template", "core.hookspath")
_INCLUDES = r"include(if\..*)?\.path"
_NAMING_PROGRAMS = (
    r"core\.(fsmonitor|sshcommand|editor|pager|askpass)|diff\.external|credential.*\.helper"
    r"|(filter|diff|merge|gpg)\..*(clean|smudge|process|textconv|command|driver|program)"
)


class _Setting(Struct, frozen=True):
    scope: str
    source: str
    name: str
    value: str


def user_git_files(places: Places) -> Iterator[str]:
    """The user's own settings, with what they include and name. A repository's have no say."""
    for each in _settings(places):
        if each.scope == "global":
            yield each.source
            if each.name in _NAMING_FILES:
                yield _path(each.value, places)


def git_hooks(places: Places) -> Iterator[str]:
    """The folder that `core.hooksPath` names, and the scripts that hooks are links to."""
    named = [_path(s.value, places) for s in _settings(places) if s.name == "core.hookspath"]
    # Husky points git at `.husky/_`, whose scripts run those one level up.
    folders = [each.removesuffix("/_") for each in named]
    yield from (each for each in folders if each != str(places.root))
    for folder in (*folders, f"{places.root}/.git/hooks"):
        with suppress(OSError), os.scandir(folder) as entries:
            yield from [os.path.realpath(each) for each in entries if each.is_symlink()]


def git_programs(places: Places) -> Iterator[str]:
    """The files that git's settings include, and those in the commands that they name."""
    for each in _settings(places):
        if re.fullmatch(_INCLUDES, each.name):
            beside = os.path.dirname(places.root / each.source)
            yield os.path.normpath(os.path.join(beside, os.path.expanduser(each.value)))
        elif re.fullmatch(_NAMING_PROGRAMS, each.name):
            yield from hook_scripts([each.value], places)


def git_setting(places: Places, pattern: str) -> str:
    """The value of the last setting whose name matches, or nothing."""
    values = [each.value for each in _settings(places) if re.fullmatch(pattern, each.name)]
    return values[-1] if values else ""


def _path(value: str, places: Places) -> str:
    return os.path.normpath(places.root / os.path.expanduser(value))


def _settings(places: Places) -> tuple[_Setting, ...]:
    config = os.environ.get("XDG_CONFIG_HOME") or f"{places.home}/.config"
    named = os.environ.get("GIT_CONFIG_GLOBAL", "")
    files = [f"{places.home}/.gitconfig", f"{config}/git/config", named]
    with suppress(OSError):
        folder = git_folder(places.root)
        files += (f"{folder}/{name}" for name in ("config", "config.worktree", "../../config"))
    present = filter(os.path.isfile, filter(is_there, files))
    stamps = tuple((each, os.stat(each).st_ctime_ns) for each in present)
    return _listed(places.root, stamps) if stamps else ()


@lru_cache(maxsize=256)
def _listed(root: Path, stamps: object) -> tuple[_Setting, ...]:
    try:
        fields = split_names(run_git(root, "config -z --list --show-scope --show-origin".split()))
    except GitError:
        return ()
    return tuple(
        _Setting(scope, origin.removeprefix("file:"), *pair.partition("\n")[::2])
        for scope, origin, pair in zip(fields[::3], fields[1::3], fields[2::3], strict=False)
        if origin.startswith("file:")
    )
