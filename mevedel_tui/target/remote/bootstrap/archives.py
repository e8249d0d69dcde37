"""The parts of a worker as archives. Equal files give equal bytes, and so one name on a target."""

import gzip
import hashlib
import io
import os
import shutil
import tarfile
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import IO, NamedTuple

from ....host.places import user_state_folder
from ....host.store import make_private
from . import contents, fingerprints

_PACKED_AT = 1  # every file's time, so that any later change on the target shows


class WorkerArchive(NamedTuple):
    kind: str
    path: Path
    sha256: str

    @classmethod
    def read(cls, kind: str, path: Path) -> "WorkerArchive":
        with path.open("rb") as file:
            return cls(kind, path, hashlib.file_digest(file, "sha256").hexdigest())

    @property
    def folder(self) -> str:
        return f"{self.kind}-{self.sha256[:32]}"


def worker() -> WorkerArchive:
    return _kept("worker", fingerprints.of_worker(), contents.worker)


def libraries() -> WorkerArchive:
    return _kept("libraries", fingerprints.of_libraries(), contents.libraries)


def runtime() -> WorkerArchive | None:
    """This Python, where it can be moved: on Linux, with `ldd` to say what it loads."""
    movable = os.uname().sysname == "Linux" and shutil.which("ldd")
    return _kept("runtime", fingerprints.of_libraries(), contents.runtime) if movable else None


def _kept(
    kind: str, fingerprint: str, listed: Callable[[], contents.ArchiveFiles]
) -> WorkerArchive:
    """Pack it unless that has been done. Only the newest of each kind is kept."""
    folder = user_state_folder() / "remote-archives"
    path = folder / f"{kind}-{fingerprint}.tar.gz"
    if not path.exists():
        make_private(folder)
        for older in {*folder.glob(f"{kind}-*.tar.gz")} - {path}:
            older.unlink(missing_ok=True)
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            with (packed := Path(scratch, kind)).open("wb") as file:
                _pack(listed(), file)
            packed.replace(path)
    return WorkerArchive.read(kind, path)


def _pack(files: contents.ArchiveFiles, into: IO[bytes]) -> None:
    listing = "".join(f"{name}\n" for name in sorted(files)).encode()
    with (
        gzip.GzipFile("", "wb", compresslevel=3, fileobj=into, mtime=0) as compressed,
        tarfile.open(fileobj=compressed, mode="w", format=tarfile.GNU_FORMAT) as archive,
    ):
        for name, source in sorted((files | {".files": listing}).items()):
            data = source if isinstance(source, bytes) else source.read_bytes()
            member = tarfile.TarInfo(name)
            member.size, member.mtime = len(data), _PACKED_AT
            member.mode = 0o755 if data.startswith((b"#!", b"\x7fELF")) or "bin/" in name else 0o644
            archive.addfile(member, io.BytesIO(data))
