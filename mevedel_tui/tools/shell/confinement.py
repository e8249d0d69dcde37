"""What a confined command may see and change, worked out afresh for each command.

All paths here are real paths. How they are enforced is up to bubblewrap.py and seatbelt.py.
"""

import os
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress

from msgspec import Struct

from ...permissions.files import FilePolicy
from ...permissions.protected import enclosing, is_within
from ...permissions.rules import PathRules, split_glob
from ...permissions.scratch import neighbourhoods, temporary_folders
from ...permissions.survey import Findings, Survey
from ...workspace.places import Places

_CACHES = """
    .cache Library/Caches .npm .yarn/berry/cache .local/share/pnpm/store .bun/install/cache
    .cargo/registry .cargo/git go/pkg/mod .gradle/caches .m2/repository .nuget/packages
""".split()


class Confinement(Struct, frozen=True):
    """Of two paths that apply, the deeper one wins. All else is read-only."""

    cwd: str
    changes_workspace: bool
    writable: list[str]
    read_only: list[str]
    hidden: list[str]
    opened: list[str]  # what this command was allowed to read inside a hidden folder
    pinned: list[str]  # folders whose renaming would carry a file out from under its rule
    misleading: bool  # something of the workspace is hidden in a way that raises no error


def is_loaded_unasked(path: str) -> bool:
    """Whether it is a settings file that test runners and package managers open by themselves."""
    return re.search(r"/\.(env[^/]*|npmrc|netrc|pypirc)$|\.env$", path) is not None


def confine(
    files: FilePolicy, extra: Iterable[str], changes_workspace: bool, opened: Collection[str] = ()
) -> Confinement:
    """Blocking. `extra` holds the user's own writable folders."""
    places, root = files.places, str(files.places.root)
    found = files.survey.below(root)
    ruled_out = _real([*found.ruled_out, *_ruled_out_elsewhere(files, opened)])
    secrets = _real([*found.secrets, *filter(files.secret, files.protected.secret_places)])
    hidden = {*ruled_out, *secrets} - set(opened)
    guarded = _real(_guarded(files, found))
    changeable = [root, *_caches(places), *(str(places.absolute(each)) for each in extra)]
    writable = _real(temporary_folders() + (changeable if changes_workspace else []))
    fenced = neighbourhoods(places) + ([] if changes_workspace else [root])
    return Confinement(
        str(places.cwd),
        changes_workspace,
        [path for path in writable if changes_workspace or not is_within(path, root)],
        [path for path in fenced if path not in writable or not changes_workspace] + guarded,
        sorted(hidden),
        [path for path in _real(opened) if enclosing(path, hidden)],
        _parents([*ruled_out, *guarded, *_real(files.protected.secret_places)], root),
        any(is_within(p, root) and (is_loaded_unasked(p) or os.path.isdir(p)) for p in hidden),
    )


def _real(paths: Iterable[str]) -> list[str]:
    """Those that exist: a mount point that had to be made would stay behind."""
    return list(dict.fromkeys(os.path.realpath(path) for path in paths if os.path.exists(path)))


def _caches(places: Places) -> list[str]:
    cache = places.absolute(os.environ.get("XDG_CACHE_HOME") or "~/.cache")
    # A command could neither make the first for itself, nor be kept from making the others.
    ours = [each for each in (places.config, places.user_state) if each.is_relative_to(places.root)]
    for folder in (cache, *ours):
        with suppress(OSError):
            folder.mkdir(0o700, parents=True, exist_ok=True)
    return [str(cache), *(str(places.home / name) for name in _CACHES)]


def _ruled_out_elsewhere(files: FilePolicy, opened: Collection[str]) -> Iterator[str]:
    """What the workspace's survey does not see: named paths, and patterns outside it."""
    yield from _matched(files, files.deny.read, files.survey)
    yield from _matched(files, files.ask.read, files.survey)
    denied = Survey(
        files.protected, lambda path: bool(files.deny.read.matching(path)), files.secret
    )
    for folder in filter(os.path.isdir, opened):
        if files.withheld(folder):
            yield from denied.below(folder).ruled_out


def _guarded(files: FilePolicy, found: Findings) -> Iterator[str]:
    yield from found.repositories
    yield from files.protected.guarded_places
    yield from _matched(files, files.deny.write, files.write_survey)


def _matched(files: FilePolicy, rules: PathRules, survey: Survey) -> Iterator[str]:
    for rule, glob in rules.globs:
        fixed, rest = split_glob(glob)
        if rule.address or not rule.pattern:
            continue
        if rest in ("", "/**"):
            yield fixed
        elif survey is not files.survey or fixed != str(files.places.root):
            depth = float("inf") if "**" in rest else rest.count("/")
            yield from survey.below(fixed or "/", depth).ruled_out


def _parents(paths: Iterable[str], root: str) -> list[str]:
    parents: dict[str, None] = {}
    for path in paths:
        while is_within(path := os.path.dirname(path), root) and path != root:
            parents[path] = None
    return list(parents)
