"""What may be read outside the workspace with no question. Tools and the sandbox share it.

All that is not on the map is closed. Secrets and the user's rules apply on top of it.
"""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from glob import escape, glob

from ..definitions.discovery import BUNDLED
from ..host.places import Places
from ..setups.locations import definition_folders, personal_folders
from .git_settings import user_git_files
from .protected import enclosing, is_within
from .toolchains import caches, toolchains

_SYSTEM = """
    /usr /bin /sbin /lib /lib32 /lib64 /libx32 /etc /opt /sys /snap /nix/store /nix/var/nix/profiles
    /gnu/store /home/linuxbrew /var/cache /var/lib/dpkg /var/lib/apt /var/lib/rpm /var/lib/pacman
    /var/lib/texmf /run/current-system /run/wrappers /run/opengl-driver
    /System/Library /System/Cryptexes /System/Volumes/Preboot /Library /Applications /var/db
    /var/select
    /proc/cpuinfo /proc/meminfo /proc/version /proc/loadavg /proc/uptime /proc/stat /proc/sys
""".split()
_MOST_LINKS = 40  # as the kernel has it


class ReadMap:
    """The open and closed folders, as they stood when it was made, which blocks."""

    def __init__(self, places: Places) -> None:
        self.caches = real_paths(caches(places))
        spelt = [*_SYSTEM, *caches(places), *toolchains(places), *user_git_files(places)]
        spelt = [each for each in dict.fromkeys([*spelt, *_skills(places)]) if os.path.exists(each)]
        self.closed = list(_surroundings(places))
        self.open = [each for each in real_paths(spelt) if each not in self.closed]
        ways = [*spelt, os.path.expanduser("~"), str(places.linked or places.root)]
        self.links = links_on_the_way(ways)
        self._verdicts = dict.fromkeys(spelt + self.open, True) | dict.fromkeys(self.closed, False)

    def holds(self, path: str) -> bool:
        """Whether a path is open, going by its spelling. Of two entries, the deeper one wins."""
        nearest = path if path in self._verdicts else enclosing(path, self._verdicts)
        return self._verdicts.get(nearest, False)


def links_on_the_way(paths: Iterable[str]) -> dict[str, str]:
    """The symbolic links that these spellings pass through, each with its text."""
    links: dict[str, str] = {}
    seen: set[str] = set()
    waiting = [(path, 0) for path in paths]
    while waiting:
        path, hops = waiting.pop()
        if path in seen or path == "/" or hops > _MOST_LINKS:
            continue
        seen.add(path)
        folder, name = os.path.split(path)
        waiting.append((folder, hops))
        with suppress(OSError):
            text, folder = os.readlink(path), os.path.realpath(folder)
            links[os.path.join(folder, name)] = text
            waiting.append((os.path.normpath(os.path.join(folder, text)), hops + 1))
    return links


def real_paths(paths: Iterable[str]) -> list[str]:
    """The real paths of those that exist. A mount point that had to be made would stay behind."""
    return list(dict.fromkeys(os.path.realpath(path) for path in paths if os.path.exists(path)))


def _skills(places: Places) -> Iterator[str]:
    """The folders of our own and the user's skills, wherever their links lead."""
    yield str(BUNDLED)
    theirs = (each.path for each in definition_folders(personal_folders(places), "skill"))
    for folder in (places.home / ".mevedel/skills", places.home / ".agents/skills", *theirs):
        yield str(folder)
        with suppress(OSError), os.scandir(folder) as entries:
            yield from [path for each in entries for path in _packages(each.path)]


def _packages(folder: str) -> list[str]:
    """The skill in a folder or, if it is a group, those in it. The rest of a group stays closed."""
    if os.path.isfile(f"{folder}/SKILL.md"):
        return [folder]
    found = (glob(f"{escape(folder)}/{'*/' * depth}SKILL.md") for depth in (1, 2, 3, 4))
    return [os.path.dirname(path) for paths in found for path in paths]


def _surroundings(places: Places) -> Iterator[str]:
    """The homes and projects to close inside a system folder, as around /opt/app."""
    beside = str(places.root.parent)
    if is_within(beside, "/opt") or (is_within(beside, "/usr") and "/src" in beside):
        yield beside
    if any(is_within(str(places.home.parent), folder) for folder in ("/opt", "/usr")):
        yield str(places.home)
