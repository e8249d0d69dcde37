"""The one way to schedule drawing: many requests give one draw, and no timer runs when idle."""

import asyncio
from collections.abc import Callable
from time import monotonic


class Redraw:
    def __init__(self, draw: Callable[[], None], frame_seconds: float = 0) -> None:
        """`frame_seconds` is the least time between two draws that `soon` asks for."""
        self._draw = draw
        self._frame_seconds = frame_seconds
        self._last_frame = 0.0
        self._due = 0.0
        self._next: asyncio.Handle | None = None

    def soon(self, urgent: bool = False) -> None:
        """Draw once the keys and events that are waiting have gone in."""
        self._at(0 if urgent else self._last_frame + self._frame_seconds)

    def after(self, seconds: float) -> None:
        """Draw in so many seconds, unless a draw is due sooner."""
        self._at(monotonic() + seconds)

    def now(self) -> None:
        self._cancel()
        self._draw()

    def _at(self, due: float) -> None:
        if self._next and self._due <= due:
            return
        self._cancel()
        loop, self._due, wait = asyncio.get_running_loop(), due, due - monotonic()
        self._next = loop.call_later(wait, self._frame) if wait > 0 else loop.call_soon(self._frame)

    def _frame(self) -> None:
        self.now()
        self._last_frame = monotonic()

    def _cancel(self) -> None:
        if self._next:
            self._next.cancel()
        self._next = None
