"""One running command, in the foreground or the background, from its start to its last byte."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from msgspec import Struct

from ...host.places import Places
from ...host.process import CHUNK_BYTES, LINGER_SECONDS, ProcessGroup
from ...permissions.hook_scripts import UnguardedScripts
from ..network.proxy import CommandProxy
from ..time_limit import TimeLimit
from .confinement import Confinement
from .output import TAIL_CHARACTERS, Excerpt, LiveOutput, Output, cleaned

if TYPE_CHECKING:
    from .repositories import Repositories


class Conditions(Struct, frozen=True):
    """What the client did to a command, which may explain how it ended."""

    places: Places
    confinement: Confinement | None = None
    read_only: bool = False  # the command is known to change nothing
    removed_variables: Sequence[str] = ()
    scripts: UnguardedScripts | None = None
    proxy: CommandProxy | None = None
    repositories: "Repositories | None" = None
    may_escalate: Callable[[], bool] = lambda: False  # to run again outside the sandbox
    attended: bool = True


class Job:
    """A command. Its process group is gone, and its output published, before `wait` returns."""

    def __init__(
        self,
        command: str,
        group: ProcessGroup,
        output: Output,
        conditions: Conditions,
        timeout: float | None,
        id: int = 0,
    ) -> None:
        self.id = id  # 0 in the foreground
        self.command = command
        self.output = output
        self.conditions = conditions
        self.timeout = timeout
        self.live: LiveOutput | None = None
        self.status: int | None = None  # stays None if it is stopped or times out
        self.stopped = False
        self.left_children = False
        self._group = group
        self._unread = Excerpt()
        self._tail = ""
        self._reading = asyncio.create_task(self._read())
        self._running = asyncio.create_task(self._run())
        self.ended = asyncio.create_task(self._supervise())

    @property
    def running(self) -> bool:
        return not self.ended.done()

    def tail(self) -> str:
        """The latest output, for the user. It does not count as read by the model."""
        return self._tail + cleaned(self.output.open_line)

    def take_unread(self) -> Excerpt:
        """The output that the model has not seen yet, which from now on counts as seen."""
        unread, self._unread = self._unread, Excerpt()
        unread.add(cleaned(self.output.open_line))
        return unread

    async def wait(self, seconds: float | None = None) -> None:
        await asyncio.wait([self.ended], timeout=seconds)

    async def stop(self) -> None:
        self.stopped |= self._running.cancel()
        await self.wait()

    async def _run(self) -> None:
        limit = proxy.visit.time_limit if (proxy := self.conditions.proxy) else TimeLimit()
        with suppress(TimeoutError):
            async with limit.of(self.timeout):
                status = await self._group.exited()
                if self.id:  # `server &` is the job, for as long as it holds the output
                    await asyncio.wait([self._reading])
            self.status = status
            await asyncio.wait([self._reading], timeout=LINGER_SECONDS)
            self.left_children = not self._group.outputs[0].at_eof()

    async def _supervise(self) -> None:
        try:
            await asyncio.wait([self._running])
        finally:
            if proxy := self.conditions.proxy:
                proxy.close()
            await self._group.close(self._reading)
        await self._reading
        await asyncio.to_thread(self._finish)

    def _finish(self) -> None:
        if repositories := self.conditions.repositories:
            repositories.finish()
        self.output.finish()
        if confinement := self.conditions.confinement:
            confinement.files.scratch.publish()

    async def _read(self) -> None:
        while True:
            chunk = await self._group.outputs[0].read(CHUNK_BYTES)
            if chunk and (confinement := self.conditions.confinement) and confinement.uncovered():
                self.stopped |= self._running.cancel()
                continue
            final = await asyncio.to_thread(self.output.feed, chunk)
            self._unread.add(final)
            self._tail = (self._tail + final)[-TAIL_CHARACTERS:]
            if self.live:
                self.live.add(final, self.output.open_line)
            if not chunk:
                return
