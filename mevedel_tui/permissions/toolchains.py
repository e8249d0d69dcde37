"""Finds the programs and dependency sources that a project is built with. It blocks.

The model can write in the workspace, so nothing there is taken at its word: a pointer is followed
only to what is plainly a Python installation, or to a git folder that points back.
"""

import os
import re
import shutil
import sys
from collections.abc import Iterator
from contextlib import suppress
from glob import escape, glob
from pathlib import Path

from ..host.git_folders import git_folder, linked_checkout, submodule_checkout
from ..host.places import Places
from .protected import is_within

_SHARED_CACHES = (".cache", "Library/Caches")
_CACHES = {  # by the program that fills them
    "npm": ".npm",
    "yarn": ".yarn/berry/cache",
    "pnpm": "Library/pnpm/store" if sys.platform == "darwin" else ".local/share/pnpm/store",
    "bun": ".bun/install/cache",
    "cargo": ".cargo/registry .cargo/git",
    "go": "go/pkg/mod go/pkg/sumdb",
    "gradle": ".gradle/caches",
    "mvn": ".m2/repository",
    "dotnet": ".nuget/packages",
}
_MOVED_BY = {".cache": "XDG_CACHE_HOME", ".cargo": "CARGO_HOME", "go": "GOPATH"}
_CACHE_VARIABLES = "GOMODCACHE GOCACHE UV_CACHE_DIR PIP_CACHE_DIR".split()
_DARWIN_USER_CACHE_DIR = 65_538  # for confstr; clang and Swift keep their modules there
_IN_HOME = """
    .pyenv .virtualenvs .rye .pixi .conda .condarc .mamba miniconda3 anaconda3 miniforge3
    mambaforge micromamba .local/bin .local/lib .local/include .local/pipx Library/Python
    .nvm .fnm .volta .bun .deno .yarn .node-gyp .npm-global Library/pnpm .cargo .rustup go/bin
    go/pkg sdk .m2 .gradle .ivy2 .sbt .sdkman .jdks .konan .rbenv .rvm .gem .asdf .tool-versions
    .dotnet .ghcup .cabal .stack .opam .julia .juliaup .mix .hex .pub-cache .conan2 .swiftpm
    .nix-profile .linuxbrew Android/Sdk Library/Android/sdk Library/Developer
    .gitconfig .gitignore .gitignore_global .gitattributes .editorconfig .npmrc .yarnrc .yarnrc.yml
""".split()
_IN_DATA = "uv pipx virtualenvs hatch pdm pypoetry mamba mise fnm pnpm gem coursier".split()
_IN_CONFIG = "git go uv pip ruff mise pypoetry/config.toml".split()
_VARIABLES = """
    VIRTUAL_ENV CONDA_PREFIX MAMBA_ROOT_PREFIX PYENV_ROOT UV_PYTHON_INSTALL_DIR UV_TOOL_DIR NVM_DIR
    VOLTA_HOME PNPM_HOME CARGO_HOME RUSTUP_HOME GOROOT JAVA_HOME MAVEN_HOME M2_HOME GRADLE_USER_HOME
    ANDROID_HOME DOTNET_ROOT GEM_HOME ASDF_DATA_DIR MISE_DATA_DIR PYTHONPATH NODE_PATH
    LD_LIBRARY_PATH PLAYWRIGHT_BROWSERS_PATH GIT_CONFIG_GLOBAL SSL_CERT_FILE
""".split()
_LIBRARIES = ("lib", "lib64", "libexec")
# The system's own links stay within the system, and there are thousands of them.
_DISTRIBUTED = ("/bin", "/sbin", "/usr/bin", "/usr/sbin")


def caches(places: Places) -> list[str]:
    """Where package managers and compilers keep what they can fetch or make again."""
    names = [*_SHARED_CACHES, *" ".join(_CACHES.values()).split()]
    found = (each for name in names for each in (f"{places.home}/{name}", _moved(name, places)))
    every = dict.fromkeys([*found, *_named(*_CACHE_VARIABLES), *_darwin_cache()])
    return [each for each in every if not _is_broad(each, places)]


def wanted_caches(places: Places, installs: bool) -> list[str]:
    """The caches that should exist: the shared one, and those of the installed programs."""
    own = (names for program, names in _CACHES.items() if installs and shutil.which(program))
    return [_moved(name, places) for name in (".cache", *" ".join(own).split())]


