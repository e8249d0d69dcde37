"""Saves round trips: what the next request will ask of the workspace comes with the work before it.

A tool call brings the briefing that follows it, a message brings its folders' instructions, and
media that have crossed the link once are kept. What was not foreseen is simply asked for.
"""

import asyncio
import os
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from hashlib import sha256
from typing import Any, TypeVar

from msgspec import Struct

from ...values.changes import unescaped
from ...values.entries import Reply
from ...values.errors import MevedelError
from ...values.expansion import Expansion
from ...values.file_views import FileView
from ..base import Operation, Posted, Streaming, Target
from ..briefing import Briefing, ReadBriefing
from ..calls import ContinueCall, DropCall, Finished, Progress, Shorten, StartCall, Undecided
from ..events import JobsChanged, LinkChanged, TargetEvent, Warned
from ..expansion import Expand
from ..folder_instructions import ReadFolderInstructions
from ..held_files import HeldFiles, has_changed
from ..lifecycle import CatchUp, ExpectCalls, LookAhead
from ..log import Append, BlobSizes, ReadBlobs, SwitchSession
from ..secrets import CollectSecrets
from ..workspace import Workspace

T = TypeVar("T")
FRESH_SECONDS = 0.5  # for which a briefing may stand in for a new one
MAX_KEPT_MEDIA_BYTES = 64 << 20

_Folders = dict[str, tuple[dict[str, str], list[str]]]  # the instructions that each file brings


class Outlook(Struct, frozen=True):
    """The workspace as a call has left it."""

    briefing: Briefing
    unchanged: dict[str, str | None]  # the digest of each held file, or None if it has changed
    folders: _Folders


class CallAndLook(Streaming[Finished | Undecided, Progress | Outlook], frozen=True):
    step: StartCall | ContinueCall
    with_roles: bool
    files: HeldFiles  # for a call that continues, as its start had them

    async def stream(
        self, workspace: Workspace, report: Callable[[Progress | Outlook], None]
    ) -> Finished | Undecided:
        step = self.step
        held = dict(step.call.files if isinstance(step, StartCall) else self.files)
        if isinstance(reached := await step.stream(workspace, report), Finished):
            try:
                with suppress(MevedelError, OSError):  # the briefing itself will report it
                    report(await self._look(workspace, held, reached))
            except asyncio.CancelledError:
                report(reached)
                raise
        return reached

    async def _look(
        self, workspace: Workspace, held: dict[str, FileView], finished: Finished
    ) -> Outlook:
        views, changes = finished.outcome.views, finished.outcome.changes
        held |= {view.path: view.after(held.get(view.path)) for view in views}
        files = [*(view.path for view in views), *(unescaped(each.path) for each in changes)]
        briefing, unchanged, folders = await asyncio.gather(
            ReadBriefing(self.with_roles).run(workspace),
            asyncio.to_thread(_unchanged, held.values()),
            _folders_above(files, workspace),
        )
        return Outlook(briefing, unchanged, folders)


class ExpandAndLook(Operation[tuple[Expansion, _Folders]], frozen=True):
    repeatable = True
    expand: Expand

    async def run(self, workspace: Workspace) -> tuple[Expansion, _Folders]:
        expansion = await self.expand.run(workspace)
        attached = (each for each in expansion.reminders if each.kind == "attachment")
        cwd = workspace.places.cwd
        files = [each.views[0].path if each.views else f"{cwd}/{each.label}" for each in attached]
        return expansion, await _folders_above(files, workspace)


def _unchanged(views: Iterable[FileView]) -> dict[str, str | None]:
    return {view.path: None if has_changed(view) else view.digest for view in views}


async def _folders_above(files: Iterable[str], workspace: Workspace) -> _Folders:
    root = workspace.places.root
    names = [os.path.normpath(root / file) for file in files]
    answers = (ReadFolderInstructions((name,)).run(workspace) for name in names)
    return dict(zip(names, await asyncio.gather(*answers), strict=True))


