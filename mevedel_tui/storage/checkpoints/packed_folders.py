"""The tracker's folders in memory. Most never change, so all but those in use are packed.

As Python objects, the entries of 100,000 files would double the memory of the whole program.
"""

import os
from collections import OrderedDict

from msgspec import msgpack

from .store import IndexedPath

Entries = dict[str, IndexedPath]  # of one folder, by name

_UNPACKED = 64  # folders
_decode = msgpack.Decoder(tuple[bytes, list[IndexedPath]]).decode


class PackedFolders:
    """Each folder's entries, by its path. Change them at once, before asking for another folder."""

    def __init__(self) -> None:
        self._packed: dict[str, bytes] = {}
        self._recent = OrderedDict[str, Entries]()

    def __contains__(self, folder: str) -> bool:
        return folder in self._recent or folder in self._packed

    def __getitem__(self, folder: str) -> Entries:
        if folder in self._recent:
            self._recent.move_to_end(folder)
        else:
            self._use(folder, _unpacked(self._packed.pop(folder)))
        return self._recent[folder]

    def add(self, folder: str) -> None:
        """Begin to keep a folder, with no entries, unless it is kept already."""
        if folder not in self:
            self._use(folder, {})

    def remove(self, folder: str) -> None:
        self._recent.pop(folder, None)
        self._packed.pop(folder, None)

    def _use(self, folder: str, entries: Entries) -> None:
        self._recent[folder] = entries
        if len(self._recent) > _UNPACKED:
            oldest, resting = self._recent.popitem(last=False)
            self._packed[oldest] = _packed(resting)


def _packed(entries: Entries) -> bytes:
    """The names go as bytes, since not every name is UTF-8."""
    return msgpack.encode((os.fsencode("/".join(entries)), list(entries.values())))


def _unpacked(data: bytes) -> Entries:
    names, entries = _decode(data)
    return dict(zip(os.fsdecode(names).split("/"), entries, strict=False))
