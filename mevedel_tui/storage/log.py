"""The append-only session log: a header line, then one JSON entry a line.

An entry is in the file once `save` returns, so killing the process loses nothing. If the disk
refuses it, the entry waits in memory and goes out with the next write. If the file is
removed, the next write makes it again.
"""

import os
import re
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

import msgspec
from msgspec.structs import replace

from ..host.store import NewerFormatError, make_private, write_atomically
from ..values.entries import ROOT, Entry, Prompt, ToolResult
from ..values.errors import MevedelError
from ..values.log import Log, SaveError
from .holder import Holder, read_holder, write_holder
from .locks import release_lock, take_lock

FORMAT = 2
LOG_NAME = "log.jsonl"
_encoder = msgspec.json.Encoder()
_decoder: msgspec.json.Decoder[Entry] = msgspec.json.Decoder(Entry)
_AGENT_TOOLS = ("Agent", "FollowupAgent")  # in format 1, only their title names the agent
_UNREADABLE = (msgspec.DecodeError, UnicodeDecodeError)


class SessionError(MevedelError):
    pass


class BlobGoneError(SessionError):
    pass


class InUseError(SessionError):
    def __init__(self, folder: Path) -> None:
        where = f", on {by.machine}" if (by := read_holder(folder)) and by.machine else ""
        super().__init__(
            f"Session {folder.name} is open in another mevedel{where}. "
            "Close it there first, or start with --takeover."
        )


class TakenError(SessionError):
    def __init__(self, session: str, by: Holder) -> None:
        super().__init__(f"Session {session} was taken over by another mevedel, on {by.machine}.")
        self.by = by


class Header(msgspec.Struct, frozen=True):
    format: int
    root: str
    cwd: str  # relative to the root, so that it moves with it


def lock_log(path: Path) -> int:
    """Open a log as its only writer. Returns the descriptor, for `release_lock`."""
    try:
        return take_lock(path)
    except BlockingIOError:
        raise InUseError(path.parent) from None


def _is_at(descriptor: int, path: Path) -> bool:
    with suppress(FileNotFoundError):
        return os.path.samestat(os.fstat(descriptor), path.stat())
    return False


