"""The one way in which the client itself runs git. Everything here blocks.

A repository is not trusted. Git is never taken from it, and each program that its settings can
name is switched off: the file-system monitor, hooks, filters, diff and merge drivers, the pager,
signature checkers, and transports with their credential helpers. Submodules, which have settings
of their own, are not entered. A question never rewrites the user's index.
"""

import os
import re
import shutil
import subprocess
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import lru_cache, partial
from pathlib import Path
from subprocess import PIPE, CompletedProcess
from typing import IO, Any

from ..values.errors import MevedelError, described
from ..values.text import visible
from .file_status import Stamp, stamp_at
from .git_folders import git_folder
from .priority import NICENESS, lower_priority
from .sorted_names import SortedNames

GIT_SECONDS = 20

_PIECE_BYTES = 64 * 1024
_SETTINGS = (
    "core.fsmonitor=",
    f"core.hooksPath={os.devnull}",
    "diff.autoRefreshIndex=false",
    "diff.submodule=short",
    "submodule.recurse=false",
    "status.submoduleSummary=false",
    "log.showSignature=false",
    "maintenance.auto=false",
    *(f"gpg.{kind}program=false" for kind in ("", "openpgp.", "x509.", "ssh.")),
)
_DIFFING = ("--no-ext-diff", "--no-textconv", "--ignore-submodules=dirty")
_OPTIONS = {
    **dict.fromkeys(("diff", "log", "show", "diff-files", "diff-index", "diff-tree"), _DIFFING),
    "blame": ("--no-textconv",),
    "status": ("--ignore-submodules=dirty",),
}
_DRIVERS = {"filter": ("clean=", "smudge=", "process=", "required=false"), "merge": ("driver=",)}
# These never read a working file's content, so no driver needs to be looked up for them.
_DRIVERLESS = frozenset(
    """branch check-attr check-ignore check-ref-format commit-tree config init ls-tree merge-base
    rev-list rev-parse show-ref update-ref""".split()
)
_OFFLINE = {"GIT_OPTIONAL_LOCKS": "0", "GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none"}
# Other variables of git's would point it at another repository, index or program.
_INHERITED = r"(?!GIT_)|GIT_CONFIG_|GIT_EXEC_PATH"
_workspaces: set[Path] = set()


class GitError(MevedelError):
    """Git is missing, took too long, or refused."""


def distrust(folders: Iterable[Path]) -> None:
    """Never take git from these, whichever repository in them it is run for."""
    _workspaces.update(each for each in folders if each != each.parent)


def run_git(
    root: Path,
    arguments: Sequence[str],
    *,
    stdin: bytes = b"",
    env: Mapping[str, str] | None = None,
    settings: Sequence[str] = (),
    timeout: float | None = GIT_SECONDS,
    users_drivers: bool = False,
    most: int | None = None,
    pieces: Callable[[bytes], object] | None = None,
    niceness: int = NICENESS,
) -> bytes:
    """Git's output, with `root` as the work tree. `arguments` begin with the subcommand.

    `env` adds variables, such as the GIT_DIR of a private store. `settings` are `NAME=VALUE`.
    `users_drivers` leaves on those that only the user's own settings name, such as LFS's filter.
    Git is stopped once it has printed `most` bytes, which are then all of its output.
    `pieces` takes the output of `-z` instead, some whole records at a time, in another thread.
    That is for listings, which may be so long that any one step with them would hold up the keys.
    """
    name, *rest = arguments
    names = set() if name in _DRIVERLESS else drivers_off(root, env, users_drivers)
    drivers = [f"{each}.{off}" for each in names for off in _DRIVERS[each.partition(".")[0]]]
    overrides = [part for each in (*settings, *_SETTINGS, *drivers) for part in ("-c", each)]
    environ = _environment(root) | dict(env or {})
    command = [_program(root), "--no-pager", *overrides, name, *_OPTIONS.get(name, ()), *rest]
    run = partial(_run, command, stdin, timeout, niceness, cwd=root, env=environ)
    try:
        if pieces:
            done = _read_by(partial(_pass_on, pieces), run)
        else:
            done = run(stdout=PIPE) if most is None else _read_by(lambda pipe: pipe.read(most), run)
    except subprocess.TimeoutExpired:
        raise GitError(f"`git {name}` took more than {timeout:g} s.") from None
    except (OSError, ValueError) as error:
        raise GitError(f"git could not be started: {described(error)}") from error
    if done.returncode and len(done.stdout) != most:
        said = visible(done.stderr.decode(errors="replace").strip().expandtabs(2))
        raise GitError(f"`git {name}` failed: {said or f'exit code {done.returncode}'}")
    return done.stdout


