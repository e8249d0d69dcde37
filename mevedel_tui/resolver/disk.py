"""Files and folders on disk, named by a path or by an address.

An address never reaches outside its root, and what is opened is what permission was decided on.
"""

import asyncio
import heapq
import os
import re
import stat
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import IO, Self

from msgspec import Struct

from ..host.places import Places, WorkspaceGoneError
from ..permissions.policy import Permissions
from ..values.access import Access, FileAccess, ResourceAccess
from ..values.text import well_formed
from .addresses import Address
from .capabilities import Purpose
from .errors import (
    InvalidSyntaxError,
    UnavailableBackendError,
    UnavailableContentError,
    explained,
    not_a_folder,
    not_found,
)
from .names import on_disk
from .nodes import Document, Folder, Node, Source, Tree, Wanted
from .operations import Child, Destination
from .ripgrep import VERSION_CONTROL
from .visibility import Visibility
from .walking import WorkspaceTree

# The surrogates that are left out stand for the bytes of a name that is not UTF-8.
_IMPOSSIBLE = re.compile("[\0\ud800-\udc7f\udd00-\udfff]")


def _make_folder(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)


class Root(Struct, frozen=True):
    """The folder behind an address. It need not exist until the first write."""

    address: Address
    folder: Callable[[], Path]  # asked again before use, in case it has been rebound
    private: bool = False  # ours and not the user's, so rules on paths do not apply
    fence: Path | None = None  # links may move the root only within this folder
    suffix: str = ""  # files whose names end otherwise are no part of it
    unlisted: str = ""  # a file of ours at its top
    make: Callable[[Path], None] = _make_folder

    def resolve(self) -> Path:
        real = _real(self.folder())
        if self.fence and (real == self.fence or not real.is_relative_to(self.fence)):
            raise UnavailableBackendError(
                f"{self.address} is unavailable: a symlink takes it out of its place in the "
                "workspace. Replace the link with a folder."
            )
        return real


class RootAnchor(Struct, frozen=True):
    """Ties a location to the address that named it."""

    address: Address
    root: Root
    base: Path  # where the root really was


class Location(Struct, frozen=True):
    shown: str
    path: Path  # as named
    real: Path
    permissions: Permissions
    anchor: RootAnchor | None = None
    workspace: Path | None = None  # the one that it lies in, which must still be there

    @classmethod
    def of_path(cls, spelling: str, places: Places, permissions: Permissions) -> Self:
        if _IMPOSSIBLE.search(spelling):
            cause = "it holds NUL or a broken character"
            raise InvalidSyntaxError(f"Invalid path {spelling}: {cause}.")
        path = on_disk(places.absolute(spelling), places.root)
        workspace = next(filter(path.is_relative_to, places.folders), None)
        real = Path(permissions.scratch.real(str(path)))
        return cls(places.shown(path), path, real, permissions, None, workspace)

    @classmethod
    def of_address(cls, address: Address, root: Root, permissions: Permissions) -> Self:
        base = root.resolve()
        path = root.folder().joinpath(*address.parts[len(root.address.parts) :])
        real = _real(path)
        if not (real.is_relative_to(base) and _holder(path, root).is_relative_to(base)):
            raise InvalidSyntaxError(
                f"Invalid address {address}: a symlink takes it out of {root.address}."
            )
        return cls(
            str(address), path, real, permissions, RootAnchor(address, root, base), root.fence
        )

    def source(self, purpose: Purpose) -> Source:
        access = self._access(purpose)
        node = partial(self._node, Visibility(self.permissions, access))
        opener = partial(asyncio.to_thread, node)
        return Source(self.shown, (access,), opener, self._destination, node)

    def folder(self) -> Folder:
        """The folder that is here.

        As a part of a larger folder, so the user has been asked nothing about it.
        """
        if not isinstance(node := self._node(Visibility(self.permissions)), Folder):
            raise not_a_folder(self.shown)
        return node

    def _access(self, purpose: Purpose) -> Access:
        write, listing = purpose == "ApplyPatch", purpose in ("Read", "List")
        if self.anchor and self.anchor.root.private:
            return ResourceAccess(write, self.shown)
        shown = well_formed(self.shown)
        return FileAccess(write, self.path, self.real, shown, self.anchor is not None, listing)

    def _node(self, visibility: Visibility) -> Node:
        self._recheck()
        with explained(self.shown):
            if self.anchor and self.real == self.anchor.base and not self.real.exists():
                return Folder(self.shown, lambda wanted: ())
            mode = self.real.stat().st_mode
            if stat.S_ISDIR(mode):
                os.scandir(self.real).close()  # or a search would fail with no word of the cause
                return _Inside(self, visibility).folder()
        if not self.admits(self.real):
            raise not_found(self.shown)
        _require_regular(mode, self.shown)
        return _file(self.shown, self.real)

    def _recheck(self) -> None:
        if self.workspace and not self.workspace.is_dir():
            raise UnavailableBackendError(str(WorkspaceGoneError(self.workspace)))
        rebound = self.anchor and self.anchor.root.resolve() != self.anchor.base
        real = _real(self.path) if self.anchor else self.permissions.scratch.real(str(self.path))
        if rebound or Path(real) != self.real:
            raise UnavailableBackendError(
                f"{self.shown} has moved since permission was checked. Make the call again."
            )

    def _destination(self) -> Destination:
        self._recheck()
        path = self.path if self.anchor else Path(self.permissions.scratch.moved(str(self.path)))
        named = _real(path.parent) / path.name
        logged = self.shown if self.anchor else str(self.path)
        shown = well_formed(self.shown)
        return Destination(self.real, named, shown, logged, self._recheck, self._make_parents)

    def _make_parents(self) -> None:
        self._recheck()
        if self.anchor:
            self.anchor.root.make(self.anchor.base)
        self.permissions.scratch.prepare(str(self.real))
        _make_folder(self.real.parent)

    def admits(self, real: Path) -> bool:
        return not self.anchor or real.name.endswith(self.anchor.root.suffix)


