"""Keys and pastes, in the order in which they came, each with its time."""

import asyncio
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from ..ui.presses import Pasted, Presses
from ..ui.terminal_input import InputSplitter, decode, lines_typed_ahead, read_input

_FOCUS_REPORTS = {"\x1b[I": True, "\x1b[O": False}


class Keyboard:
    def __init__(self, descriptor: int, closed: Callable[[], object]) -> None:
        self.focused = True  # as far as is known: not every terminal says
        self.presses = Presses()
        self._descriptor = descriptor
        self._closed = closed
        self._splitter = InputSplitter()
        self._unfinished: asyncio.TimerHandle | None = None

    @contextmanager
    def attached(self) -> Iterator[None]:
        loop = asyncio.get_running_loop()
        loop.add_reader(self._descriptor, self._read)
        try:
            yield
        finally:
            loop.remove_reader(self._descriptor)

    def take_lines_typed_ahead(self) -> None:
        self._take(self._splitter.typed_ahead(lines_typed_ahead(self._descriptor)))

    def _read(self) -> None:
        if data := read_input(self._descriptor):
            self._feed(data)
        else:
            asyncio.get_running_loop().remove_reader(self._descriptor)
            self._closed()

    def _feed(self, data: bytes) -> None:
        loop = asyncio.get_running_loop()
        if self._unfinished:
            self._unfinished.cancel()
        self._take(self._splitter.feed(data))
        if patience := self._splitter.patience:
            self._unfinished = loop.call_later(patience, lambda: self._take(self._splitter.flush()))

    def _take(self, pieces: Iterable[str | Pasted]) -> None:
        for each in decode(pieces):
            if isinstance(each, str):
                self.focused = _FOCUS_REPORTS.get(each, self.focused)
            else:
                self.presses.put(each)