class SessionLog(Log):
    """A log with its file. Given no entries it is new; given no `descriptor`, only a view."""

    def __init__(
        self,
        folder: Path,
        header: Header,
        entries: list[Entry] | None = None,
        *,
        descriptor: int | None = None,
        damaged: int = 0,
    ) -> None:
        super().__init__(folder.name, entries or (), damaged)
        self.folder = folder
        self.header = header
        self.rewritten = False  # the file went, and was made again from memory
        self.holder = Holder()  # the client that writes it
        self._noted: Holder | None = None  # what the note said, once the lock was ours
        self._descriptor = descriptor
        self.is_writer = entries is None or descriptor is not None
        self._unsaved = bytearray(_encoder.encode_lines([header] if entries is None else []))

    def append(self, entry: Entry) -> None:
        """Add an entry in memory. `save` writes it."""
        self._unsaved += _encoder.encode(entry) + b"\n"
        super().append(entry)

    def note_holder(self) -> None:
        """Name this client as the session's holder, once it has the lock."""
        write_holder(self.folder, self.holder)
        self._noted = read_holder(self.folder) or self.holder

    def claimant(self) -> Holder | None:
        """The client that has asked for this session, if one has."""
        named = read_holder(self.folder) if self._noted and self.is_writer else None
        return named if named not in (self._noted, self.holder) else None

    def save(self) -> None:
        if not (self.entries and self.is_writer):
            return
        try:
            if self._descriptor is None:
                make_private(self.folder)
                self._descriptor = lock_log(self.folder / LOG_NAME)
                self.note_holder()
            elif not _is_at(self._descriptor, self.folder / LOG_NAME):
                if self.claimant():  # it has taken the session over, in a copy of the file
                    return
                self._begin_again(self._descriptor)
            if self._unsaved and self.header.format < FORMAT:
                self._upgrade()
            while self._unsaved:
                del self._unsaved[: os.write(self._descriptor, self._unsaved)]
        except OSError as error:
            raise SaveError(str(self.folder.parent), str(error.strerror)) from error

    def sync(self) -> None:
        """Blocking: make what was saved survive a power cut too, even after `close`."""
        with suppress(OSError), (self.folder / LOG_NAME).open("rb", buffering=0) as file:
            os.fsync(file.fileno())

    def close(self) -> None:
        self.is_writer = False
        if self._descriptor is not None:
            release_lock(self._descriptor)
            self._descriptor = None

    def put_blob(self, data: bytes) -> str:
        digest = sha256(data).hexdigest()
        path = self.folder / "blobs" / digest
        try:
            if not path.exists() or path.read_bytes() != data:
                make_private(path.parent)
                write_atomically(path, data)
        except OSError as error:
            raise SessionError(f"The session cannot store a file: {error.strerror}.") from error
        return digest

    def blob(self, digest: str) -> bytes:
        path = self.folder / "blobs" / digest
        try:
            data = path.read_bytes()
        except OSError as error:
            raise BlobGoneError(
                f"A file stored with the session is gone: {digest[:12]}."
            ) from error
        if sha256(data).hexdigest() != digest:
            raise SessionError(
                f"A file stored with the session does not match its hash: {path}. "
                "Attach it again, or /drop it."
            )
        return data

    def blob_size(self, digest: str) -> int:
        with suppress(OSError):
            return (self.folder / "blobs" / digest).stat().st_size
        return 0

    def _upgrade(self) -> None:
        """Raise the header's number, so that an older release refuses what it would misread.

        An older entry is valid as it is. One digit changes in place, which keeps the lock.
        """
        with (self.folder / LOG_NAME).open("r+b") as file:
            if number := re.search(rb'"format"\s*:\s*(\d)', file.readline()):
                os.pwrite(file.fileno(), b"%d" % FORMAT, number.start(1))
        self.header = replace(self.header, format=FORMAT)

    def _begin_again(self, lost: int) -> None:
        """Write a removed or replaced file again. A reader skips the entries that it has twice."""
        make_private(self.folder)
        self._descriptor = lock_log(self.folder / LOG_NAME)
        os.close(lost)
        begun = os.fstat(self._descriptor).st_size > 0
        self._unsaved[:] = _encoder.encode_lines([*([] if begun else [self.header]), *self.entries])
        self.rewritten = True


class _Versioned(msgspec.Struct):
    format: int


def parse_header(line: bytes, path: Path) -> Header:
    try:
        if msgspec.json.decode(line, type=_Versioned).format > FORMAT:
            raise NewerFormatError(path)
        return msgspec.json.decode(line, type=Header)
    except _UNREADABLE as error:
        raise SessionError(f"The first line of {path} is not a session header.") from error


def parse_log(data: bytes, path: Path, descriptor: int | None = None) -> SessionLog:
    """Read a log back. A torn last line was never accepted; a damaged one costs only itself."""
    start, end = data.find(b"\n") + 1, data.rfind(b"\n") + 1
    header = parse_header(data[:start], path)
    try:
        entries, damaged = _decoder.decode_lines(memoryview(data)[start:end]), 0
    except _UNREADABLE:
        lines = data[start:end].splitlines()
        entries = [entry for line in lines if (entry := _parse_line(line))]
        damaged = len(lines) - len(entries)
    return SessionLog(path.parent, header, _linked(entries), descriptor=descriptor, damaged=damaged)


def first_prompt(path: Path) -> str:
    with path.open("rb") as lines:
        prompts = (entry for line in lines if isinstance(entry := _parse_line(line), Prompt))
        return next((prompt.draft.text for prompt in prompts), "")


def _parse_line(line: bytes) -> Entry | None:
    with suppress(*_UNREADABLE):
        return _decoder.decode(line)
    return None


def _linked(entries: list[Entry]) -> list[Entry]:
    """Give an entry whose parent was lost the entry before it, so that no chain is cut short."""
    known: set[int | None] = {None}
    heads: dict[str, int] = {}
    linked = []
    for entry in entries:
        if entry.id in known:
            continue
        if entry.parent not in known:
            entry = replace(entry, parent=heads.get(entry.conversation))
        if isinstance(entry, ToolResult) and entry.tool in _AGENT_TOOLS and not entry.agent:
            entry = replace(entry, agent=entry.title and f"{ROOT}/{entry.title}")
        known.add(entry.id)
        heads[entry.conversation] = entry.id
        linked.append(entry)
    return linked
