"""What a confined command may see and change, worked out afresh for each command.

All paths here are real paths. How they are enforced is up to bubblewrap.py and seatbelt.py.
"""

import os
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Literal

from msgspec import Struct

from ...host.git import tracked_files
from ...host.git_folders import common_folder, git_folder
from ...permissions.files import FilePolicy
from ...permissions.git_settings import git_hooks
from ...permissions.made_files import MadeFiles
from ...permissions.protected import enclosing, is_within
from ...permissions.read_map import links_on_the_way, real_paths
from ...permissions.rules import PathRules, split_glob
from ...permissions.secret_scan import Findings, SecretScan
from ...permissions.toolchains import wanted_caches

MAX_FOLDERS_OUTSIDE = 5_000  # searched for secrets, in each folder that the user has opened

# `closed` is off the map, `hidden` is kept back from it, and `temporary` is the session's own.
Exposure = Literal["read", "write", "temporary", "closed", "hidden"]


class Confinement(Struct, frozen=True):
    files: FilePolicy
    cwd: str
    changes_workspace: bool
    layers: dict[str, Exposure]  # outer paths first; the deepest that applies wins
    links: dict[str, str]  # symbolic links in closed folders that lead to open ones
    pinned: list[str]  # folders whose renaming would carry a file out from under its rule
    repositories: list[str]  # each guarded `.git`
    run_by_hooks: list[str]
    # The sandbox fills these two in as it starts the command.
    observers: list[Callable[[str], str]] = []  # each gives a note on the command, or ""
    alarms: list[Callable[[], list[str]]] = []  # each gives paths for `uncovered`

    def uncovered(self) -> list[str]:
        """The hidden files that the sandbox has stopped hiding, since they were replaced."""
        return [path for alarm in self.alarms for path in alarm()]

    def exposure(self, path: str) -> Exposure:
        return _exposure(path, self.layers)

    def paths(self, *exposures: Exposure) -> list[str]:
        return [path for path, exposure in self.layers.items() if exposure in exposures]


def confine(
    files: FilePolicy,
    extra: Iterable[str],
    changes_workspace: bool,
    opened: Collection[str] = (),
    made: MadeFiles | None = None,
) -> Confinement:
    """Work out one command's confinement.

    Blocking. `extra` holds the user's own writable folders, `opened` what the command names.
    """
    places, roots = files.places, [str(each) for each in files.places.folders]
    make_mount_points(files, changes_workspace)
    named = [each for each in opened if not files.scratch.holds(each)]
    opened = real_paths(named)
    granted = [str(each) for each in tuple(files.grants) if each.is_file()]
    added = real_paths(str(places.absolute(each)) for each in extra)
    beyond = [*added, *real_paths(_matched(files, files.allow.read, files.allow_survey)), *opened]
    found = _surveyed(files, beyond)
    ruled_out = real_paths([*found.ruled_out, *_ruled_out_elsewhere(files, opened)])
    secrets = real_paths(
        [*_untracked(files, found), *filter(files.secret, files.protected.secret_places)]
    )
    hidden = {*ruled_out, *secrets} - set(opened)
    own = files.protected.guarded_places
    repositories = [at for at in found.repositories if at in own or not (made and made.holds(at))]
    hooked = files.run_by_hooks([Path(at).parent for at in repositories if _names_hooks(at)])
    guarded = real_paths([*_guarded(files, repositories), *hooked])

    wanted = _layer(files.map.closed, "closed") | _temporary(files)
    wanted |= _layer([*files.map.open, *beyond, *real_paths(granted), *roots], "read")
    wanted |= _layer([*roots, *files.map.caches, *added] if changes_workspace else [], "write")
    layers = _combined(wanted, hidden, set(opened), guarded)
    links = files.map.links | links_on_the_way([*named, *granted, *_fixed_parts(files.allow.read)])
    unseen = ("closed", "temporary")
    secret_places = filter(files.protected.secret_place, secrets)
    return Confinement(
        files,
        cwd=str(places.command_folder()),
        changes_workspace=changes_workspace,
        layers=layers,
        links={at: to for at, to in links.items() if _exposure(at, layers) in unseen},
        pinned=_parents([*ruled_out, *guarded, *secret_places], layers),
        repositories=repositories,
        run_by_hooks=hooked,
    )


def by_depth(paths: Iterable[str]) -> list[str]:
    return sorted(paths, key=lambda path: (path.rstrip("/").count("/"), path))


def _exposure(path: str, layers: Mapping[str, Exposure]) -> Exposure:
    return layers.get(path) or layers.get(enclosing(path, layers), "closed")


def _layer(paths: Iterable[str], exposure: Exposure) -> dict[str, Exposure]:
    return dict.fromkeys(paths, exposure)


def _combined(
    wanted: dict[str, Exposure], hidden: set[str], opened: set[str], guarded: list[str]
) -> dict[str, Exposure]:
    """The fewest layers that say it all. Hiding and guarding never show what was closed."""
    layers: dict[str, Exposure] = {}
    for path in by_depth({*wanted, *hidden, *guarded}):
        above, exposure = _exposure(path, layers), wanted.get(path)
        if path not in opened and enclosing(path, hidden) and above in ("hidden", "closed"):
            continue
        if exposure is None or (exposure, above) == ("read", "write"):
            exposure = above
        if path in hidden and exposure in ("read", "write"):
            exposure = "hidden"
        elif exposure == "write" and (path in guarded or enclosing(path, guarded)):
            exposure = "read"
        if exposure != above or wanted.get(path) == "temporary":
            layers[path] = exposure
    return layers


