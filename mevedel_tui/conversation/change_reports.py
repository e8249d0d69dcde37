"""Pass-throughs, until the commands call the target themselves."""

from collections.abc import Sequence

from ..target import change_reports as reports
from ..target.change_reports import listed, without_folders
from ..values.approvals import FileDiff
from ..values.changes import FileChange
from .services import Services

__all__ = ["diffs_of", "listed", "session_diff", "shown_name", "without_folders"]


def shown_name(stored: str, services: Services) -> str:
    return reports.shown_name(stored, services.places)


async def session_diff(changes: object, services: Services) -> str:
    return await services.target.call(reports.SessionDiff())


async def diffs_of(changes: Sequence[FileChange], services: Services) -> tuple[FileDiff, ...]:
    return await services.target.call(reports.DiffsOf(tuple(changes)))
