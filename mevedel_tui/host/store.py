"""Small stores that survive a crash and a second client: locked updates, atomic writes."""

import os
import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Generic, TypeVar

import msgspec

from ..values.errors import MevedelError

T = TypeVar("T")


class StoreError(MevedelError):
    pass


class NewerFormatError(StoreError):
    def __init__(self, path: Path) -> None:
        super().__init__(f"{path} was written by a newer mevedel. Upgrade to open it.")


class QuarantinedError(StoreError):
    """A corrupt store was moved aside. It is empty now, and can be used again."""


def make_private(folder: Path) -> None:
    """Create a folder, and each missing parent, for this user alone."""
    if not folder.is_dir():
        make_private(folder.parent)
        folder.mkdir(mode=0o700, exist_ok=True)


def make_ignored(folder: Path) -> None:
    """Create a folder in the workspace that git passes over."""
    if not folder.is_dir():
        folder.mkdir(parents=True, exist_ok=True)
        (folder / ".gitignore").write_text("*\n")


def spare_in(folder: Path) -> Path:
    """A free name, still without an ending, for a file that exists only during a write."""
    return folder / f".mevedel-{os.urandom(6).hex()}"


def is_spare(name: str) -> bool:
    """Whether this is the name of one of those files, which checkpoints pass over."""
    return name.startswith(".mevedel-") and bool(re.fullmatch(r"\.mevedel-[0-9a-f]{12}\.\w+", name))


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A spare name for the block to write, which then replaces the file unless the block fails."""
    staged = spare_in(path.parent).with_suffix(".tmp")
    try:
        yield staged
        staged.replace(path)
    except BaseException:
        staged.unlink(missing_ok=True)
        raise


def write_atomically(path: Path, data: bytes, mode: int = 0o600) -> None:
    """Replace a file.

    Readers see the old bytes or the new ones, whenever the process or the disk gives out.
    """
    flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL
    with replacing(path) as staged, open(os.open(staged, flags, 0o600), "wb") as file:
        file.write(data)
        os.fchmod(file.fileno(), mode)


class _Envelope(msgspec.Struct):
    format: int
    data: msgspec.Raw = msgspec.Raw(b"null")


class Store(Generic[T]):
    """One typed value in one private JSON file. Blocking. Reading creates nothing.

    `check` raises ValueError for a value that has the right type and is corrupt all the same.
    It reads every format up to `version`, and writes that one.
    """

    def __init__(
        self,
        path: Path,
        kind: type[T],
        empty: T,
        check: Callable[[T], object] | None = None,
        version: int = 1,
    ) -> None:
        self.path = path
        self._kind = kind
        self._empty = empty
        self._check = check
        self._version = version

    def load(self, peek: bool = False) -> T:
        """A `peek` leaves a corrupt file where it is, for a later load to report."""
        try:
            envelope = msgspec.json.decode(self._read(), type=_Envelope)
            if envelope.format > self._version:
                raise NewerFormatError(self.path)
            value = msgspec.json.decode(envelope.data, type=self._kind)
            if self._check:
                self._check(value)
        except FileNotFoundError:
            return self._empty
        except OSError as error:
            raise StoreError(f"Cannot read {self.path}: {error.strerror}.") from error
        except (ValueError, msgspec.DecodeError, RecursionError) as error:
            if peek:
                return self._empty
            raise self._quarantine(error) from error
        return value

    def update(self, change: Callable[[T], T]) -> T:
        """Store `change(current value)`, with no other client in between."""
        from filelock import FileLock

        with self._saving(), FileLock(f"{self.path}.lock", timeout=10, mode=0o600):
            self.save(value := change(self.load()))
        return value

    def absorb(self, folder: Path, join: Callable[[T, T], T]) -> None:
        """Store `join(ours, theirs)` with the store of this name in `folder`, which then goes."""
        other = Store(folder / self.path.name, self._kind, self._empty, self._check, self._version)
        if other.path.exists():
            theirs = other.load()
            self.update(lambda ours: join(ours, theirs))
            other.path.unlink()

    def save(self, value: T) -> None:
        """Store `value` with no lock, in a file that no other client writes."""
        with self._saving():
            self._write(msgspec.json.encode({"format": self._version, "data": value}))

    def _read(self) -> bytes:
        return self.path.read_bytes()

    def _write(self, document: bytes) -> None:
        write_atomically(self.path, document)

    @contextmanager
    def _saving(self) -> Iterator[None]:
        try:
            make_private(self.path.parent)
            yield
        except OSError as error:
            raise StoreError(f"Cannot save {self.path}: {error.strerror or error}.") from error

    def _quarantine(self, cause: Exception) -> StoreError:
        kept = self.path.with_name(f"{self.path.name}.corrupt-{time.time_ns()}")
        try:
            self.path.replace(kept)
        except OSError as error:
            return StoreError(f"{self.path} is corrupt, and cannot be moved: {error.strerror}.")
        return QuarantinedError(f"{self.path.name} was corrupt ({cause}). It is kept as {kept}.")
