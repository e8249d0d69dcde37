"""Dated digests of a workspace's past conversations. Everything here blocks.

An entry is validated each time that it is read, and passes out of sight after 14 days.
"""

import time
from contextlib import suppress

import msgspec

from ..host.places import Places
from ..host.store import StoreError, make_private, write_atomically
from ..values.text import one_line, well_formed
from .artifacts import unique_name

FORMAT = 1
VISIBLE_DAYS = 14

_DAY = 24 * 60 * 60


class JournalEntry(msgspec.Struct, frozen=True):
    format: int
    created: float
    session: str
    title: str
    text: str

    @property
    def markdown(self) -> str:
        source = f"{_date(self.created)}, from history://saved/{self.session}"
        return f"# {self.title}\n\n{source}\n\n{self.text.rstrip()}\n"


class Journal:
    def __init__(self, places: Places) -> None:
        self._folder = places.state / "journal"

    def add(self, title: str, text: str, session_id: str) -> str:
        entry = JournalEntry(FORMAT, time.time(), session_id, one_line(title), well_formed(text))
        name = f"{_date(entry.created)}-{unique_name(title)}.md"
        try:
            make_private(self._folder)
            write_atomically(self._folder / f"{name}.json", msgspec.json.encode(entry))
        except OSError as error:
            raise StoreError(f"The journal entry was not saved: {error.strerror}.") from error
        return f"memory://journal/{name}"

    def forget(self, session_id: str) -> None:
        """Delete the digests of a session, expired ones too."""
        for path in self._folder.glob("*.md.json"):
            with suppress(ValueError, msgspec.DecodeError, FileNotFoundError):
                if msgspec.json.decode(path.read_bytes(), type=JournalEntry).session == session_id:
                    path.unlink()

    def names(self) -> list[str]:
        """The entries that may be visible, going by the date in their names. Newest first."""
        oldest = _date(time.time() - (VISIBLE_DAYS + 1) * _DAY)
        files = (each for each in self._folder.glob("*.md.json") if not each.is_symlink())
        return sorted((each.stem for each in files if each.name >= oldest), reverse=True)

    def entry(self, name: str) -> JournalEntry | None:
        """One of `names`, or None if it has expired. Raises StoreError if it is not valid."""
        try:
            data = (self._folder / f"{name}.json").read_bytes()
            entry = msgspec.json.decode(data, type=JournalEntry)
        except (OSError, ValueError, msgspec.DecodeError) as error:
            raise StoreError("it is damaged") from error
        if entry.format != FORMAT:
            raise StoreError("it was written by another version of mevedel")
        return entry if -_DAY < time.time() - entry.created < VISIBLE_DAYS * _DAY else None


def _date(epoch: float) -> str:
    return time.strftime("%Y-%m-%d", time.localtime(epoch))
