"""The files that hooks run. Hooks are not confined, so to change one is to leave the sandbox."""

import os
import re
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress

from ..host.places import Places

_OUTPUT = r"""\d*>+\s*("[^"]*"|'[^']*'|\S+)"""
_WORD = r"""(?:\\.|[^\s"'`;&|()<>=])+"""
_QUOTED = r"""(?<=")[^"]+(?=")|(?<=')[^']+(?=')"""
_GIT_SECTION = rb"(?mi)^\s*\[(core|alias|include|includeif|filter|diff|merge|credential|gpg)\b"
_SCRIPTS = (".sh", ".bash", ".zsh", ".py", ".js", ".mjs", ".cjs", ".ts", ".rb", ".pl", ".php")


class UnguardedScripts:
    """Hooks' scripts that no sandbox can guard, as they are missing or behind a link. Blocking.

    One that a command puts there is moved aside before any hook can run it.
    """

    def __init__(self, paths: Iterable[str]) -> None:
        self._targets = {path: _target(path) for path in paths if _target(path) != path}
        self._links = {path: os.readlink(path) for path in self._targets if os.path.islink(path)}
        self._moved: list[str] = []

    def set_aside(self) -> None:
        for path, target in self._targets.items():
            with suppress(OSError):
                if _target(path) not in ("", target) and (target or _is_script(path)):
                    os.rename(path, aside := f"{path}.unapproved-{time.time_ns():x}")
                    self._moved.append(os.path.basename(aside))
                    if path in self._links:
                        os.symlink(self._links[path], path)

    def note(self) -> str:
        moved = ", ".join(self._moved)
        advice = "Write it with a patch, which asks the user."
        return f"A hook would run what this made, so it is now {moved}. {advice}" if moved else ""


def _target(path: str) -> str:
    return os.path.realpath(path) if os.path.isfile(path) else ""


def _is_script(path: str) -> bool:
    """Whether it is plainly a script or git's settings. A build may make a file called `test`."""
    with open(path, "rb") as file:
        start = file.read(1024)
    return path.endswith(_SCRIPTS) or start[:2] == b"#!" or bool(re.search(_GIT_SECTION, start))


def hook_scripts(commands: Iterable[str], places: Places) -> Iterator[str]:
    """Each file that a word could name, whether or not it exists yet. It blocks."""
    for command in commands:
        words = set(_words(re.sub(_OUTPUT, " ", command), str(places.home)))
        folders = [each for word in (".", *words) if os.path.isdir(each := places.root / word)]
        paths = {os.path.normpath(folder / word) for folder in folders for word in words}
        yield from (path for path in paths if not os.path.isdir(path))


def _words(command: str, home: str) -> Iterator[str]:
    for word in (*re.findall(_WORD, command), *re.findall(_QUOTED, command)):
        word = re.sub(r"^(~|\$HOME|\$\{HOME\})(?=/)", lambda _: home, re.sub(r"\\(.)", r"\1", word))
        yield word
        # What comes before the slash in `$PWD/a.sh` or `$(pwd)/a.sh` is most likely the workspace.
        yield re.sub(r"^(\$[\w{}]+)?/+", "", word)
    for module in re.findall(r"\s-m\s+([\w.]+)", command):
        yield from (module.replace(".", "/") + ending for ending in (".py", "/__main__.py"))
