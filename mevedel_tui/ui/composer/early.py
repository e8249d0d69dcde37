"""The composer while the rest of the program loads, which takes longer than typing a key.

It edits and draws with the composer's own parts, in the cells where the full screen will draw.
It decides nothing: every key is kept, and the full screen takes them all from the first, before it
draws. From the first key that needs more than an editor, such as Enter, keys are only kept.
"""

import os
import signal
import sys
import termios
import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from itertools import zip_longest
from pathlib import Path
from typing import Self

from rich.color import ColorSystem
from rich.style import Style

from ...host.places import Places
from ...settings.loading import screen_settings
from ...settings.preferences import chosen_theme
from ...values.actions import Keymap
from ...values.errors import MevedelError
from ...values.text import printable, well_formed
from ..presses import Key, Press
from ..terminal_input import TerminalReader
from ..text.chrome import BOX_EDGES, boxed
from ..text.lines import Line, caret_in, cells, fill
from ..text.palette import Palette, palette_for
from .painting import PLACEHOLDER, most_rows, painted, placeholder
from .readline import COMMANDS, Readline
from .wrapping import Wrapped

OWN_SCREEN, PLAIN_KEYS = "\x1b[?1049h", "\x1b[<u"
HIDE_CURSOR, SHOW_CURSOR = "\x1b[?25l", "\x1b[?25h"
STUCK_SECONDS = 2  # from then on, Ctrl+C twice gives up the start

_MODES_ON = f"{OWN_SCREEN}\x1b[?2004h\x1b[>1u"  # with pastes in brackets, and Shift+Enter
_MODES_OFF = f"{PLAIN_KEYS}\x1b[?2004l\x1b[?1049l"
_RESIZE_CHECK_SECONDS = 0.02
_ROWS_BELOW = 1  # the status line


