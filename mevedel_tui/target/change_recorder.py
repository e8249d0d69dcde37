"""Telling the model's changes from the user's, by taking a checkpoint before and after its work.

What changes while a command, a hook or an MCP tool runs is the model's. What changes at any other
time is the user's, and is not logged, unless a background job was running: see `_attributed`.
What another session in this folder changes meanwhile is sifted out: see `Neighbours`.
"""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Coroutine, Iterable, Sequence
from contextlib import asynccontextmanager, suppress
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from msgspec.structs import replace

from ..host.places import Places
from ..storage.checkpoints.folders import made_folders, missing_folders
from ..storage.log import SessionLog
from ..storage.neighbours import Neighbours
from ..tools.shell.job import Job
from ..values.changes import FileChange, escaped, net_changes
from ..values.entries import Reply, ToolResult
from ..values.errors import MevedelError
from .file_copies import FileCopies

if TYPE_CHECKING:
    from ..storage.checkpoints.core import Checkpoints

T = TypeVar("T")
_PARTIAL = (
    "This workspace is too large for checkpoints to hold all of it, so /undo cannot bring back "
    "some of its deepest folders and larger files. Start in a smaller folder, or ignore some."
)


class ChangeRecorder:
    def __init__(
        self,
        places: Places,
        log: SessionLog,
        jobs: Callable[[], Iterable[Job]],
        warn: Callable[[str], None],
        found: Callable[[Sequence[FileChange]], None],
    ) -> None:
        self._places = places
        self._all_jobs = jobs
        self._warn = warn
        self._found = found
        self.neighbours = Neighbours(places, log.holder)
        self.copies = FileCopies(lambda: self.checkpoints)
        self._looked = 0  # when the last checkpoint began, in nanoseconds
        self._working: int | None = None  # since when it may be changing files
        self._watchers = self._writers = 0
        self._jobs: list[Job] = []  # those that were running at the last checkpoint
        self._found_early: list[FileChange] = []  # by `prepare`, in the middle of watched work
        self._user_was_free = False
        # Some work of the model's has no checkpoint after it. A view leaves that to the writer.
        self._missed = log.is_writer and _was_cut_off(log)
        self._lock = asyncio.Lock()
        self._tasks: set[asyncio.Task[Any]] = set()
        self._preparing: asyncio.Task[None] | None = None

    @cached_property
    def checkpoints(self) -> "Checkpoints":
        from ..storage.checkpoints.core import Checkpoints

        return Checkpoints(self._places)

    @property
    def has_jobs(self) -> bool:
        return bool(self._jobs)

    @property
    def is_behind(self) -> bool:
        """Whether some work of the model's may have changed files since the last checkpoint."""
        return bool(self._jobs) or self._missed

    def prepare(self) -> None:
        """Catch up with the user's edits while the model thinks, so that a command need not."""
        if self._preparing is None or self._preparing.done():
            self._preparing = self._spawn(self._prepare())

    def note_user_was_free(self) -> None:
        """The model has been waiting for the user, who may have been editing."""
        self._user_was_free = True

    async def catch_up(self) -> None:
        """Collect what jobs have changed. It costs nothing where there are none."""
        if self.is_behind:
            await asyncio.shield(self._spawn(self._try_to_look()))

    @asynccontextmanager
    async def watching(self, required: bool = True) -> AsyncIterator[list[FileChange]]:
        """Around work that may change anything. The list is filled when it ends, however it ends.

        If a checkpoint is `required` and cannot be taken, the work does not begin.
        """
        try:
            await asyncio.shield(self._spawn(self._look() if required else self._try_to_look()))
        except MevedelError as error:
            raise MevedelError(f"Nothing ran, since it could not be undone. {error}") from error
        changes: list[FileChange] = []
        self._watchers += 1
        try:
            self._report(at_work=True)
            yield changes
        finally:
            changes += await _to_its_end(self._spawn(self._stop_watching()))

    @asynccontextmanager
    async def writing(
        self, files: Iterable[Path] = (), restored: Iterable[str] = ()
    ) -> AsyncIterator[None]:
        """Around a patch or a restore, which keeps its own record, so that no other claims it."""
        if contested := bool(self._watchers or self._jobs):
            await asyncio.shield(self._spawn(self._try_to_look()))
            await self._lock.acquire()
        missing = missing_folders(files := list(files))
        before = self.neighbours.stamps(
            self._name(str(each)) for each in (*files, *missing, *restored)
        )
        self._writers += 1
        try:
            self._report(at_work=True)
            yield
        finally:
            self._writers -= 1
            made = [
                path for path, at in self.neighbours.stamps(before).items() if at != before[path]
            ]
            self._report(bool(self._watchers or self._jobs), made, found=before)
            if contested:
                self._spawn(self._pass_over())  # a wait here could cost the patch its record
            self._found(made_folders(missing, self._places.root))

    async def close(self) -> None:
        await self.catch_up()
        await asyncio.to_thread(self.copies.save)
        if "checkpoints" in vars(self) or self._tasks:
            await asyncio.to_thread(self.checkpoints.close)
        await asyncio.gather(*self._tasks, return_exceptions=True)
        self.neighbours.close()

    async def _prepare(self) -> None:
        with suppress(MevedelError, OSError):  # the next command reports it
            await asyncio.to_thread(import_module, "mevedel_tui.storage.checkpoints.core")
            changes = await self._look()
            if self._watchers:
                self._found_early += changes
            await asyncio.to_thread(self.checkpoints.expire)

    async def _stop_watching(self) -> Sequence[FileChange]:
        try:
            last = await self._try_to_look()
            return net_changes([*self._found_early, *last])
        finally:
            self._found_early = []
            self._watchers -= 1
            self._report(bool(self._watchers or self._jobs))

    async def _pass_over(self) -> None:
        """Take a checkpoint and ignore its changes, which the writer has recorded itself."""
        try:
            await asyncio.to_thread(self.checkpoints.take)
        finally:
            self._lock.release()

    async def _try_to_look(self) -> Sequence[FileChange]:
        try:
            return await self._look()
        except MevedelError as error:
            self._missed |= self._watchers > 0
            self._warn(f"No checkpoint could be taken. {error}")
            return ()

    async def _look(self) -> Sequence[FileChange]:
        async with self._lock:
            running = [job for job in self._all_jobs() if job.running]
            await asyncio.to_thread(self.neighbours.count)  # so that they report to this one
            began = time.time_ns()
            checkpoint = await asyncio.to_thread(self.checkpoints.take)
            changes = self._attributed(checkpoint.changes, running)
            if changes:
                changes = await asyncio.to_thread(self.neighbours.sift, changes, self._looked)
            self._looked = began
            made, unsure = ([c.path for c in changes if c.unsure is is_] for is_ in (False, True))
            self._report(bool(self._watchers or running), made, unsure)
            self._jobs, self._user_was_free, self._missed = running, False, False
            self._found(changes)
        if checkpoint.partial and self._watchers:
            self._warn(_PARTIAL)
        return changes

    def _report(
        self,
        at_work: bool,
        made: Iterable[str] = (),
        unsure: Iterable[str] = (),
        found: dict[str, int] | None = None,
    ) -> None:
        """Tell the neighbours whether this session is at work, and what it has changed."""
        if not (at_work or self._writers):
            self._working = None
        elif self._working is None:
            self._working = time.time_ns()
        self.neighbours.report(self._working, made, unsure, found)

    def _name(self, file: str) -> str:
        """A file's name as a checkpoint has it."""
        return escaped(file.removeprefix(f"{self._places.root}/"))

    def _attributed(
        self, changes: Sequence[FileChange], running: list[Job]
    ) -> Sequence[FileChange]:
        """Those of a checkpoint's changes that are the model's, or may be.

        A job that ended within a turn made them. While a job runs on, or after a missed checkpoint,
        the user may have, so they are marked as unsure.
        """
        ended = any(job not in running for job in self._jobs)
        if self._watchers or (ended and not self._user_was_free):
            return changes
        if self._jobs or self._missed:
            return [replace(change, unsure=True) for change in changes]
        return ()

    def _spawn(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        """Run work where no interrupt reaches it, since a checkpoint gives its changes once."""
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        task.add_done_callback(lambda _: task.cancelled() or task.exception())
        return task


async def _to_its_end(task: asyncio.Task[T]) -> T:
    try:
        return await asyncio.shield(task)
    finally:
        if not task.done():
            await asyncio.wait([task])


def _was_cut_off(log: SessionLog) -> bool:
    """Whether the session's last client was killed during a command or an MCP call."""
    answered = set()
    for entry in reversed(log.branch()):
        if isinstance(entry, ToolResult):
            answered.add(entry.call_id)
        elif isinstance(entry, Reply):
            first = next((call.name for call in entry.message.calls if call.id not in answered), "")
            return bool(first) and _runs_programs(first)
    return False


def _runs_programs(tool: str) -> bool:
    from ..tools.builtin import DECLARATIONS
    from ..tools.habits import tool_named
    from ..tools.mcp import PREFIX

    running = (each.spec.name for each in DECLARATIONS if each.effect in ("runs", "awaits"))
    return tool.startswith(PREFIX) or tool_named(tool) in running
