"""A time limit that stands still while the user is being asked."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager


class TimeLimit:
    def __init__(self) -> None:
        self._timeout: asyncio.Timeout | None = None
        self._left: float | None = None
        self._pauses = 0

    @asynccontextmanager
    async def of(self, seconds: float | None) -> AsyncIterator[None]:
        """Raise TimeoutError once the block has run for this long, not counting pauses."""
        try:
            async with asyncio.timeout(None) as self._timeout:
                self._left = seconds
                self._adjust()
                yield
        finally:
            self._timeout = None

    @contextmanager
    def paused(self) -> Iterator[None]:
        self._pauses += 1
        self._adjust()
        try:
            yield
        finally:
            self._pauses -= 1
            self._adjust()

    def _adjust(self) -> None:
        if not (timeout := self._timeout) or timeout.expired() or self._left is None:
            return
        now = asyncio.get_running_loop().time()
        if (when := timeout.when()) is not None:
            self._left = when - now
        timeout.reschedule(None if self._pauses else now + self._left)