class EarlyComposer:
    def __init__(self, keymap: Keymap, palette: Palette) -> None:
        self.reader = TerminalReader(sys.stdin.fileno())
        self.adopted = False  # by the full screen's driver
        self._keymap = keymap
        self._palette = palette
        self._editor = Readline()
        self._kept: list[Press | str] = []  # all that has come, for the full screen
        self._deferred: list[Press] = []  # those of them that the editor has not applied
        self._rows: list[str] = []
        self._size = os.terminal_size((0, 0))
        self._output = sys.stdout.buffer
        self._stuck_from = time.monotonic() + STUCK_SECONDS
        self._stopped = self._handed_over = False
        self._turn = threading.Lock()
        self._thread = threading.Thread(target=self._follow, daemon=True)

    @contextmanager
    def shown(self) -> Iterator[Self]:
        """Take the terminal and follow its keys. It is ours to restore until it is `adopted`."""
        descriptor = self.reader.descriptor
        termios.tcdrain(descriptor)  # a job in the background waits here, while the shell edits
        self.attributes = termios.tcgetattr(descriptor)
        for number in (signal.SIGHUP, signal.SIGTERM, signal.SIGQUIT):
            signal.signal(number, lambda *_: sys.exit())
        signal.signal(signal.SIGINT, signal.default_int_handler)  # a parent may have it ignored
        sys.setswitchinterval(0.001)  # so that a key waits less for the imports
        try:
            typed = self.reader.typed_ahead()
            _make_raw(descriptor)
            self._write(_MODES_ON)
            self._take(typed)
            self._thread.start()
            yield self
        finally:
            self.stop()
            self._leave()

    def stop(self) -> None:
        with self._turn:  # so that no drawing is under way
            self._stopped = True

    def hand_over(self) -> list[Press | str]:
        """Draw no more, and give up all that the terminal has sent."""
        with self._turn:
            kept, self._kept = self._kept, []
            self._stopped = self._handed_over = True
        return kept

    def last_read(self, wait: float) -> list[Press | str] | None:
        """What was being read during the hand-over. `reader` is free once this is not None."""
        self._thread.join(wait)
        return self.hand_over() if self._handed_over and not self._thread.is_alive() else None

    def _leave(self) -> None:
        """If the start has failed, restore the terminal and show what was typed."""
        if not self.adopted:
            self._write(_MODES_OFF)
            with suppress(termios.error):
                termios.tcsetattr(self.reader.descriptor, termios.TCSAFLUSH, self.attributes)
        rest = ("\n" if each.name == "enter" else each.text for each in self._deferred)
        if not self._handed_over and (typed := (self._editor.text + "".join(rest)).strip()):
            self._write(f"You had typed: {printable(typed)}\n")

    def _follow(self) -> None:
        while not self._stopped and (batch := self.reader.read(_RESIZE_CHECK_SECONDS)) is not None:
            with self._turn:
                self._take(batch)

    def _take(self, batch: list[Press | str]) -> None:
        self._kept += batch
        if self._stopped:
            return
        for press in (each for each in batch if not isinstance(each, str)):
            if self._deferred or not (isinstance(press, Key) and self._edit(press)):
                self._deferred.append(press)
        if batch and self._is_given_up():
            os.kill(os.getpid(), signal.SIGINT)
        with suppress(OSError):  # the terminal has been closed
            size = os.get_terminal_size(self._output.fileno())
            if batch or size != self._size:
                self._draw(size)

    def _edit(self, key: Key) -> bool:
        """Apply a key to the draft. False if it needs more than an editor."""
        action = self._keymap.action("composer", key.name)
        if command := COMMANDS.get(action or ""):
            command(self._editor)
        elif key.text and not (action or self._keymap.action("app", key.name)):
            self._editor.type(well_formed(key.text))
        else:
            return False
        return True

    def _is_given_up(self) -> bool:
        last = [self._keymap.action("app", each.name) for each in self._deferred[-2:]]
        return last == ["cancel", "cancel"] and time.monotonic() > self._stuck_from

    def _draw(self, size: os.terminal_size) -> None:
        """Write the rows that have changed."""
        before, self._size = self._rows if size == self._size else [], size
        if size.columns <= BOX_EDGES or not (lines := self._screen(*size)):
            return
        blank = self._coloured([], size.columns)
        self._rows = [self._coloured(line, size.columns) if line else blank for line in lines]
        pairs = enumerate(zip_longest(self._rows, before), 1)
        rows = (f"\x1b[{y};1H{row}" for y, (row, old) in pairs if row != old)
        y, left = caret_in(lines) or (0, [])
        self._write(f"{HIDE_CURSOR}{''.join(rows)}\x1b[{y + 1};{cells(left) + 1}H{SHOW_CURSOR}")

    def _screen(self, columns: int, height: int) -> list[Line]:
        editor, palette = self._editor, self._palette
        editor.width = columns - BOX_EDGES
        rows = Wrapped(editor.text, editor.width).window(0, editor.cursor, most_rows(height))
        lines = painted(editor.draft, rows, editor.cursor, (), editor.selection, palette)
        lines = lines if editor.text else [placeholder(PLACEHOLDER, palette)]
        box = boxed(lines, ([], []), ([], []), columns, Style(color=palette.colours.accent))
        above = height - len(box) - _ROWS_BELOW
        return [*[[]] * above, *box, *[[]] * _ROWS_BELOW] if above >= 0 else []

    def _coloured(self, line: Line, columns: int) -> str:
        filled, system = fill(line, columns, self._palette.base), _colour_system()
        return "".join(s.render(text, color_system=system) if s else text for text, s, _ in filled)

    def _write(self, text: str) -> None:
        with suppress(OSError):  # the terminal has been closed
            self._output.write(text.encode("utf-8", "replace"))
            self._output.flush()


def early_composer(cwd: Path, trust: bool) -> AbstractContextManager[EarlyComposer | None]:
    """With the user's keys and theme. None if the settings are bad, which the start will say."""
    places = Places.find(cwd)
    try:
        settings = screen_settings(places, trust)
    except MevedelError:
        return nullcontext()
    palette = palette_for(chosen_theme(settings, places) or "dark", "NO_COLOR" in os.environ)
    return EarlyComposer(Keymap(settings.keys), palette).shown()


def _make_raw(descriptor: int) -> None:
    """Have each key arrive at once and as it is. Output stays as it was."""
    inputs, outputs, controls, local, *speeds, characters = termios.tcgetattr(descriptor)
    inputs &= ~(termios.IXON | termios.IXOFF | termios.ICRNL | termios.INLCR | termios.IGNCR)
    local &= ~(termios.ECHO | termios.ICANON | termios.IEXTEN | termios.ISIG)
    characters[termios.VMIN] = 1
    modes = [inputs, outputs, controls, local, *speeds, characters]
    termios.tcsetattr(descriptor, termios.TCSANOW, modes)


def _colour_system() -> ColorSystem:
    """The one that Rich's console will choose, which takes too long to import."""
    if os.environ.get("COLORTERM", "").strip().lower() in ("truecolor", "24bit"):
        return ColorSystem.TRUECOLOR
    kind = os.environ.get("TERM", "").strip().lower().rpartition("-")[2]
    return ColorSystem.EIGHT_BIT if kind in ("kitty", "256color") else ColorSystem.STANDARD
