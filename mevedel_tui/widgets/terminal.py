"""The app's hold on its terminal, from the keys typed before it starts to the terminal closing.

Like `textual_fixes`, on which it builds, this has to use private names of Textual 8.2.
"""

import asyncio
import io
import os
import select
from typing import TYPE_CHECKING

from textual.app import App
from textual.driver import Driver
from textual.theme import Theme

from .terminal_input import Splitter
from .textual_fixes import FixedApp, FixedDriver, InputParser

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer


class _Output(io.FileIO):
    """A failed write would end Textual's writing thread, and the app would wait on it for ever."""

    def write(self, data: "ReadableBuffer") -> int:
        try:
            return super().write(data)
        except OSError:
            with open(os.devnull, "wb") as nowhere:
                for descriptor in (1, 2):  # so that no last word to the user fails either
                    os.dup2(nowhere.fileno(), descriptor)
            return super().write(data)


class _Driver(FixedDriver):
    def start_application_mode(self) -> None:
        # Textual draws on stderr, which may be redirected. It is stdout that must be a terminal.
        output = io.BufferedWriter(_Output(1, "w", closefd=False))
        self._file = io.TextIOWrapper(output, "utf-8", "replace")
        self._deliver(InputParser().messages(Splitter().feed(self._lines_typed_ahead())))
        super().start_application_mode()

    def _lines_typed_ahead(self) -> str:
        """Until now the terminal has turned each Enter into Ctrl+J, which would not send."""
        typed = b""
        while select.select([self.fileno], [], [], 0)[0] and (line := self._read()):
            typed += line
        return typed.decode(errors="surrogateescape").replace("\n", "\r")


class TerminalApp(FixedApp[None]):
    def get_driver_class(self) -> type[Driver]:
        return _Driver

    def on_load(self) -> None:
        """From Python 3.12 Textual makes all tasks eager, which would reorder the core's events."""
        asyncio.get_running_loop().set_task_factory(None)

    def start_with_theme(self, theme: Theme) -> None:
        """Assigning `theme` before the first paint would parse and apply all the CSS twice."""
        self.register_theme(theme)
        self.set_reactive(App.theme, theme.name)
        self.stylesheet.set_variables(self.get_css_variables())
        self._refresh_truecolor_filter(self.ansi_theme)

    def signal_terminal(self, sequence: str) -> None:
        if self._driver:
            self._driver.write(sequence)

    def _fatal_error(self) -> None:
        """Textual would print each frame's variables, among which an API key may be."""
        from rich.traceback import Traceback

        self.panic(Traceback())
