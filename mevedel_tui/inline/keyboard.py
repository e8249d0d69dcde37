"""Keys and pastes, in the order in which they came, each with its time."""

import asyncio
import codecs
import os
import select
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from ..widgets.terminal_input import Pasted, Splitter
from .keys import Key, keys_in

Press = Key | Pasted

_READ_BYTES = 4096
_FOCUS_REPORTS = {"\x1b[I": True, "\x1b[O": False}
_BUSY_SECONDS = 0.01  # of a flood of keys, before the rest of the client gets a turn


class Keyboard:
    def __init__(self, descriptor: int, closed: Callable[[], object]) -> None:
        self.focused = True  # as far as is known: not every terminal says
        self._descriptor = descriptor
        self._closed = closed
        self._presses: deque[tuple[Press, float]] = deque()
        self._arrived = asyncio.Event()
        self._splitter = Splitter()
        # A dropped file's name need not be UTF-8.
        self._decode = codecs.getincrementaldecoder("utf-8")("surrogateescape").decode
        self._unfinished: asyncio.TimerHandle | None = None
        self._rested = 0.0

    @contextmanager
    def attached(self) -> Iterator[None]:
        loop = asyncio.get_running_loop()
        loop.add_reader(self._descriptor, self._read)
        try:
            yield
        finally:
            loop.remove_reader(self._descriptor)

    def take_lines_typed_ahead(self) -> None:
        """Before raw mode, a terminal turns each Enter into Ctrl+J, which would not send."""
        while select.select([self._descriptor], [], [], 0)[0] and (line := self._bytes()):
            self._feed(line.replace(b"\n", b"\r"))

    async def next(self) -> tuple[Press, float]:
        if time.monotonic() - self._rested > _BUSY_SECONDS:
            await asyncio.sleep(0)
            self._rested = time.monotonic()
        while not self._presses:
            self._arrived.clear()
            await self._arrived.wait()
            self._rested = time.monotonic()
        return self._presses.popleft()

    def burst(self, when: float, wanted: Callable[[Press], bool]) -> Iterator[Press]:
        """Take the next presses too, as long as they are wanted and came at the same time."""
        while self._presses and self._presses[0][1] == when and wanted(self._presses[0][0]):
            yield self._presses.popleft()[0]

    def _bytes(self) -> bytes:
        try:
            return os.read(self._descriptor, _READ_BYTES)
        except OSError:
            return b""

    def _read(self) -> None:
        if data := self._bytes():
            self._feed(data)
        else:
            asyncio.get_running_loop().remove_reader(self._descriptor)
            self._closed()

    def _feed(self, data: bytes) -> None:
        loop = asyncio.get_running_loop()
        if self._unfinished:
            self._unfinished.cancel()
        self._take(self._splitter.feed(self._decode(data)))
        if patience := self._splitter.patience:
            self._unfinished = loop.call_later(patience, lambda: self._take(self._splitter.flush()))

    def _take(self, pieces: Iterable[str | Pasted]) -> None:
        now = time.monotonic()
        for piece in pieces:
            if isinstance(piece, Pasted):
                self._presses.append((piece, now))
            elif piece in _FOCUS_REPORTS:
                self.focused = _FOCUS_REPORTS[piece]
            else:
                self._presses += ((key, now) for key in keys_in(piece))
        self._arrived.set()
