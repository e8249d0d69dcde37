"""The terminal: lines that are printed once, and below them a live area that is drawn over.

A frame is one write, and a frame that would change nothing is not written at all.
"""

import asyncio
import os
import select
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import TextIO, cast

from prompt_toolkit.application import Application
from prompt_toolkit.application.current import set_app
from prompt_toolkit.data_structures import Point, Size
from prompt_toolkit.input import DummyInput
from prompt_toolkit.input.vt100 import raw_mode
from prompt_toolkit.layout import Layout, UIContent, UIControl, Window
from prompt_toolkit.output import ColorDepth
from prompt_toolkit.output.vt100 import Vt100_Output
from prompt_toolkit.renderer import print_formatted_text
from prompt_toolkit.styles import Style

from ..ui.redraw import Redraw
from ..ui.text.lines import Line, caret_in, cells, plain
from .keyboard import Keyboard
from .styles import fragments, trimmed

# Bracketed paste, focus reports, and the two protocols that tell Shift+Enter from Enter.
_MODES_ON = "\x1b[?2004h\x1b[?1004h\x1b[>1u\x1b[>4;1m"
_MODES_OFF = "\x1b[>4m\x1b[<u\x1b[?1004l\x1b[?2004l"
_BEGIN_FRAME, _END_FRAME = "\x1b[?2026h", "\x1b[?2026l"
_DEFAULT_SIZE = Size(rows=24, columns=80)


class Screen:
    def __init__(self, keyboard: Keyboard, compose: Callable[[], list[Line]]) -> None:
        self.wholes = 0  # how many dialogs have the alternate screen, one over another
        self.printable = asyncio.Event()  # set while the scrollback is ours, and in view
        self.size = _measure()
        self.draw_soon = Redraw(self._draw).soon
        self._keyboard = keyboard
        self._compose = compose
        self._canvas = _Canvas()
        self._wire = _Wire()
        self._output = _Output(self._wire, lambda: self.size)
        self._app: Application[None] = Application(
            Layout(Window(self._canvas)),
            include_default_pygments_style=False,
            input=DummyInput(),
            output=self._output,
        )
        self._held: ExitStack | None = None

    @property
    def ours(self) -> bool:
        return self._held is not None

    def take(self) -> None:
        self._held = ExitStack()
        self._held.enter_context(raw_mode(sys.stdin.fileno()))
        self._held.enter_context(self._keyboard.attached())
        loop = asyncio.get_running_loop()
        for number, handler in ((signal.SIGTSTP, self._stop), (signal.SIGCONT, self._continued)):
            loop.add_signal_handler(number, handler)
            self._held.callback(loop.remove_signal_handler, number)
        self._output.write_raw(_MODES_ON)
        if not self._app.renderer.full_screen:
            self.printable.set()
        self.resized()

    def release(self) -> None:
        """Leave the terminal as it was found, with the cursor under the last printed line."""
        if self._held:
            held, self._held = self._held, None
            self.printable.clear()
            with held:
                self._erase()
                self.send(_MODES_OFF)

    @contextmanager
    def lent(self) -> Iterator[None]:
        """Lend the terminal to another program. A turn goes on meanwhile."""
        self.release()
        try:
            yield
        finally:
            self.take()

    @contextmanager
    def whole(self) -> Iterator[None]:
        """Draw on the alternate screen, which leaves no trace in the scrollback."""
        self._erase()
        self.printable.clear()
        self._app.renderer.full_screen = True
        self.wholes += 1
        try:
            yield
        finally:
            self.wholes -= 1
            if not self.wholes:
                self._erase()
                self._app.renderer.full_screen = False
                self.printable.set()
            self.draw_soon()

    def resized(self) -> None:
        self.size = _measure()
        if self._held:
            if _wraps_again() and not self._app.renderer.full_screen:
                self._output.cursor_up(self._canvas.rows_gained(self.size.columns))
            self._erase()
            self._draw()

    def print(self, lines: Sequence[Line]) -> None:
        if lines:
            self._erase()
            text = [each for line in lines for each in (*fragments(line), ("", "\n"))]
            print_formatted_text(self._output, text, Style([]))
        self._draw()

    def send(self, sequence: str) -> None:
        """A control sequence of our own."""
        self._output.write_raw(sequence)
        self._output.flush()
        self._wire.send()

    def _stop(self) -> None:
        with self.lent():
            signal.raise_signal(signal.SIGTSTP)

    def _continued(self) -> None:
        """Take the terminal back.

        After a stop with no warning, a shell has set the terminal's modes and written on it.
        """
        self._app.renderer.reset()
        self.release()
        self.take()

    def _draw(self) -> None:
        if self._held and (lines := self._compose()) != self._canvas.lines:
            self._canvas.lines = lines
            with set_app(self._app):
                self._app.renderer.render(self._app, self._app.layout)
        self._wire.send()

    def _erase(self) -> None:
        self._app.renderer.erase(leave_alternate_screen=True)
        self._canvas.lines = []


