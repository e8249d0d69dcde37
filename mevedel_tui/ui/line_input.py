"""One line of text, edited with the composer's own keys: in a dialog, the browser or a search."""

from rich.cells import cell_len
from rich.segment import Segment

from ..values.actions import Keymap
from ..values.draft import Draft
from ..values.text import well_formed
from .composer.readline import COMMANDS, Readline
from .presses import Pasted, Press
from .text.lines import Line, cells, clip, flattened, part, restyle, with_caret
from .text.palette import Palette

MAX_FIELD_CHARACTERS = 10_000

_PROMPT = "› "


class LineInput:
    def __init__(
        self,
        keymap: Keymap,
        initial: str = "",
        secret: bool = False,
        most: int = MAX_FIELD_CHARACTERS,
    ) -> None:
        self._keymap = keymap
        self._secret = secret
        self._most = most
        self._refused = False
        self._editor = Readline()
        self._editor.load(Draft(initial))

    @property
    def text(self) -> str:
        return self._editor.text

    @property
    def refusal(self) -> str:
        """Why the last key or paste was not taken in, if it was not."""
        return f"This takes {self._most:,} characters at most." if self._refused else ""

    def replace(self, text: str) -> None:
        self._editor.replace(0, len(self.text), Draft(text))

    def take(self, press: Press) -> bool:
        """Handle a key or a paste. False if it neither types nor edits."""
        action = self._keymap.action("composer", press.name) or ""
        self._refused = bool(press.text) and len(self.text) + len(press.text) > self._most
        if action in COMMANDS and action != "newline":
            COMMANDS[action](self._editor)
        elif action or not press.text:
            return False
        elif not self._refused:
            text = press.text.strip() if isinstance(press, Pasted) else press.text
            self._editor.type(well_formed(" ".join(text.splitlines())))
        return True

    def lines(self, width: int, palette: Palette, placeholder: str = "") -> list[Line]:
        """Draw the field after a prompt, and under it why the last key was refused, if it was."""
        room = max(width - len(_PROMPT), 1)
        line = [Segment(_PROMPT, palette.heading), *self.line(room, palette, placeholder)]
        limit = [Segment(self.refusal, palette.error)]
        return [clip(each, width) for each in ([line, limit] if self._refused else [line])]

    def line(self, room: int, palette: Palette, placeholder: str = "") -> Line:
        """As much of the text around the caret as fits."""
        editor = self._editor
        first = max(0, editor.cursor - room)
        near = editor.text[first : editor.cursor + room]
        near = "•" * len(near) if self._secret else flattened(near)
        line = [Segment(f"{near} "), Segment("" if editor.text else placeholder, palette.muted)]
        if selection := editor.selection:
            start, end = (max(each - first, 0) for each in selection)
            line = restyle(line, start, end, palette.selection)
        at = editor.cursor - first
        hidden = next(n for n in range(at + 1) if n == at or cell_len(near[n:at]) < room - 2)
        cut = [Segment("…", palette.muted)] if hidden or first else []
        return [*cut, *clip(part(with_caret(line, at), hidden), room - cells(cut))]