class PrefetchingTarget:
    def __init__(self, target: Target, resumed: bool) -> None:
        self._target = target
        self._with_roles = True  # as the last briefing was asked for
        self._briefed: tuple[Briefing, bool, float] | None = None  # with roles or not, and when
        self._held: HeldFiles = {}  # as the last call had them
        self._unchanged: dict[str, str | None] = {}
        self._folders: _Folders = {}
        self._media: dict[str, bytes] = {}  # by digest, the least lately used first
        self._is_behind = resumed  # there may be changes to files that no call has told of

    async def call(self, operation: Operation[T], progress: Any = None) -> Any:
        match operation:
            case StartCall() | ContinueCall():
                return await self._call_tool(operation, progress)
            case Expand():
                expansion, self._folders = await self._target.call(ExpandAndLook(operation))
                self._keep(upload.data for upload in expansion.uploads)
                return expansion
            case ReadBriefing():
                self._with_roles = operation.with_roles
                return self._briefing(operation) or await self._target.call(operation)
            case CollectSecrets((), False) if self._fresh():  # the call has just done so
                return None
            case ReadFolderInstructions() if self._folders.keys() >= {*operation.files}:
                found = [self._folders[file] for file in operation.files]
                texts = {name: text for each, _ in found for name, text in each.items()}
                return texts, [problem for _, problems in found for problem in problems]
            case ReadBlobs():
                return await self._blobs(operation.digests)
            case BlobSizes() if self._media.keys() >= operation.digests:
                return {digest: len(self._media[digest]) for digest in operation.digests}
            case CatchUp():
                return await self._catch_up()
        if not (operation.repeatable or isinstance(operation, Shorten)):
            self._briefed = None
        return await self._target.call(operation, progress)  # type: ignore[call-overload]

    def post(self, operation: Posted) -> None:
        match operation:
            case Append(entries=entries) if not any(isinstance(each, Reply) for each in entries):
                pass
            case DropCall() | ExpectCalls() | LookAhead():
                pass
            case _:
                self._briefed, self._folders = None, {}
        self._is_behind |= isinstance(operation, SwitchSession)
        self._target.post(operation)

    def watch(self, listener: Callable[[TargetEvent], None]) -> None:
        def hear(event: TargetEvent) -> None:
            self._is_behind |= isinstance(event, JobsChanged | Warned | LinkChanged)
            if isinstance(event, LinkChanged):
                self._briefed = None
            listener(event)

        self._target.watch(hear)

    async def close(self) -> None:
        await self._target.close()

    async def _call_tool(
        self, step: StartCall | ContinueCall, progress: Callable[[Progress], None]
    ) -> Finished | Undecided:
        with_roles, self._briefed, self._unchanged = self._with_roles, None, {}

        def hear(item: Progress | Outlook) -> None:
            if not isinstance(item, Outlook):
                return progress(item)
            self._briefed = item.briefing, with_roles, time.monotonic()
            self._unchanged |= item.unchanged
            self._folders |= item.folders

        if isinstance(step, StartCall):
            self._held = step.call.files
        held = self._held if isinstance(step, ContinueCall) else {}
        reached = await self._target.call(CallAndLook(step, with_roles, held), hear)
        if isinstance(reached, Finished):
            self._keep(upload.data for upload in reached.outcome.uploads)
        return reached

    def _fresh(self) -> tuple[Briefing, bool] | None:
        if self._briefed and time.monotonic() - self._briefed[2] < FRESH_SECONDS:
            return self._briefed[:2]
        return None

    def _briefing(self, query: ReadBriefing) -> Briefing | None:
        briefing, with_roles = self._fresh() or (None, False)
        as_held = all(self._unchanged.get(view.path) == view.digest for view in query.held)
        return briefing if as_held and with_roles == query.with_roles else None

    async def _catch_up(self) -> bool:
        if self._is_behind:
            self._is_behind = False
            try:
                self._is_behind = await self._target.call(CatchUp()) or self._is_behind
            except BaseException:
                self._is_behind = True
                raise
        return self._is_behind

    async def _blobs(self, digests: frozenset[str]) -> dict[str, bytes]:
        blobs = {digest: self._media.pop(digest) for digest in digests & self._media.keys()}
        self._media |= blobs
        if missing := digests - blobs.keys():
            fetched = await self._target.call(ReadBlobs(missing))
            self._keep(fetched.values())
            blobs |= fetched
        return blobs

    def _keep(self, blobs: Iterable[bytes]) -> None:
        self._media |= {sha256(data).hexdigest(): data for data in blobs}
        while sum(map(len, self._media.values())) > MAX_KEPT_MEDIA_BYTES:
            del self._media[next(iter(self._media))]
