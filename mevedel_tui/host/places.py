"""Where things are. Finding a place never creates it."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from hashlib import sha256
from itertools import chain
from pathlib import Path
from typing import Literal, Self

import platformdirs
from msgspec import Struct
from msgspec.structs import replace

from ..values.errors import MevedelError
from .git_folders import git_folder, linked_checkout, submodule_checkout


class WorkspaceGoneError(MevedelError):
    def __init__(self, root: Path) -> None:
        super().__init__(
            f"The workspace {root} is gone: it was moved or deleted. "
            "Put it back, or start mevedel again where it is now."
        )


class Places(Struct, frozen=True, dict=True):
    root: Path  # the workspace; like the others, it is a real path
    cwd: Path
    home: Path
    config: Path  # the user's mevedel settings folder
    user_state: Path  # private to the user, for all workspaces
    linked: Path | None = None  # the shell's spelling of the first `cwd`, if a link is part of it
    added: tuple[Path, ...] = ()  # further folders of the workspace, for this run
    # Only a remote workspace's client has these. `config` and `user_state` are then the client's
    # own, as is `state`, and all the other folders lie on that machine.
    machine: str = ""  # how it is reached
    host: str = ""  # what it is called
    side: Literal["both", "project", "user"] = "both"  # whose skills, roles and memory are here
    main: Path | None = None  # the repository's main checkout, if the root is a linked worktree

    @classmethod
    def find(cls, cwd: Path) -> Self:
        cwd, home = cwd.resolve(), Path.home().resolve()
        root = cwd if under_dotfiles(cwd) else _repository_of(cwd) or cwd
        own = user_config_folder(), user_state_folder()
        return cls(root, cwd, home, *own, _shell_spelling(cwd), main=_main_checkout(root))

    def adding(self, spellings: Iterable[str]) -> Self:
        """With these folders too, less any that lie inside another."""
        added = [self.absolute(spelling).resolve() for spelling in spellings]
        for folder in added:
            if not folder.is_dir() or folder == folder.parent:
                raise MevedelError(f"--add-dir takes a folder below /, and {folder} is not one.")
        outer = (each for each in added if {self.root, *added}.isdisjoint(each.parents))
        return replace(self, added=tuple(sorted({*outer} - {self.root})))

    def seen_from(self, client: "Places", machine: str, host: str) -> Self:
        """A worker's places, as its client holds them."""
        own = {"config": client.config, "user_state": client.user_state, "linked": None}
        return replace(self, machine=machine, host=host, **own)

    def other_checkouts(self) -> Iterator[Self]:
        """The repository's main checkout and its worktrees, but for this one. Blocking."""
        main = self.main or self.root
        git = git_folder(main) if (main / ".git").exists() else main  # it may be bare
        if self.main:
            yield replace(self, root=main, cwd=main, main=None, linked=None)
        for own in git.glob("worktrees/*"):
            with suppress(OSError, ValueError):
                root = linked_checkout(own)
                if root and root != self.root and _main_checkout(root) == main:
                    yield replace(self, root=root, cwd=root, main=main, linked=None)

    @property
    def folders(self) -> tuple[Path, ...]:
        """All of the workspace."""
        return self.root, *self.added

    @cached_property
    def state(self) -> Path:
        """This workspace's private state. It lies outside, where no repository can forge it."""
        name = os.fsencode(f"{self.machine}\0{self.root}" if self.machine else self.root)
        return self.user_state / "workspaces" / sha256(name).hexdigest()[:16]

    @property
    def shared(self) -> Path:
        """The private state that a repository's worktrees share, which is its main checkout's."""
        return replace(self, root=self.main).state if self.main else self.state

    @cached_property
    def local(self) -> Path:
        return self.root / ".mevedel"

    @property
    def local_copies(self) -> Path:
        """Of the files that were dropped or pasted from a remote workspace's client."""
        return self.local / "state" / "local"

    def serves(self, origin: str) -> bool:
        """In a remote session the user's origins are the client's, and the rest the worker's."""
        return not origin.startswith({"project": "global", "user": "local"}.get(self.side, ()))

    @cached_property
    def origins(self) -> Mapping[str, Path]:
        """The folders that hold `skills/`, `agents/` and `memory/`, nearest first."""
        return {
            "local-mevedel": self.local,
            "local-agents": self.root / ".agents",
            "global-mevedel": self.home / ".mevedel",
            "global-agents": self.home / ".agents",
        }

    def command_folder(self) -> Path:
        """Where a command starts: the working folder or, if that is gone, the nearest above it."""
        return next(each for each in (self.cwd, *self.cwd.parents) if os.path.isdir(each))

    def require_root(self) -> None:
        """Raise if the workspace is gone. Making a folder in it would otherwise make it anew."""
        if not self.root.is_dir():
            raise WorkspaceGoneError(self.root)

    def absolute(self, spelling: str) -> Path:
        """The path that a user or the model means. Only a link to the workspace is followed."""
        path = self._joined(spelling)
        return path if path.is_relative_to(self.root) else self._respelt(path)

    def unprobed(self, spelling: str) -> Path:
        """`absolute` for a half-typed path. It follows only the link that the shell came by.

        Asking the disk about any other place could hang on a mount, at each key.
        """
        path = self._joined(spelling)
        return self.absolute(spelling) if self.linked and path.is_relative_to(self.linked) else path

    def shown(self, path: Path) -> str:
        """The spelling for people and the model; `absolute` reads it back."""
        if not path.is_relative_to(self.root):
            return f"~/{path.relative_to(self.home)}" if self.home in path.parents else str(path)
        relative = os.path.relpath(path, self.cwd)
        return f"./{relative}" if relative.partition("/")[0] == "~" else relative

    def _joined(self, spelling: str) -> Path:
        if spelling == "~" or spelling.startswith("~/"):
            spelling = f"{self.home}{spelling[1:]}"
        return Path(os.path.normpath(os.path.join(self.cwd, spelling)))

    def _respelt(self, path: Path) -> Path:
        """Give the root and the working folder their own names, so that each file has one."""
        with suppress(OSError, ValueError):
            for folder in chain(reversed(path.parents), [path]):
                status = folder.stat()
                for own in (self.root, self.cwd):
                    if os.path.samestat(status, own.stat()):
                        return own / path.relative_to(folder)
        return path


def user_config_folder() -> Path:
    return platformdirs.user_config_path("mevedel").resolve()


def user_state_folder() -> Path:
    return platformdirs.user_state_path("mevedel").resolve()


def under_dotfiles(folder: Path) -> bool:
    """Whether the repository around a folder holds the home, and so is not its project."""
    repository = _repository_of(folder)
    return repository is not None and Path.home().resolve().is_relative_to(repository)


def _repository_of(folder: Path) -> Path | None:
    return next((each for each in (folder, *folder.parents) if os.path.exists(each / ".git")), None)


def _main_checkout(root: Path) -> Path | None:
    """The repository must name the worktree in turn, or any folder could claim its trust."""
    with suppress(OSError, ValueError):
        own = git_folder(root).resolve()
        if own.parent.name != "worktrees" or linked_checkout(own) != root:
            return None
        if (common := own.parent.parent).name == ".git":
            return common.parent
        checkout = submodule_checkout(common)
        return checkout if checkout and git_folder(checkout).resolve() == common else common
    return None


def _shell_spelling(cwd: Path) -> Path | None:
    spelling = Path(os.environ.get("PWD", ""))
    linked = spelling.is_absolute() and spelling != cwd and os.path.realpath(spelling) == str(cwd)
    return spelling if linked else None
