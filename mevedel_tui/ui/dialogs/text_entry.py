"""A question whose answer is one line of text, alone or on the way to an approval."""

from rich.segment import Segment

from ...values.actions import Keymap
from ...values.text import one_line
from ..line_input import LineInput
from ..presses import Press
from ..text.chrome import Hint
from ..text.lines import Line, wrap
from ..text.palette import Palette
from .base import Dialog, DialogContent

_TITLE_MARGIN = 2
_QUESTION_ROWS = 3  # inside another dialog


class TextEntry(Dialog[str]):
    def __init__(
        self,
        question: str,
        keymap: Keymap,
        palette: Palette,
        initial: str = "",
        secret: bool = False,
    ) -> None:
        super().__init__(keymap, palette)
        self.question = Segment(one_line(question), palette.strong)
        self._field = LineInput(keymap, initial, secret)

    @property
    def text(self) -> str:
        return self._field.text

    @property
    def hints(self) -> list[Hint]:
        label = self.keymap.label
        return [(label("picker.choose"), "confirm"), (label("picker.cancel"), "cancel")]

    def lines(self, width: int, question_rows: int = _QUESTION_ROWS) -> list[Line]:
        asked = wrap([self.question], width)[:question_rows]
        return [*asked, *self._field.lines(width, self.palette)]

    def sheet(self, width: int, height: int) -> DialogContent:
        """A question that is too long for the dialog's edge stands inside it."""
        if self.question.cell_length <= width - _TITLE_MARGIN:
            return DialogContent(self.question.text, self.lines(width, 0), self.hints)
        return DialogContent("", self.lines(width, height - 1), self.hints)

    async def take(self, press: Press) -> bool:
        action = self.keymap.action("picker", press.name)
        if action not in ("choose", "cancel"):
            return self._field.take(press)
        self.close(self._field.text if action == "choose" else None)
        return True