def _run(
    command: list[str], stdin: bytes, timeout: float | None, niceness: int, **options: Any
) -> CompletedProcess[bytes]:
    with subprocess.Popen(command, stdin=PIPE, stderr=PIPE, **options) as process:
        try:
            lower_priority(process.pid, niceness)
            output, errors = process.communicate(stdin, timeout)
        finally:
            process.kill()
    return CompletedProcess(command, process.returncode, output, errors)


def _read_by(
    read: Callable[[IO[bytes]], bytes], run: Callable[..., CompletedProcess[bytes]]
) -> CompletedProcess[bytes]:
    """The output is what `read` returns. The pipe then closes, which ends git as `head` would."""

    def take() -> bytes:
        with open(reading, "rb") as pipe:
            return read(pipe)

    reading, writing = os.pipe()
    with ThreadPoolExecutor(1) as thread, open(writing, "wb") as output:
        taken = thread.submit(take)
        done = run(stdout=output)
    done.stdout = taken.result()
    return done


def _pass_on(take: Callable[[bytes], object], pipe: IO[bytes]) -> bytes:
    rest = b""
    while chunk := pipe.read(_PIECE_BYTES):
        whole, end, rest = (rest + chunk).rpartition(b"\0")
        if end:
            take(whole + end)
    return rest


def ask_git(
    root: Path, arguments: Sequence[str], stdin: bytes = b"", niceness: int = NICENESS
) -> bytes:
    """Git's output, which is empty where there is no repository or git has no answer."""
    with suppress(GitError):
        if (root / ".git").exists():
            return run_git(root, arguments, stdin=stdin, niceness=niceness)
    return b""


def split_names(listing: bytes) -> list[str]:
    """The names in what `-z` prints."""
    return os.fsdecode(listing).split("\0")[:-1]


def tracked_files(root: Path) -> SortedNames:
    """The files that git tracks, relative to `root`. Git is asked again once its index changes."""
    index = index_stamp(root)
    return _tracked_files(root, index) if index else SortedNames()


def index_stamp(root: Path) -> Stamp:
    """The stamp of git's index, which is empty where there is none."""
    try:
        return stamp_at(git_folder(root) / "index")
    except OSError:
        return ()


def index_entries(root: Path, index: bytes) -> bytes:
    """What an index has staged, without the times that any `git status` may refresh."""
    from tempfile import NamedTemporaryFile

    with NamedTemporaryFile(buffering=0) as file:
        file.write(index)
        return run_git(root, ["ls-files", "-z", "--stage"], env={"GIT_INDEX_FILE": file.name})


@lru_cache(maxsize=4)
def _tracked_files(root: Path, index: Stamp) -> SortedNames:
    names = SortedNames()
    with suppress(GitError):
        run_git(root, ["ls-files", "-z"], pieces=names.add)
    return names


def drivers_off(root: Path, env: Mapping[str, str] | None = None, users: bool = False) -> set[str]:
    """The filters and merge drivers to empty, since no option turns them all off."""
    listing = ["config", "-z", "--name-only", "--list", *(["--show-scope"] if users else [])]
    keys = split_names(run_git(root, listing, env=env))
    if users:
        scoped = zip(keys[::2], keys[1::2], strict=True)
        keys = [key for scope, key in scoped if scope in ("local", "worktree")]
    drivers = {key.rpartition(".")[0] for key in keys if re.match(r"(filter|merge)\..*\.", key)}
    if any("=" in driver for driver in drivers):  # which `-c NAME=VALUE` cannot spell
        raise GitError("git's settings name a driver with `=` in it, which cannot be turned off.")
    return drivers


def _environment(root: Path) -> dict[str, str]:
    kept = {name: value for name, value in os.environ.items() if re.match(_INHERITED, name)}
    return kept | _OFFLINE | {"GIT_WORK_TREE": str(root), "PATH": os.pathsep.join(_folders(root))}


def _program(root: Path) -> str:
    for folder in _folders(root):
        if (git := shutil.which("git", path=folder)) and _is_outside(git, root):
            return git
    raise GitError("git is not on PATH, outside the workspace.")


def _folders(root: Path) -> list[str]:
    """PATH, without the entries in which the repository could have put a program."""
    return [each for each in os.get_exec_path() if os.path.isabs(each) and _is_outside(each, root)]


def _is_outside(path: str, root: Path) -> bool:
    folders = tuple(os.path.join(each, "") for each in (root, *_workspaces))
    return not f"{os.path.realpath(path)}/".startswith(folders)
