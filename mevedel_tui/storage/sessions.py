"""One workspace's saved sessions. Blocking. None is deleted unless the user asks."""

import os
import re
import shutil
import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from ..host.places import Places
from ..host.store import make_private, write_atomically
from ..values.text import one_line, well_formed
from ..values.titles import title_of
from .holder import Holder, new_holder, read_holder, write_holder
from .locks import release_lock
from .log import (
    FORMAT,
    LOG_NAME,
    Header,
    InUseError,
    SessionError,
    SessionLog,
    TakenError,
    first_prompt,
    lock_log,
    parse_log,
)

TAKEOVER_SECONDS = 8.0  # for the holder to let go
FORK_MARK = r"^Fork \d+: "  # begins the name that a fork is given


class SessionSummary(Struct, frozen=True):
    id: str
    title: str
    updated: float
    size: int
    checkout: str = ""  # its folder's name, if that is another of the repository's


class Sessions:
    def __init__(self, places: Places, holder: Holder | None = None) -> None:
        self._holder = holder or new_holder()
        self._places = places
        self._folder = places.state / "sessions"

    def create(self, session: str = "") -> SessionLog:
        """A session that reaches the disk with its first entry."""
        root, cwd = self._places.root, self._places.cwd
        header = Header(FORMAT, well_formed(str(root)), well_formed(os.path.relpath(cwd, root)))
        log = SessionLog(self._folder / (session or _new_id()), header)
        log.holder = self._holder
        return log

    def chosen(self, resume: str | None, peek: bool = False, takeover: bool = False) -> SessionLog:
        """The session to start with.

        With no `resume` it is a new one. Otherwise it is the one whose id begins with `resume`, or
        the latest if that is empty. A `peek` only reads.
        """
        if resume is None:
            log = self.create()
            log.is_writer = not peek
            return log
        if not (name := self.find(resume) if resume else next(iter(self.ids()), "")):
            raise SessionError("This workspace has no saved session to continue.")
        if peek:
            return self.read(name)
        return self.take_over(name) if takeover else self.open(name)

    def ids(self) -> list[str]:
        """The most recently written first."""
        return [name for _, _, name in self._stats()]

    def summaries(self) -> list[SessionSummary]:
        return [
            SessionSummary(name, self.title(name), updated, size)
            for updated, size, name in self._stats()
        ]

    def find(self, spelling: str) -> str:
        """The id that is, or alone begins with, `spelling`."""
        return _only_match(self.ids(), spelling)

    def holds(self, session: str) -> bool:
        return os.path.isfile(self.path(session))

    def of_repository(self) -> "RepositorySessions":
        return RepositorySessions(self._places)

    def path(self, session: str) -> Path:
        return self._folder / session / LOG_NAME

    def title(self, session: str) -> str:
        with suppress(OSError):
            return self.name(session) or title_of(first_prompt(self.path(session)))
        return ""

    def name(self, session: str) -> str:
        """The title that it was given, if any."""
        with suppress(OSError):
            return one_line(self.path(session).with_name("title").read_text(errors="replace"))
        return ""

    def read(self, session: str) -> SessionLog:
        """A view of a session that another client may be writing."""
        return parse_log(self._bytes(session), self.path(session))

    def open(self, session: str) -> SessionLog:
        """Take a session for writing, unless another client holds it."""
        path = self.path(session)
        try:
            descriptor = lock_log(path)
        except OSError as error:
            raise SessionError(
                f"Session {session} cannot be continued, because {path.parent} cannot be written: "
                f"{error.strerror}."
            ) from error
        try:
            data = self._bytes(session)
            log = parse_log(data, path, descriptor)
            if not data.endswith(b"\n"):
                os.truncate(descriptor, data.rfind(b"\n") + 1)
        except BaseException:
            release_lock(descriptor)
            raise
        log.holder = self._holder
        log.note_holder()
        return log

    def take_over(self, session: str) -> SessionLog:
        """Ask the holder to let go, and open the session.

        A holder that does not answer, such as a suspended one, keeps its lock on the old file, and
        a copy becomes the log.
        """
        path, deadline = self.path(session), time.monotonic() + TAKEOVER_SECONDS
        write_holder(path.parent, self._holder)
        while time.monotonic() < deadline:
            with suppress(InUseError):
                return self.open(session)
            time.sleep(0.05)
        write_atomically(path, self._bytes(session))
        return self.open(session)

    def open_again(self, session: str) -> SessionLog:
        """Open a session after a lost link, unless another client has had it meanwhile."""
        by = read_holder(self._folder / session)
        if by and (by.client != self._holder.client or by.link > self._holder.link):
            raise TakenError(session, by)
        return self.take_over(session) if session in self.ids() else self.create(session)

    def fork(self, log: SessionLog) -> SessionLog:
        """A copy with its own `work://` files, which appears whole or not at all."""
        name = _new_id()
        staged = self._folder / f".{name}"
        try:
            shutil.copytree(log.folder, staged, symlinks=True)
            staged.rename(self._folder / name)
        finally:
            shutil.rmtree(staged, ignore_errors=True)
        self.rename(name, self._fork_title(log.id))
        return self.open(name)

    def rename(self, session: str, title: str) -> None:
        make_private(self._folder / session)
        write_atomically(self._folder / session / "title", well_formed(title).encode())

    def delete(self, session: str) -> None:
        """Delete a session, and the checkpoints that no other session shares."""
        from .checkpoints.expiry import digests_in, expire

        descriptor = lock_log(self.path(session))
        try:
            digests = digests_in([self.path(session)])
            shutil.rmtree(self._folder / session)
        finally:
            release_lock(descriptor)
        expire(self._places, withdrawn=digests)

    def places_of(self, log: SessionLog) -> Places:
        """The places of a resumed session, which keeps its working folder while that exists."""
        cwd = (self._places.root / log.header.cwd).resolve()
        return replace(self._places, cwd=cwd) if cwd.is_dir() else self._places

    def _fork_title(self, session: str) -> str:
        """One that no other session has. The number comes first, since a list cuts off the end."""
        title = re.sub(FORK_MARK, "", self.title(session))
        taken = set(map(self.title, self.ids()))
        return next(each for n in count(1) if (each := f"Fork {n}: {title}") not in taken)

    def _stats(self) -> list[tuple[float, int, str]]:
        stats = []
        with suppress(FileNotFoundError):
            for name in os.listdir(self._folder):
                with suppress(OSError):
                    stat = os.stat(f"{self._folder}/{name}/{LOG_NAME}")
                    if stat.st_size and not name.startswith("."):
                        stats.append((stat.st_mtime, stat.st_size, name))
        return sorted(stats, reverse=True)

    def _bytes(self, session: str) -> bytes:
        try:
            return self.path(session).read_bytes()
        except OSError as error:
            raise SessionError(f"Session {session} cannot be read: {error.strerror}.") from error