def toolchains(places: Places) -> list[str]:
    """Folders and files, as they are spelt. Not all of them exist."""
    home = places.home
    data = os.environ.get("XDG_DATA_HOME") or f"{home}/.local/share"
    config = os.environ.get("XDG_CONFIG_HOME") or f"{home}/.config"
    found = [
        *(f"{home}/{name}" for name in _IN_HOME),
        *(f"{data}/{name}" for name in _IN_DATA),
        *(f"{config}/{name}" for name in _IN_CONFIG),
        *_named(*_VARIABLES),
        *(f"{each}/pkg" for each in _named("GOPATH")),
        *(each for each in sys.path if each.endswith("-packages")),
        sys.prefix,
        sys.base_prefix,
        *_on_path(places),
        *_interpreters(places),
        *(each for folder in places.folders for each in _git_folders(folder)),
    ]
    return [each for each in found if not _is_broad(each, places)]


def python_environment(program: str, places: Places) -> list[str]:
    """The parts of the environment outside the workspace whose `bin` holds a program, if any."""
    folder = os.path.realpath(os.path.dirname(program))
    prefix, name = os.path.split(folder)
    marked = any(os.path.exists(f"{prefix}/{each}") for each in ("pyvenv.cfg", "conda-meta"))
    if name != "bin" or not marked or is_within(prefix, str(places.root)):
        return []
    parts = [f"{prefix}/{each}" for each in ("bin", "pyvenv.cfg", "include", *_LIBRARIES)]
    return [*parts, *_interpreter(prefix, places)]


def _moved(name: str, places: Places) -> str:
    """Where a folder of the home is, given that a variable may have moved its first part."""
    first, slash, rest = name.partition("/")
    return next(iter(_named(_MOVED_BY.get(first, ""))), f"{places.home}/{first}") + slash + rest


def _darwin_cache() -> list[str]:
    with suppress(OSError, ValueError):
        if sys.platform == "darwin" and (folder := os.confstr(_DARWIN_USER_CACHE_DIR)):
            return [folder.rstrip("/")]
    return []


def _named(*variables: str) -> list[str]:
    values = (each for name in variables for each in os.environ.get(name, "").split(os.pathsep))
    return [os.path.normpath(each) for each in dict.fromkeys(values) if os.path.isabs(each)]


def _is_broad(path: str, places: Places) -> bool:
    """Whether opening it would open the user's other things with it."""
    if not os.path.exists(path):
        return False
    real, shared = os.path.realpath(path), (places.home / ".local/share", places.root)
    return any(is_within(str(each), real) for each in shared)


def _on_path(places: Places) -> Iterator[str]:
    for folder in _named("PATH"):
        ours = any(is_within(each, str(places.root)) for each in (folder, os.path.realpath(folder)))
        if ours or folder in _DISTRIBUTED or _is_broad(folder, places):
            continue
        yield folder
        yield from _around(os.path.realpath(folder), places)
        with suppress(OSError), os.scandir(folder) as entries:
            for link in [each.path for each in entries if each.is_symlink()]:
                if os.path.isfile(link) and os.access(link, os.X_OK):
                    yield link
                    yield from _around(os.path.dirname(os.path.realpath(link)), places)


def _around(folder: str, places: Places) -> Iterator[str]:
    """What the programs of a folder need. Of a checkout, that is only its libraries."""
    if packages := re.match(r".*?/node_modules(?=/|$)", folder):
        yield packages[0]
    prefix, name = os.path.split(folder)
    libraries = [each for part in _LIBRARIES if os.path.isdir(each := f"{prefix}/{part}")]
    if name in ("bin", "sbin", "shims", "condabin") and libraries:
        shared = os.path.exists(f"{prefix}/.git") or _is_broad(prefix, places)
        yield from [folder, *libraries] if shared else [prefix]


def _interpreters(places: Places) -> Iterator[str]:
    """The installations behind the virtual environments in use."""
    patterns = (f"{escape(str(each))}/*/pyvenv.cfg" for each in {places.root, places.cwd})
    found = [path for each in patterns for path in glob(each, include_hidden=True)]
    for environment in {*map(os.path.dirname, found), *_named("VIRTUAL_ENV")}:
        yield from _interpreter(environment, places)


def _interpreter(environment: str, places: Places) -> Iterator[str]:
    folder, name = os.path.split(os.path.realpath(f"{environment}/bin/python"))
    named = folder.endswith("/bin") and name.startswith(("python", "pypy"))
    if named and glob(f"{escape(os.path.dirname(folder))}/lib*/py*/os.py"):
        yield f"{environment}/bin/python"  # for the links on the way
        yield from _around(folder, places)


def _git_folders(root: Path) -> Iterator[str]:
    """Where a linked worktree or a submodule keeps its history."""
    with suppress(OSError, ValueError):
        folder = git_folder(root).resolve()
        if linked_checkout(folder) == root:
            yield str(folder.parent.parent if folder.parent.name == "worktrees" else folder)
        elif submodule_checkout(folder) == root:
            yield str(folder)
