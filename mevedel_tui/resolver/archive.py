"""Saved sessions as Markdown. A projection is reused only while its log and the rules are
unchanged. Blocking.
"""

import os
import threading
from typing import TYPE_CHECKING

from ..permissions.files import FilePolicy
from ..storage.log import SessionError, SessionLog
from ..storage.sessions import Sessions
from .addresses import spell
from .errors import UnavailableContentError, explained
from .session_markdown import project, segments

if TYPE_CHECKING:
    from .withdrawal import Withdrawals

CACHE_CHARS = 8 * 1024 * 1024

_Stamp = tuple[int, int, int, int, FilePolicy]


class Archive:
    def __init__(self, sessions: Sessions) -> None:
        self.ids = sessions.ids
        self.title = sessions.title
        self._sessions = sessions
        self._kept: dict[str, tuple[_Stamp, list[str]]] = {}
        self._room = CACHE_CHARS
        self._lock = threading.Lock()

    def holds(self, session: str) -> bool:
        return not session.startswith(".") and os.path.isfile(self._sessions.path(session))

    def segments(self, session: str, files: FilePolicy) -> list[str]:
        with explained(spell("history", "saved", session)):
            status = self._sessions.path(session).stat()
        stamp = (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns, files)
        if (kept := self._kept.get(session)) and kept[0] == stamp:
            return kept[1]
        log = self._read(session)
        entries = _withdrawals(log, files).applied(log.branch())
        texts = [project(each) for each in segments(entries)]
        self._keep(session, stamp, texts)
        return texts

    def outdated(self, session: str, written: float, files: FilePolicy) -> bool:
        """Whether a digest of the session was made of something that is withdrawn since."""
        return self.holds(session) and _withdrawals(self._read(session), files).outdates(written)

    def _read(self, session: str) -> SessionLog:
        try:
            return self._sessions.read(session)
        except SessionError as error:  # its text may name the log's file
            raise UnavailableContentError(
                f"{spell('history', 'saved', session)} is damaged, or from a newer mevedel."
            ) from error

    def _keep(self, session: str, stamp: _Stamp, texts: list[str]) -> None:
        """Nothing is evicted: searches go newest first, and would flush a cache of recent ones."""
        with self._lock:
            if stale := self._kept.pop(session, None):
                self._room += sum(map(len, stale[1]))
            if (size := sum(map(len, texts))) <= self._room:
                self._kept[session] = (stamp, texts)
                self._room -= size


def _withdrawals(log: SessionLog, files: FilePolicy) -> "Withdrawals":
    from .withdrawal import Withdrawals

    return Withdrawals(log, files)