class _Inside:
    """Names what is in a folder, and leaves out what is not to be seen."""

    def __init__(self, location: Location, visibility: Visibility) -> None:
        self._at = location
        self._anchor = location.anchor
        self._visibility = visibility
        self._withheld: set[str] = set()
        self._direct: dict[str, bool] = {}  # whether a folder is reached through no link

    def folder(self) -> Folder:
        ordinary = self._anchor is None
        real, root = self._at.real, self._at.workspace
        tree = Tree(real, self._document, honours_ignores=ordinary)
        if ordinary and root and real.is_relative_to(root):
            tree = WorkspaceTree(real, self._document, True, root=root, lists=self._lists)
        return Folder(self._at.shown, self._children, (tree,), ordinary, self._withheld)

    def _document(self, relative: str) -> Document | None:
        shown, place = self._name(relative), self._at.real / relative
        real = self._real_file(place)
        stays = real == place or (self._at.workspace and real.is_relative_to(self._at.workspace))
        if not (stays and self._at.admits(real)):
            return None
        if not self._visible(relative, shown, str(place), str(real)):
            self._withheld.update([] if self._anchor else [shown])
            return None
        return _file(shown, real)

    def _real_file(self, place: Path) -> Path:
        """A search may name thousands of files, so each of their folders is resolved once."""
        folder = os.path.dirname(place)
        if folder not in self._direct:
            self._direct[folder] = os.path.realpath(folder) == folder
        return place if self._direct[folder] and not os.path.islink(place) else _real(place)

    def _lists(self, relative: str) -> bool:
        return self._visible(relative, self._name(relative), str(self._at.real / relative))

    def _children(self, wanted: Wanted) -> Iterator[Child]:
        """The folder's entries, in order.

        A heap, so that the first few of a huge folder come without sorting it all.
        """
        with explained(self._at.shown), os.scandir(self._at.real) as entries:
            heap = [
                (not _is_folder(each), each.name.casefold(), each.name, each.is_symlink())
                for each in entries
                if each.name not in VERSION_CONTROL and wanted(each.name)
            ]
        heapq.heapify(heap)
        while heap:
            is_file, _, name, linked = heapq.heappop(heap)
            if child := self._child(name, not is_file, linked):
                yield child

    def _child(self, name: str, folder: bool, linked: bool) -> Child | None:
        shown, place = self._name(name), os.path.join(self._at.real, name)
        real = os.path.realpath(place) if linked else place
        if self._anchor and not Path(real).is_relative_to(self._anchor.base):
            return None
        if self._anchor and not (folder or self._at.admits(Path(real))):
            return None
        if not self._visible(name, shown, place, real):
            self._withheld.update([] if self._anchor else [shown])
            return None
        return Child(name, shown, folder, "link" if linked else "")

    def _name(self, relative: str) -> str:
        if self._anchor:
            return str(self._anchor.address.joined(*relative.split("/")))
        if self._at.shown != ".":
            return f"{self._at.shown.rstrip('/')}/{relative}"
        return f"./{relative}" if relative.partition("/")[0] == "~" else relative

    def _visible(self, relative: str, shown: str, *reals: str) -> bool:
        if anchor := self._anchor:
            unlisted = self._at.real == anchor.base and relative == anchor.root.unlisted
            if unlisted or not self._visibility.shows_address(shown):
                return False
            if anchor.root.private:
                return True
        return all(
            map(self._visibility.shows_path, {os.path.join(self._at.path, relative), *reals})
        )


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))


def _holder(path: Path, root: Root) -> Path:
    """The folder that a name really lies in: a link may leave the root and come back."""
    return _real(path if path == root.folder() else path.parent)


def _is_folder(entry: os.DirEntry[str]) -> bool:
    return os.path.isdir(entry) if entry.is_symlink() else entry.is_dir()


def _file(shown: str, real: Path) -> Document:
    def opened() -> IO[bytes]:
        # Whatever has taken its place since, opening it must neither follow a link nor wait.
        descriptor = os.open(real, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
        try:
            _require_regular(os.fstat(descriptor).st_mode, shown)
        except UnavailableContentError:
            os.close(descriptor)
            raise
        return open(descriptor, "rb")

    return Document(shown, opened, real)


def _require_regular(mode: int, shown: str) -> None:
    if not stat.S_ISREG(mode):
        raise UnavailableContentError(
            f"{shown} is a pipe, socket or device, and cannot be read. Name a regular file."
        )
