"""One line of text inside a dialog, edited with the composer's own keys."""

from rich.cells import cell_len
from rich.segment import Segment

from ...values.actions import Keymap
from ...values.draft import Draft
from ...values.text import well_formed
from ..composer.readline import COMMANDS, Readline
from ..presses import Pasted, Press
from ..text.lines import Line, cells, clip, flattened, part, restyle, with_caret
from ..text.palette import Palette

MAX_FIELD_CHARACTERS = 10_000

_PROMPT = "› "


class Field:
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

    def take(self, press: Press) -> bool:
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
        room = max(width - len(_PROMPT), 1)
        line = [Segment(_PROMPT, palette.heading), *self._around_caret(room, palette, placeholder)]
        limit = [Segment(f"This takes {self._most:,} characters at most.", palette.error)]
        return [clip(each, width) for each in ([line, limit] if self._refused else [line])]

    def _around_caret(self, room: int, palette: Palette, placeholder: str) -> Line:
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
