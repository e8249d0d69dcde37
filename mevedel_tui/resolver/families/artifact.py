"""`artifact://`: the session's published output. Whether it is compressed never shows."""

from collections.abc import Iterator
from pathlib import Path
from typing import IO, cast

from ...storage.artifacts import Artifacts
from ...storage.log import SessionLog
from ..addresses import Address, spell
from ..budget import Budget
from ..capabilities import Purpose
from ..errors import UnavailableContentError, explained, not_found
from ..nodes import Document, Folder, Node, Source
from ..operations import Child
from ..withdrawal import Withdrawals
from .backends import Backends


def locate(address: Address, purpose: Purpose, backends: Backends) -> Source:
    return Source.blocking(str(address), lambda: _open(address, backends))


def published(session: SessionLog) -> dict[str, Path]:
    with explained("artifact://"):
        return Artifacts(session.folder / "artifacts").published()


def _open(address: Address, backends: Backends) -> Node:
    files, handle = published(backends.session()), "/".join(address.parts)
    gone = Withdrawals(backends.session(), backends.permissions.files).artifacts()
    if handle in gone:
        why = "the user dropped it, or it came from a file that is withheld"
        raise UnavailableContentError(f"{address} cannot be read: {why}.")
    files = {name: path for name, path in files.items() if name not in gone}
    if handle in files:
        return _document(handle, files[handle])
    if handle:
        raise not_found(str(address), "Read artifact:// for this session's artifacts.")

    def children() -> Iterator[Child]:
        return (Child(name, spell("artifact", name)) for name in files)

    def documents(budget: Budget) -> Iterator[tuple[str, Document]]:
        return ((name, _document(name, path)) for name, path in files.items())

    return Folder.catalogue(str(address), children, backends.permissions, documents)


def _document(handle: str, path: Path) -> Document:
    shown = spell("artifact", handle)
    if path.suffix == ".gz":
        return Document(shown, lambda: _unpacked(path))
    return Document(shown, lambda: path.open("rb"), path)


def _unpacked(path: Path) -> IO[bytes]:
    import gzip

    return cast(IO[bytes], gzip.open(path))