class _Canvas(UIControl):
    def __init__(self) -> None:
        self.lines: list[Line] = []

    @property
    def caret(self) -> tuple[int, Line]:
        return caret_in(self.lines) or (0, [])

    def rows_gained(self, width: int) -> int:
        """How many rows a terminal adds above the cursor when it narrows and wraps them again."""
        row, before = self.caret
        above = (max(cells(trimmed(line)) - 1, 0) for line in self.lines[:row])
        return sum(size // width for size in (*above, cells(before)))

    def preferred_height(self, *_: object, **__: object) -> int:
        return len(self.lines)

    def create_content(self, width: int, height: int) -> UIContent:
        lines, (row, before) = self.lines, self.caret
        cursor = Point(len(plain(before)), row)
        # The space gives the cursor a place at the end of its line.
        return UIContent(lambda y: [*fragments(lines[y]), ("", " ")], len(lines), cursor)


class _Wire:
    """Stands in for stdout, and holds what is written until the frame is whole."""

    encoding = "utf-8"

    def __init__(self) -> None:
        self._parts: list[str] = []

    def write(self, text: str) -> None:
        self._parts.append(text)

    def flush(self) -> None:
        """Do nothing. prompt_toolkit flushes between erasing and drawing, which would flicker."""

    def send(self) -> None:
        if self._parts:
            text, self._parts = "".join([_BEGIN_FRAME, *self._parts, _END_FRAME]), []
            _write(text.encode(errors="replace"))


class _Output(Vt100_Output):
    def __init__(self, wire: _Wire, size: Callable[[], Size]) -> None:
        true_colour = os.environ.get("COLORTERM") in ("truecolor", "24bit")
        depth = ColorDepth.TRUE_COLOR if true_colour else None
        super().__init__(cast(TextIO, wire), size, os.environ.get("TERM"), depth, enable_cpr=False)

    def disable_bracketed_paste(self) -> None:
        """Leave it on.

        prompt_toolkit ends it at each erase, and a paste just then would arrive as keys.
        """

    def show_cursor(self) -> None:
        """Show the cursor, and no more.

        prompt_toolkit's also stops the cursor from blinking, which is the user's to choose.
        """
        self.write_raw("\x1b[?25h")

    def hide_cursor(self) -> None:
        self.write_raw("\x1b[?25l")


def _wraps_again() -> bool:
    """Whether the terminal wraps lines anew when its width changes.

    xterm and the console cut them.
    """
    cuts = "XTERM_VERSION" in os.environ or os.environ.get("TERM") == "linux"
    return "TMUX" in os.environ or not cuts


def _measure() -> Size:
    try:
        columns, rows = os.get_terminal_size(sys.stdout.fileno())
    except OSError:
        return _DEFAULT_SIZE
    return Size(rows, columns) if rows and columns else _DEFAULT_SIZE


def _write(data: bytes) -> None:
    stdout = sys.stdout.fileno()
    try:
        while data:
            select.select([], [stdout], [])  # another program may have made it non-blocking
            data = data[os.write(stdout, data) :]
    except BlockingIOError:
        _write(data)
    except OSError:  # the terminal has closed, and nothing on the way out may fail for that
        for stream in (sys.stdout, sys.stderr):
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
