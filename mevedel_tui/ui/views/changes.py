"""`/diff` and `/worktree diff`: the changed files with their totals, and each one's hunks."""

import asyncio
import re
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Literal

from msgspec.structs import replace
from rich.segment import Segment

from ...host.worktree_change import ChangedFile, WorktreeDiff
from ...session.rewind import DiffSession
from ...target.change_reports import SessionDiff
from ...target.worktrees import DiffWorktree
from ...tools.patch.diffs import tally, unified
from ...values.approvals import FileDiff, Hunk
from ...values.entries import FilesChanged, ToolResult
from ...values.events import Event, Logged, Replaced
from ...values.text import counted, well_formed
from ...values.unified_diff import parse_unified
from ..dialogs.hunks import counts
from ..interface import Interface
from ..text import highlighting
from ..text.diffs import hunk_lines, split_hunk
from ..text.lines import shown
from ..text.palette import Palette
from ..text.scroll import Piece, prose
from .chapters import Chapter, Passage
from .pager import Pager

_ACTIONS = {"add": " new", "delete": " deleted", "move": " renamed"}
_GIT_ACTIONS: dict[str, Literal["add", "delete", "move"]] = {"A": "add", "D": "delete", "R": "move"}
_NOT_IN_LINES = re.compile(r"^(?:rename from|old mode|new mode) .*", re.MULTILINE)
_JOB_POLL_SECONDS = 2  # no event tells of what a background job writes
_NO_LINES = "No lines to show. It is binary, empty or withheld, or only its mode changed."


class SessionChanges(Pager):
    begins_in_list = True

    def __init__(self, interface: Interface, palette: Palette, title: str = "Changes") -> None:
        super().__init__(title, interface, palette)

    async def gather(self) -> None:
        self.poll_seconds = _JOB_POLL_SECONDS if self.interface.status.jobs else None
        own = await self.interface.session.request(DiffSession())
        unsure = await self.interface.session.target.call(SessionDiff(unsure=True))
        marked = {each.path for each in unsure}
        if not (diffs := [*(each for each in own if each.path not in marked), *unsure]):
            return self.say("No changes", "This session has changed nothing.")
        scroll = await self.typeset(
            lambda: [_chapter(each, self.palette, each.path in marked) for each in diffs]
        )
        self.show(scroll, await asyncio.to_thread(_total, diffs))

    def is_outdated_by(self, event: Event) -> bool:
        match event:
            case Logged(ToolResult(changes=changes) | FilesChanged(changes=changes)):
                if self.poll_seconds:  # the poll itself finds a job's changes, which are unsure
                    return not all(each.unsure for each in changes)
                return bool(changes or self.interface.status.jobs)
        return isinstance(event, Replaced)

    def offers(self) -> dict[str, str]:
        return {"next_hunk": "hunk", "open": "open"} if self.chapter and self.chapter.file else {}

    async def perform(self, action: str) -> None:
        if self.chapter:
            self.interface.spawn(
                self.interface.front.open_file(self.chapter.file, self.scroll.line)
            )


class WorktreeChanges(SessionChanges):
    """Its commits, and then its files. Those of another checkout are not for this one's browser."""

    def __init__(self, interface: Interface, palette: Palette, name: str) -> None:
        super().__init__(interface, palette, f"Changes in {name or 'this worktree'}")
        self._name = name

    async def gather(self) -> None:
        change = await self.interface.session.target.call(DiffWorktree(self._name))
        if not (change.commits or change.files):
            return self.say("No changes", "That worktree has nothing to merge.")
        diffs = await asyncio.to_thread(list, map(_file_diff, change.files))
        scroll = await self.typeset(lambda: [*self._chapters(change, diffs)])
        self.show(scroll, await asyncio.to_thread(_total, diffs))

    def _chapters(self, change: WorktreeDiff, diffs: Sequence[FileDiff]) -> Iterator[Chapter]:
        if commits := change.commits:
            rows = commits.split("\n")
            passages = [Passage(row, prose(Segment(shown(row)))) for row in rows]
            yield Chapter(counted(len(rows), "commit"), passages, commits)
        is_here = change.checkout == self.interface.session.places.root
        for file, diff in zip(change.files, diffs, strict=True):
            chapter, facts = _chapter(diff, self.palette), _NOT_IN_LINES.findall(file.patch)
            head = [prose(Segment(shown(fact), self.palette.warning)) for fact in facts]
            content = [*head, *chapter.content] if diff.hunks or not head else head
            yield replace(chapter, content=content, source=file.patch, file=chapter.file * is_here)


def _file_diff(file: ChangedFile) -> FileDiff:
    hunks = tuple(hunk for _, hunk in parse_unified(well_formed(file.patch)))
    return FileDiff(_GIT_ACTIONS.get(file.status, "update"), file.name, hunks)


def _total(diffs: Sequence[FileDiff]) -> str:
    added, removed = tally(hunk for diff in diffs for hunk in diff.hunks)
    return f"{counted(len(diffs), 'file')} +{added:,} −{removed:,}"


def _chapter(diff: FileDiff, palette: Palette, unsure: bool = False) -> Chapter:
    highlighting.load(diff.path)
    content = [*_passages(diff, palette)] or [prose(Segment(_NO_LINES, palette.muted))]
    note = [*counts(diff.hunks, palette), Segment(_ACTIONS.get(diff.action, ""), palette.warning)]
    note += [Segment(" (maybe by you)", palette.muted)] * unsure
    file = "" if diff.action == "delete" else diff.path
    return Chapter(diff.path, content, unified([diff]), note, file=file)


def _passages(diff: FileDiff, palette: Palette) -> Iterator[Piece]:
    for index, hunk in enumerate(diff.hunks):
        if index:
            yield Passage("", prose(Segment("   ⋮", palette.faint)))
        yield from _hunk_passages(hunk, diff.path, palette)


def _hunk_passages(hunk: Hunk, path: str, palette: Palette) -> Iterator[Passage]:
    """A hunk as the review draws it. Each passage's line is that of its first change."""
    for at, piece in enumerate(split_hunk(hunk)):
        context = next((n for n, line in enumerate(piece.lines) if line[0] != " "), 0)
        draw = partial(hunk_lines, piece, path, palette=palette)
        yield Passage("\n".join(piece.lines), draw, piece.new_start + context, not at)
