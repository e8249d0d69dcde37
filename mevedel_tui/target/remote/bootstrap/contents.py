"""Which of this machine's files a worker needs: our package, its libraries, and a Python."""

import os
import re
import subprocess
import sys
import sysconfig
import tomllib
from collections.abc import Iterable, Iterator
from importlib.metadata import Distribution, PackageNotFoundError, distribution
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from . import start
from .fingerprints import PACKAGE, files_below, package_files

ArchiveFiles = dict[str, Path | bytes]  # by the name in the archive

# The screens, the providers and the key store stay with the client. What is missing here only
# makes the upload larger, where a list of what to bring would leave a feature broken.
_CLIENT_ONLY = """
    agent-client-protocol frizbee keyring packaging prompt-toolkit pygments rich textual
""".split()
_UNUSED_LIBRARY_FILES = re.compile(
    r"\.(py[cix]|px[di]|[ch])$|^\.\./(?!.*/rg$)|/sboms/|^zstandard/_cffi"
    r"|^lxml/(objectify|isoschematron|html/_?diff)"
    r"|^PIL/_imaging(tk|ft)|^pillow\.libs/lib(harfbuzz|freetype)"
)
_UNUSED_STANDARD_FILES = re.compile(
    r"(site-packages|dist-packages|test|config-.*|ensurepip|idlelib|tkinter|turtledemo|lib2to3"
    r"|distutils|pydoc_data|lib-dynload/(_tkinter|_curses|readline|nis|_g?dbm|_?test|_?xx).*)$"
)
_LINKED = re.compile(r"^\s*(?:(\S+) => )?(/.*) \(0x", re.MULTILINE)
_WRAPPER = """#!/bin/sh
exec "${{0%/*}}/../lib/{loader}" --library-path "${{0%/*}}/../lib" "$0{binary}" "$@"
"""


def worker() -> ArchiveFiles:
    """Our package, and the names of the libraries that it needs on every platform."""
    own = _own_requirements()
    everywhere = {canonicalize_name(each.name) for each in map(Requirement, own) if not each.marker}
    names = "\n".join(sorted(everywhere.intersection(_needed(own))))
    return {**package_files(), "start.py": Path(start.__file__), "requirements.txt": names.encode()}


def libraries() -> ArchiveFiles:
    """The installed files of what the worker imports, and ripgrep."""
    return {
        os.path.normpath(f"{start.LIBRARIES}/{file}"): path
        for installed in _needed(_own_requirements()).values()
        for file in installed.files or ()
        if not _UNUSED_LIBRARY_FILES.search(str(file)) and (path := Path(file.locate())).is_file()
    }


def runtime() -> ArchiveFiles:
    """This Python, with its loader and C library, so that it runs on any Linux for this CPU."""
    program = Path(sys.executable).resolve()
    standard = Path(sysconfig.get_path("stdlib"))
    contents: ArchiveFiles = {
        f"{sys.platlibdir}/{standard.name}/{name}": standard / name
        for name in files_below(standard, _UNUSED_STANDARD_FILES)
    }
    brought = [each for each in (libraries() | contents).values() if isinstance(each, Path)]
    linked = dict(_linked([program, *(each for each in brought if each.suffix == ".so")]))
    contents |= {f"lib/{name}": path for name, path in linked.items() if path not in brought}
    if not (loader := next((name for name in linked if name.startswith("ld")), None)):
        return contents | {"bin/python3": program}
    wrapper = _WRAPPER.format(loader=loader, binary=start.BINARY).encode()
    return contents | {"bin/python3": wrapper, f"bin/python3{start.BINARY}": program}


def _own_requirements() -> list[str]:
    """A checkout's are in its `pyproject.toml`, which may be newer than what was installed."""
    if (PACKAGE / "manual").is_dir():
        return distribution("mevedel-tui").requires or []
    project = tomllib.loads(PACKAGE.with_name("pyproject.toml").read_text())["project"]
    return list(project["dependencies"])


def _needed(requirements: Iterable[str]) -> dict[str, Distribution]:
    """The installed packages that these requirements lead to, less those only a client uses."""
    found: dict[str, Distribution] = {}
    waiting = [(Requirement(each), {""}) for each in requirements]
    for wanted, extras in waiting:
        name = canonicalize_name(wanted.name)
        applies = not wanted.marker or any(wanted.marker.evaluate({"extra": e}) for e in extras)
        if not applies or name in _CLIENT_ONLY or (name in found and not wanted.extras):
            continue
        try:
            found[name] = distribution(name)
        except PackageNotFoundError:
            continue
        waiting += [(Requirement(e), {"", *wanted.extras}) for e in found[name].requires or ()]
    return found


def _linked(binaries: list[Path]) -> Iterator[tuple[str, Path]]:
    """The shared libraries that they load, each under the name that it is asked for by."""
    for binary in binaries:
        listed = subprocess.run(["ldd", binary], input="", capture_output=True, text=True).stdout
        for name, path in _LINKED.findall(listed):
            yield os.path.basename(name or path), Path(os.path.normpath(path))
