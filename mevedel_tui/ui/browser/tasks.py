"""Background work of which only the latest request matters. Nothing runs once it is stopped."""

import asyncio
from collections.abc import Awaitable, Callable

SLOW_SECONDS = 0.1  # work that ends sooner is never shown as pending, so nothing flickers


class BrowserTasks:
    """All the work of one browser."""

    def __init__(self, changed: Callable[[], None], failed: Callable[[BaseException], None]):
        self.changed = changed
        self._failed = failed
        self._tasks: set[asyncio.Task[None]] = set()

    def spawn(self, work: Callable[[], Awaitable[None]]) -> asyncio.Task[None]:
        async def run() -> None:
            await work()

        task = asyncio.create_task(run())
        self._tasks.add(task)
        task.add_done_callback(self._finished)
        return task

    def stop(self) -> None:
        for task in self._tasks:
            task.cancel()

    def _finished(self, task: asyncio.Task[None]) -> None:
        self._tasks.discard(task)
        if task.cancelled():
            return
        if fault := task.exception():
            self._failed(fault)
        self.changed()


class BrowserTask:
    """One piece of background work. Starting it again cancels what it was doing."""

    def __init__(self, tasks: BrowserTasks) -> None:
        self._all_tasks = tasks
        self._task: asyncio.Task[None] | None = None
        self._began = 0.0

    @property
    def running(self) -> bool:
        return self._task is not None and not self._task.done()

    @property
    def slow(self) -> bool:
        return self.running and self._age() >= SLOW_SECONDS

    def start(self, work: Callable[[], Awaitable[None]]) -> None:
        self.stop()
        loop = asyncio.get_running_loop()
        self._began, self._task = loop.time(), self._all_tasks.spawn(work)
        notice = loop.call_later(SLOW_SECONDS * 1.1, self._all_tasks.changed)
        self._task.add_done_callback(lambda _: notice.cancel())

    def stop(self) -> None:
        if self._task:
            self._task.cancel()
        self._task = None

    async def settled(self, patience: float) -> None:
        """Wait for its end, but only until it has run for `patience` seconds."""
        while self._task and self.running and (left := patience - self._age()) > 0:
            await asyncio.wait([self._task], timeout=left)

    def _age(self) -> float:
        return asyncio.get_running_loop().time() - self._began
