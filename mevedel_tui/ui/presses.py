"""Keys and pastes as both fronts know them, and the queue that keeps them in order."""

import asyncio
from collections import deque
from collections.abc import Callable, Iterator
from typing import ClassVar

from msgspec import Struct

_AT_ONCE_SECONDS = 0.005  # no fingers are this fast


class Key(Struct, frozen=True):
    name: str  # as the keymap spells it
    text: str = ""  # what it types
    time: float = 0.0  # monotonic, of its arrival
    after_escape: "Key | None" = None  # an Alt chord may as well be Esc and then this


class Pasted(Struct, frozen=True):
    name: ClassVar[str] = ""  # so it asks for no action
    text: str
    time: float = 0.0


Press = Key | Pasted


class Presses:
    """Those that have arrived and are not handled yet."""

    def __init__(self) -> None:
        self._waiting: deque[Press] = deque()
        self._arrived = asyncio.Event()

    def put(self, press: Press) -> None:
        self._waiting.append(press)
        self._arrived.set()

    async def next(self) -> Press:
        while not self._waiting:
            self._arrived.clear()
            await self._arrived.wait()
        return self._waiting.popleft()

    def burst(self, first: Press, wanted: Callable[[Press], bool]) -> Iterator[Press]:
        """Take those that came together with `first`, for as long as they are wanted."""
        waiting = self._waiting
        while waiting and waiting[0].time - first.time < _AT_ONCE_SECONDS and wanted(waiting[0]):
            yield waiting.popleft()
