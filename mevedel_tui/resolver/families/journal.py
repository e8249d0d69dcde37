"""`memory://journal/`: only entries that are valid and recent, checked afresh on every read."""

from collections.abc import Iterator

from ...host.store import StoreError
from ...storage.journal import VISIBLE_DAYS, Journal, JournalEntry
from ..addresses import Address, spell
from ..budget import Budget
from ..errors import UnavailableContentError, not_found
from ..nodes import Document, Folder, Node, Source
from ..operations import Child
from .backends import Backends


def locate(address: Address, backends: Backends) -> Source:
    return Source.blocking(str(address), lambda: _open(address, backends))


def _open(address: Address, backends: Backends) -> Node:
    journal, name = Journal(backends.places), "/".join(address.parts[1:])
    if not name:
        return _folder(journal, backends)
    try:
        entry = journal.entry(name) if name in journal.names() else None
    except StoreError as error:
        raise UnavailableContentError(f"{address} cannot be read: {error}.") from error
    if entry is None or _outdated(entry, backends):
        raise not_found(str(address), f"Read memory://journal/ for the last {VISIBLE_DAYS} days.")
    return Document.of_text(str(address), entry.markdown)


def _folder(journal: Journal, backends: Backends) -> Folder:
    def children() -> Iterator[Child]:
        entries = _valid(journal, backends)
        return (Child(name, _address(name), note=entry.title) for name, entry in entries)

    def documents(budget: Budget) -> Iterator[tuple[str, Document]]:
        for name, entry in _valid(journal, backends):
            yield name, Document.of_text(_address(name), entry.markdown)

    return Folder.catalogue("memory://journal/", children, backends.permissions, documents)


def _valid(journal: Journal, backends: Backends) -> Iterator[tuple[str, JournalEntry]]:
    for name in journal.names():
        try:
            entry = journal.entry(name)
        except StoreError:
            continue
        if entry and not _outdated(entry, backends):
            yield name, entry


def _outdated(entry: JournalEntry, backends: Backends) -> bool:
    try:
        return backends.archive.outdated(entry.session, entry.created, backends.permissions.files)
    except UnavailableContentError:  # nothing can be withdrawn from a log that does not open
        return False


def _address(name: str) -> str:
    return spell("memory", "journal", name)