def _temporary(files: FilePolicy) -> dict[str, Exposure]:
    scratch = files.scratch
    if scratch.private():
        return _layer(scratch.folders, "temporary")
    foreign = (each for each in scratch.foreign if not os.path.islink(each))
    return _layer(foreign, "closed") | _layer(scratch.folders, "write")


def make_mount_points(files: FilePolicy, changes_workspace: bool) -> None:
    """Make the folders to mount. A command cannot make a cache, and must not make a guarded one."""
    places = files.places
    ours = (places.config, places.user_state, *map(Path, git_hooks(places)))
    for folder in (each for each in ours if changes_workspace and each.is_relative_to(places.root)):
        with suppress(OSError):
            folder.mkdir(0o700, parents=True, exist_ok=True)
    for cache in wanted_caches(places, installs=changes_workspace):
        with suppress(OSError):
            Path(cache).mkdir(0o700, parents=True)
            files.redraw_map()


def _surveyed(files: FilePolicy, beyond: Iterable[str]) -> Findings:
    """The secrets and repositories in the workspace, and in folders that the user has opened."""
    found = Findings([], [], [])
    for part in (files.survey.below(str(each)) for each in files.places.folders):
        found.ruled_out += part.ruled_out
        found.secrets += part.secrets
        found.repositories += part.repositories
    for folder in filter(os.path.isdir, beyond):
        if not files.in_workspace(folder) and not files.map.holds(folder):
            more = files.survey.below(folder, most=MAX_FOLDERS_OUTSIDE)
            found.ruled_out += more.ruled_out
            if not files.secret(folder):
                found.secrets += more.secrets
    return found


def _untracked(files: FilePolicy, found: Findings) -> list[str]:
    """The secrets to hide. A committed fixture is needed by tests, and git shows it anyway."""
    tracked = {f"{top}/": tracked_files(top) for top in files.places.folders if found.secrets}
    files.ever_hidden.update(
        path
        for path in found.secrets
        if not any(path.removeprefix(top) in names for top, names in tracked.items())
        or files.protected.secret_place(path)
    )
    return [path for path in found.secrets if path in files.ever_hidden]


def _ruled_out_elsewhere(files: FilePolicy, opened: Collection[str]) -> Iterator[str]:
    """What the workspace's survey does not see: named paths, and patterns outside it."""
    yield from _matched(files, files.deny.read, files.survey)
    yield from _matched(files, files.ask.read, files.survey)
    denied = SecretScan(
        files.protected, lambda path: bool(files.deny.read.matching(path)), files.secret
    )
    for folder in filter(os.path.isdir, opened):
        if files.withheld(folder):
            yield from denied.below(folder).ruled_out


def _names_hooks(marker: str) -> bool:
    """Whether it is worth asking git what this repository's settings run."""
    with suppress(OSError, ValueError):
        config = common_folder(git_folder(Path(marker).parent)) / "config"
        named = rb"(?i)hookspath|fsmonitor|\[(include|filter|diff|merge)"
        return config.is_file() and bool(re.search(named, config.read_bytes()))
    return False


def _guarded(files: FilePolicy, repositories: list[str]) -> Iterator[str]:
    """The paths that stay read-only even inside a writable folder."""
    places = files.places
    for marker in repositories:
        yield marker
        with suppress(OSError, ValueError):
            yield str(common_folder(git_folder(Path(marker).parent)))
    yield from files.protected.guarded_places
    yield from _matched(files, files.deny.write, files.write_survey)
    # Git ignores these and no checkpoint holds them, so `git clean -x` would be their end.
    yield from (f"{origin}/memory" for origin in places.origins.values())
    yield f"{places.local}/shared"


def _fixed_parts(rules: PathRules) -> list[str]:
    return [split_glob(glob)[0] or "/" for _, glob in rules.globs if glob[:1] in "/"]


def _matched(files: FilePolicy, rules: PathRules, survey: SecretScan) -> Iterator[str]:
    """The paths that rules cover. What an allow rule spells through a link, it does not cover."""
    allowing, root = rules is files.allow.read, str(files.places.root)
    for rule, glob in rules.globs:
        fixed, rest = split_glob(glob)
        if glob[:1] not in "/" or (is_within(fixed, root) if allowing else not rule.pattern):
            continue
        if rest in ("", "/**"):
            yield fixed or "/"
        elif survey is not files.survey or fixed != root:
            depth = float("inf") if "**" in rest else rest.count("/")
            found = survey.below(fixed or "/", depth).ruled_out
            yield from (path for path in found if not (allowing and os.path.islink(path)))


def _parents(paths: Iterable[str], layers: Mapping[str, Exposure]) -> list[str]:
    """The writable folders above these paths."""
    parents: dict[str, None] = {}
    for path in paths:
        while (path := os.path.dirname(path)) not in layers and _exposure(path, layers) == "write":
            parents[path] = None
    return list(parents)
