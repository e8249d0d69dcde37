"""A conversation as Markdown, without reminders, reasoning or bookkeeping.

Later entries only add lines, so a line number stays good while the conversation grows.
"""

import json
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import starmap
from typing import TYPE_CHECKING

from ..host.file_status import Stamp, stamp_of
from ..permissions.files import FilePolicy
from ..storage.log import SessionError, SessionLog
from ..storage.sessions import Sessions
from ..values.entries import Entry, Prompt, Reply, Segment, ToolResult
from ..values.log import is_dropped
from ..values.text import fenced, one_line, well_formed
from .addresses import spell
from .errors import UnavailableContentError, explained

if TYPE_CHECKING:
    from .withdrawal import Withdrawals

CACHE_CHARS = 8 * 1024 * 1024
_SHORT_ARGUMENT = 100

_Stamp = tuple[Stamp, FilePolicy]


def project(entries: Iterable[Entry], arguments: Callable[[str], str] = fenced) -> str:
    blocks = [block.rstrip() for entry in entries for block in _blocks(entry, arguments)]
    return "\n\n".join(blocks) + "\n" if blocks else ""


def readable_arguments(written: str) -> str:
    """A call's arguments for a person, so that a command or a patch keeps its lines."""
    with suppress(ValueError, RecursionError):
        if isinstance(arguments := json.loads(written, strict=False), dict):
            return well_formed("\n\n".join(starmap(_argument, arguments.items())))
    return fenced(written)


def _argument(name: str, value: object) -> str:
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    is_short = text.isprintable() and 0 < len(text) <= _SHORT_ARGUMENT and "`" not in text
    return f"{one_line(name)}: `{text}`" if is_short else f"{one_line(name)}:\n\n{fenced(text)}"


def segments(entries: Iterable[Entry]) -> list[list[Entry]]:
    """Split at each compaction. There is always at least one, which may be empty."""
    found: list[list[Entry]] = [[]]
    for entry in entries:
        if isinstance(entry, Segment) and any(
            isinstance(each, Prompt | Reply) for each in found[-1]
        ):
            found.append([])
        found[-1].append(entry)
    return found


def _blocks(entry: Entry, arguments: Callable[[str], str]) -> Iterator[str]:
    match entry:
        case Segment() if entry.summary:
            yield f"## Summary of the earlier conversation\n\n{entry.summary}"
        case Prompt():
            yield f"## User\n\n{entry.draft.unfolded().text or entry.text}"
        case Reply(message=message) if message.text or message.calls:
            yield f"## Assistant\n\n{message.text}"
            for call in message.calls:
                yield f"### Call of {call.name}\n\n{arguments(call.arguments)}"
        case ToolResult():
            outcome = "Failure" if entry.failed else "Result"
            yield f"### {outcome} of {entry.tool}\n\n{fenced(entry.text)}"


class Archive:
    """Saved sessions. A projection is reused only while its log and the rules stand. Blocking."""

    def __init__(self, sessions: Sessions) -> None:
        repository = sessions.of_repository()
        self.ids, self._around = repository.ids, repository.around
        self._kept: dict[str, tuple[_Stamp, list[str]]] = {}
        self._untitled = lru_cache(4096)(self._has_dropped_its_first_prompt)
        self._room = CACHE_CHARS
        self._lock = threading.Lock()

    def holds(self, session: str) -> bool:
        return not session.startswith(".") and self._around(session).holds(session)

    def title(self, session: str) -> str:
        """Empty if the first prompt is dropped, since a title is made of that."""
        with suppress(OSError, SessionError):
            if not self._untitled(session, self._around(session).path(session).stat().st_size):
                return self._around(session).title(session)
        return ""

    def _has_dropped_its_first_prompt(self, session: str, size: int) -> bool:
        """`size` only renews the cached answer. Most logs have no drop, and are not parsed."""
        if b'{"type":"dropped"' not in self._around(session).path(session).read_bytes():
            return False
        log = self._around(session).read(session)
        first = next((entry.id for entry in log.entries if isinstance(entry, Prompt)), 0)
        return is_dropped(first, log.marks)

    def segments(self, session: str, files: FilePolicy) -> list[str]:
        with explained(spell("history", "saved", session)):
            status = self._around(session).path(session).stat()
        stamp = stamp_of(status), files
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
            return self._around(session).read(session)
        except SessionError as error:  # its text may name the log's file
            raise UnavailableContentError(
                f"{spell('history', 'saved', session)} is damaged, or from a newer mevedel."
            ) from error

    def _keep(self, session: str, stamp: _Stamp, texts: list[str]) -> None:
        """Cache a projection, if there is room.

        Nothing is evicted: searches go newest first, and would flush a cache of recent ones.
        """
        with self._lock:
            if stale := self._kept.pop(session, None):
                self._room += sum(map(len, stale[1]))
            if (size := sum(map(len, texts))) <= self._room:
                self._kept[session] = (stamp, texts)
                self._room -= size


def _withdrawals(log: SessionLog, files: FilePolicy) -> "Withdrawals":
    from .withdrawal import Withdrawals

    return Withdrawals(log, files)
