"""What the prompt and the dialogs share: text with a cursor in it, and the pages of a list."""

import re

from rich.segment import Segment

from ..controller.editing.readline import COMMANDS, Readline
from ..controller.editing.wrapping import Row, Wrapped, drawn
from ..rendering.lines import Line, hang
from ..rendering.palette import Palette
from ..values.actions import Keymap
from ..values.text import well_formed
from .keyboard import Press
from .keys import Key
from .screen import Frame

MAX_FIELD_CHARACTERS = 10_000
MARK = "❯ "

_FIELD_ROWS = 3


def edited(mark: Segment, lines: list[Line], rows: list[Row], text: str, cursor: int) -> Frame:
    """`lines` show `rows` of `text`."""
    y = next(y for y, row in enumerate(rows) if row.holds(cursor))
    return Frame(hang(lines, [mark]), y, len(mark.text + drawn(text[rows[y].start : cursor])))


class Field:
    """One line of text, with the composer's editing keys."""

    def __init__(self, keymap: Keymap, initial: str = "", secret: bool = False) -> None:
        self._keymap = keymap
        self._secret = secret
        self._refused = False
        self._editor = Readline()
        self._editor.type(initial)

    @property
    def text(self) -> str:
        return self._editor.text

    def press(self, press: Press) -> None:
        action = self._keymap.action("composer", press.name) if isinstance(press, Key) else None
        self._refused = len(self.text) + len(press.text) > MAX_FIELD_CHARACTERS
        if action in COMMANDS and action != "newline" and not action.startswith("select_"):
            COMMANDS[action](self._editor)
        elif press.text and not self._refused:
            text = re.sub("[\r\n]+", " ", press.text.strip("\r\n"))
            self._editor.type(well_formed(text))

    def frame(self, width: int, palette: Palette, mark: str = MARK) -> Frame:
        text, cursor = "•" * len(self.text) if self._secret else self.text, self._editor.cursor
        rows = Wrapped(text, width - len(mark)).window(0, cursor, _FIELD_ROWS)
        lines = [[Segment(drawn(text[row.start : row.end]))] for row in rows]
        limit = Segment(f"This takes {MAX_FIELD_CHARACTERS:,} characters at most.", palette.error)
        frame = edited(Segment(mark, palette.heading), lines, rows, text, cursor)
        return frame.between([], [[limit]] if self._refused else [])


def page_of(selected: int, count: int, height: int) -> range:
    """The rows to show. They turn by whole pages, so that a step redraws only two of them."""
    top = selected - selected % max(height, 1)
    return range(top, min(top + max(height, 1), count))
