"""One line of text inside a dialog, edited with the composer's own keys."""

from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style
from textual import events

from ..controller.editing import positions
from ..controller.editing.readline import COMMANDS, Readline
from ..rendering.lines import Line, cells, clip, part, restyle
from ..rendering.palette import Palette
from ..values.actions import Keymap
from ..values.draft import Draft
from ..values.text import printable, well_formed
from .composer import _text_of

_CARET = Style(reverse=True)
_BLANKS = str.maketrans("\n\t", "␊␉")
_PROMPT = "› "


class LineField:
    def __init__(self, keymap: Keymap, initial: str = "", secret: bool = False) -> None:
        self._keymap = keymap
        self._secret = secret
        self._editor = Readline()
        self._editor.load(Draft(initial))

    @property
    def text(self) -> str:
        return self._editor.text

    def press(self, key: events.Key) -> bool:
        action = self._keymap.action("composer", key.key) or ""
        if action in COMMANDS and action != "newline":
            COMMANDS[action](self._editor)
        elif not action and (text := _text_of(key)):
            self._editor.type(well_formed(text))
        else:
            return False
        return True

    def paste(self, text: str) -> None:
        self._editor.type(well_formed(" ".join(text.strip().splitlines())))

    def line(self, width: int, palette: Palette, placeholder: str = "") -> Line:
        """The part of the text around the caret."""
        editor, room = self._editor, width - len(_PROMPT)
        first = max(0, editor.cursor - room)
        near = editor.text[first : editor.cursor + room]
        near = "•" * len(near) if self._secret else printable(near).translate(_BLANKS)
        line = [Segment(f"{near} "), Segment("" if editor.text else placeholder, palette.muted)]
        if selection := editor.selection:
            line = restyle(
                line, max(selection[0] - first, 0), selection[1] - first, palette.selection
            )
        at = editor.cursor - first
        line = restyle(line, at, max(positions.right(f"{near} ", at), at + 1), _CARET)
        hidden = next(n for n in range(at + 1) if n == at or cell_len(near[n:at]) < room - 2)
        cut = [Segment("…", palette.muted)] if hidden or first else []
        return [
            Segment(_PROMPT, palette.heading),
            *cut,
            *clip(part(line, hidden), room - cells(cut)),
        ]
