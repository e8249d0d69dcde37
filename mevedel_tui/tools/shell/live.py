"""Output for the user to watch: a few updates a second, each of bounded size."""

import asyncio
from collections.abc import Callable

from .output import cleaned

INTERVAL_SECONDS = 0.05
MAX_UPDATE_CHARACTERS = 16_000


class LiveOutput:
    def __init__(self, show: Callable[[str], None]) -> None:
        self._show = show
        self._waiting = ""
        self._open_shown = ""  # the part of the unfinished line that has been passed on
        self._timer: asyncio.TimerHandle | None = None

    def add(self, final: str, open_line: str) -> None:
        """An unfinished line is shown as it grows, unless it is redrawing itself."""
        steady = "\r" not in open_line and "\x1b[G" not in open_line
        if not (final or steady):
            return
        begun = cleaned(open_line) if steady else ""
        text, shown = final + begun, self._open_shown
        self._waiting += text[len(shown) :] if text.startswith(shown) else f"\n{text}"
        self._open_shown = begun
        if len(self._waiting) > MAX_UPDATE_CHARACTERS:
            self._waiting = "…\n" + self._waiting[-MAX_UPDATE_CHARACTERS:]
        if self._waiting and not self._timer:
            self._timer = asyncio.get_running_loop().call_later(INTERVAL_SECONDS, self.flush)

    def flush(self) -> None:
        if self._timer:
            self._timer.cancel()
        text, self._waiting, self._timer = self._waiting, "", None
        if text:
            self._show(text)
