"""Keys and pastes as both fronts know them, and the queue that keeps them in order."""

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
    """The keys and pastes that have arrived and are not handled yet."""

    def __init__(self) -> None:
        import asyncio  # keys are read before it has loaded

        self.waiting: deque[Press] = deque()
        self._stirred = asyncio.Event()

    def put(self, press: Press) -> None:
        self.waiting.append(press)
        self.wake()

    def wake(self) -> None:
        """Have `next` ask again whether its taker is busy."""
        self._stirred.set()

    async def next(self, busy: Callable[[], bool] = lambda: False) -> Press:
        while not self.waiting or busy():
            self._stirred.clear()
            await self._stirred.wait()
        return self.waiting.popleft()

    def burst(self, first: Press, wanted: Callable[[Press], bool]) -> Iterator[Press]:
        """Take those that came together with `first`, for as long as they are wanted."""
        waiting = self.waiting
        while waiting and waiting[0].time - first.time < _AT_ONCE_SECONDS and wanted(waiting[0]):
            yield waiting.popleft()
