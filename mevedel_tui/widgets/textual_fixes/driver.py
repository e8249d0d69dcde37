"""The app's hold on its terminal, from the keys typed before it starts to the terminal closing."""

import io
import os
import select
import time
from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Protocol, cast

from textual._xterm_parser import XTermParser
from textual.driver import Driver
from textual.drivers.linux_driver import LinuxDriver
from textual.message import Message

from ...ui.presses import Pasted, Press, Presses
from ...ui.terminal_input import InputSplitter, decode, lines_typed_ahead, read_input
from .parsing import reports_in

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer

_STOP_CHECK_SECONDS = 0.1


class _TakesPresses(Protocol):
    presses: Presses


class _Output(io.FileIO):
    """Output that goes nowhere once the terminal has closed.

    A failed write would end Textual's writing thread, and the app would wait on it for ever.
    """

    def write(self, data: "ReadableBuffer") -> int:
        try:
            return super().write(data)
        except OSError:
            with open(os.devnull, "wb") as nowhere:
                for descriptor in (1, 2):  # so that no last word to the user fails either
                    os.dup2(nowhere.fileno(), descriptor)
            return super().write(data)


class FixedDriver(LinuxDriver):
    """Decodes keys by our own rules, and delivers each read at once, so a burst is drawn once."""

    _has_terminal = False

    def run_input_thread(self) -> None:
        splitter, last_read = InputSplitter(), 0.0
        while not self.exit_event.is_set():
            patience = splitter.patience
            wait = min(patience or _STOP_CHECK_SECONDS, _STOP_CHECK_SECONDS)
            if select.select([self.fileno], [], [], wait)[0]:
                if not (data := read_input(self.fileno)):  # Textual would spin on a closed terminal
                    self._app.call_later(self._app.exit)
                    return
                last_read = time.monotonic()
                self._deliver(splitter.feed(data))
            elif patience and time.monotonic() - last_read >= patience:
                self._deliver(splitter.flush())

    def send_message(self, message: Message) -> None:
        self._app.post_message(message)

    def write(self, data: str) -> None:
        if self._has_terminal:  # while suspended, nothing drains the queue, and a full one blocks
            super().write(data)

    def start_application_mode(self) -> None:
        # Textual draws on stderr, which may be redirected. It is stdout that must be a terminal.
        output = io.BufferedWriter(_Output(1, "w", closefd=False))
        self._file, self._has_terminal = io.TextIOWrapper(output, "utf-8", "replace"), True
        self._deliver(InputSplitter().typed_ahead(lines_typed_ahead(self.fileno)))
        cast("Driver", super()).start_application_mode()  # untyped in LinuxDriver

    def stop_application_mode(self) -> None:
        super().stop_application_mode()
        self._has_terminal = False

    def _deliver(self, pieces: Iterable[str | Pasted]) -> None:
        if batch := list(decode(pieces)):
            self._loop.call_soon_threadsafe(self._process, batch)

    def _process(self, batch: list[Press | str]) -> None:
        for each in batch:
            if isinstance(each, str):
                for message in reports_in(each, self._reports):
                    self.process_message(message)
            else:
                cast(_TakesPresses, self._app).presses.put(each)

    @cached_property
    def _reports(self) -> XTermParser:
        return XTermParser()
