"""Keeps the terminal up with the conversation, a few times a second and never while idle."""

import asyncio
from collections.abc import Callable
from contextlib import suppress

from ..ui.interface import Interface
from ..ui.text.lines import Line
from ..ui.text.palette import Palette
from ..ui.transcript.parts import Heading
from ..values.entries import ROOT
from ..values.events import Event, Replaced, Transcript, TurnEnded
from .finished_rows import FinishedRows, Opening
from .screen import Screen

FRAME_SECONDS = 1 / 20
LIVE_ROWS = 16  # at most, and at most half the screen


class Scrollback:
    def __init__(
        self, interface: Interface, screen: Screen, palette: Callable[[], Palette]
    ) -> None:
        self.live: list[Line] = []
        self._interface = interface
        self._screen = screen
        self._palette = palette
        self._finished = FinishedRows()
        self._news: list[Event | Opening] = [self._opening(interface.session.transcript)]
        self._stale = asyncio.Event()
        self._urgent = asyncio.Event()  # the end of a turn does not wait for the next frame
        self._ending = False
        interface.watch(self._hear)

    async def keep_up(self) -> None:
        """Print rows as they are finished. Returns after `end`, when all is printed."""
        last = False
        while not last or self._finished.behind:
            self._stale.clear()
            self._urgent.clear()
            news, self._news, last = self._news, [], self._ending
            lines, live = await asyncio.to_thread(self._lay_out, news, last)
            await self._screen.printable.wait()
            self.live = live
            self._screen.print(lines)
            if not (self._finished.behind or self._ending):
                with suppress(TimeoutError):
                    async with asyncio.timeout(FRAME_SECONDS):
                        await self._urgent.wait()
                await self._stale.wait()

    def refresh(self) -> None:
        self._stale.set()

    def end(self) -> None:
        self._ending = True
        self.refresh()

    def _hear(self, event: Event) -> None:
        self._news.append(self._opening(event.transcript) if isinstance(event, Replaced) else event)
        if isinstance(event, TurnEnded):
            self._urgent.set()
        self.refresh()

    def _lay_out(self, news: list[Event | Opening], last: bool) -> tuple[list[Line], list[Line]]:
        (rows, width), finished, palette = self._screen.size, self._finished, self._palette()
        finished.take(news, last)
        lines = finished.batch(width, palette)
        height = min(LIVE_ROWS, max(rows // 2, 1))
        return lines, [] if finished.behind else finished.live(width, height, palette)

    def _opening(self, shown: Transcript) -> Opening:
        key = self._interface.keymap.label("app.transcript")
        if shown.conversation != ROOT:
            title = shown.conversation.replace("/", " ")
        elif shown.entries:
            title = f"session {shown.session}"
        else:
            title = "@ attaches, $ calls a skill, / runs a command"
        rest = f"Earlier messages are not printed. {key} shows them all, and /export saves them."
        return Opening(shown, Heading("·", "mevedel", title), rest)
