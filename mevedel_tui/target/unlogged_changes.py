"""Changes to files whose report was lost with a link, so that they too have a way back.

A worker cannot log them itself, since its client may have given the next numbers to other
entries. It leaves them beside the log, and whoever has the session next reports them again.
"""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from msgspec import Struct

from ..host.store import Store
from ..storage.log import SessionLog
from ..values.changes import FileChange
from ..values.entries import Changer
from .events import ChangesFound

if TYPE_CHECKING:
    from .workspace import Workspace

_NAME = "unlogged-changes.json"


class ReportedChanges(Struct, frozen=True):
    session: str
    since: int  # the log's newest entry at the time
    changes: tuple[FileChange, ...]


def keep_unlogged(reports: Iterable[ReportedChanges], log: SessionLog) -> None:
    if log.is_writer and log.entries and (missing := _missing(reports, log)):
        _store(log).update(lambda kept: (*kept, *missing))


def report_unlogged(workspace: "Workspace") -> None:
    log = workspace.log
    if log.is_writer and (path := log.folder / _NAME).exists():
        try:
            for report in _missing(_store(log).load(), log):
                workspace.emit(ChangesFound(report.changes))
        finally:
            path.unlink()


def _missing(reports: Iterable[ReportedChanges], log: SessionLog) -> list[ReportedChanges]:
    changers = (entry for entry in log.entries if isinstance(entry, Changer))
    logged_at = {change: entry.id for entry in changers for change in entry.changes}
    ours = (report for report in reports if report.session == log.id)
    return [each for each in ours if logged_at.get(each.changes[0], 0) <= each.since]


def _store(log: SessionLog) -> Store[tuple[ReportedChanges, ...]]:
    return Store(log.folder / _NAME, tuple[ReportedChanges, ...], ())
