"""The files that hooks run. Hooks are not confined, so to change one is to leave the sandbox."""

import os
import re
from collections.abc import Iterable, Iterator

from ..workspace.places import Places

_OUTPUT = r"""\d*>+\s*("[^"]*"|'[^']*'|\S+)"""
_WORD = r"""(?:\\.|[^\s"'`;&|()<>=])+"""
_QUOTED = r"""(?<=")[^"]+(?=")|(?<=')[^']+(?=')"""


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