class RepositorySessions:
    """The saved sessions of all of a repository's checkouts. Each is resumed in its own."""

    def __init__(self, places: Places) -> None:
        self._places = places

    def ids(self) -> list[str]:
        """The most recently written first."""
        stats = (stat for each in self._checkouts() for stat in Sessions(each)._stats())
        return [name for _, _, name in sorted(stats, reverse=True)]

    def summaries(self) -> list[SessionSummary]:
        summaries = (
            replace(summary, checkout="" if each is self._places else each.root.name)
            for each in self._checkouts()
            for summary in Sessions(each).summaries()
        )
        return sorted(summaries, key=lambda summary: summary.updated, reverse=True)

    def logs(self) -> dict[str, Path]:
        """The log of each session, by id. Within a checkout, the newest come first."""
        stores = map(Sessions, self._checkouts())
        return {name: store.path(name) for store in stores for name in store.ids()}

    def find(self, spelling: str) -> str:
        return _only_match(self.ids(), spelling)

    def checkout_of(self, session: str) -> Places:
        """The checkout that has this session, or the current one if none has."""
        holders = (each for each in self._checkouts() if Sessions(each).holds(session))
        return next(holders, self._places)

    def around(self, session: str) -> Sessions:
        """The sessions of the checkout that has this session."""
        return Sessions(self.checkout_of(session))

    def _checkouts(self) -> Iterator[Places]:
        yield self._places
        yield from self._places.other_checkouts()


def _only_match(ids: list[str], spelling: str) -> str:
    matches = [name for name in ids if name.startswith(spelling)]
    if len(matches) != 1:
        problem = "Several sessions match" if matches else "This workspace has no session"
        raise SessionError(f"{problem} {spelling!r}. /resume lists the saved ones.")
    return matches[0]


def _new_id() -> str:
    return f"{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(2).hex()}"
