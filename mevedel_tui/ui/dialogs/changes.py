"""`/diff`: the files that the session changed, with their totals, and each one's hunks."""

import asyncio
from collections.abc import Iterator, Sequence

from rich.segment import Segment

from ...session.rewind import DiffSession
from ...tools.patch.diffs import tally, unified
from ...values.approvals import FileDiff
from ...values.text import counted
from ..interface import Interface
from ..text import highlighting as code
from ..text.palette import Palette
from ..text.scroll import Piece, prose
from .book import Chapter, Passage
from .hunks import counts
from .pager import Pager
from .readers import hunk_passages

_ACTIONS = {"add": " new", "delete": " deleted"}
_NO_LINES = "No lines to show. It is binary, empty or withheld, or only its mode changed."


class SessionChanges(Pager):
    begins_in_list = True

    def __init__(self, interface: Interface, palette: Palette) -> None:
        super().__init__("Changes", interface, palette)

    async def gather(self) -> None:
        if not (diffs := await self.interface.session.request(DiffSession())):
            return self.say("No changes", "This session has changed nothing.")
        book = await self.typeset(lambda: [_chapter(each, self.palette) for each in diffs])
        self.show(book, await asyncio.to_thread(_total, diffs))

    def offers(self) -> dict[str, str]:
        return {"next_hunk": "hunk", "open": "open"} if self.chapter and self.chapter.file else {}

    async def perform(self, action: str) -> None:
        if self.chapter:
            self.interface.spawn(self.interface.front.open_file(self.chapter.file, self.book.line))


def _total(diffs: Sequence[FileDiff]) -> str:
    added, removed = tally(hunk for diff in diffs for hunk in diff.hunks)
    return f"{counted(len(diffs), 'file')} +{added:,} −{removed:,}"


def _chapter(diff: FileDiff, palette: Palette) -> Chapter:
    code.load(diff.path)
    content = [*_passages(diff, palette)] or [prose(Segment(_NO_LINES, palette.muted))]
    note = [*counts(diff.hunks, palette), Segment(_ACTIONS.get(diff.action, ""), palette.warning)]
    file = "" if diff.action == "delete" else diff.path
    return Chapter(diff.path, content, unified([diff]), note, file=file)


def _passages(diff: FileDiff, palette: Palette) -> Iterator[Piece]:
    for index, hunk in enumerate(diff.hunks):
        if index:
            yield Passage("", prose(Segment("   ⋮", palette.faint)))
        yield from hunk_passages(hunk, diff.path, palette)
