"""The app's hold on its terminal, from the keys typed before it starts to the terminal closing."""

import io
import os
from functools import cached_property
from typing import TYPE_CHECKING, Protocol, cast

from textual._xterm_parser import XTermParser
from textual.driver import Driver
from textual.drivers.linux_driver import LinuxDriver
from textual.message import Message

from ...ui.composer.early import HIDE_CURSOR, OWN_SCREEN, PLAIN_KEYS, EarlyComposer
from ...ui.presses import Press, Presses
from ...ui.terminal_input import TerminalReader
from .parsing import reports_in

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer

_STOP_CHECK_SECONDS = 0.1


class _TakesPresses(Protocol):
    presses: Presses
    early: EarlyComposer | None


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
    _early: EarlyComposer | None = None  # it reads and draws until the app's first frame
    _reader: TerminalReader
    _stand_ins: dict[str, str]  # what is written, once, in place of a sequence of Textual's

    def run_input_thread(self) -> None:
        while not self.exit_event.is_set():
            if self._early:
                if (batch := self._early.last_read(_STOP_CHECK_SECONDS)) is not None:
                    self._early = None
            elif (batch := self._reader.read(_STOP_CHECK_SECONDS)) is None:
                self._app.call_later(self._app.exit)  # Textual would spin on a closed terminal
                return
            if batch:
                self._loop.call_soon_threadsafe(self.deliver, batch)

    def send_message(self, message: Message) -> None:
        self._app.post_message(message)

    def write(self, data: str) -> None:
        if self._has_terminal:  # while suspended, nothing drains the queue, and a full one blocks
            super().write(self._stand_ins.pop(data, data) if self._stand_ins else data)

    def start_application_mode(self) -> None:
        # Textual draws on stderr, which may be redirected. It is stdout that must be a terminal.
        output = io.BufferedWriter(_Output(1, "w", closefd=False))
        self._file, self._has_terminal = io.TextIOWrapper(output, "utf-8", "replace"), True
        early = cast(_TakesPresses, self._app).early
        self._early = early = None if early is None or early.adopted else early
        # To enter the screen again would clear it. Textual asks for its own kind of keys next.
        self._stand_ins = {OWN_SCREEN: PLAIN_KEYS, HIDE_CURSOR: ""} if early else {}
        self._reader = early.reader if early else TerminalReader(self.fileno)
        if not early:
            self.deliver(self._reader.typed_ahead())
        cast("Driver", super()).start_application_mode()  # untyped in LinuxDriver
        if early:
            self.attrs_before, early.adopted = early.attributes, True

    def stop_application_mode(self) -> None:
        if early := self._early:
            early.stop()
        super().stop_application_mode()
        self._has_terminal = False

    def deliver(self, batch: list[Press | str]) -> None:
        for each in batch:
            if isinstance(each, str):
                for message in reports_in(each, self._reports):
                    self.process_message(message)
            else:
                cast(_TakesPresses, self._app).presses.put(each)

    @cached_property
    def _reports(self) -> XTermParser:
        return XTermParser()
