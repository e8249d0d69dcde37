"""A question whose answer is one line of text."""

from rich.segment import Segment
from textual import events

from ..rendering.chrome import Hint
from ..rendering.lines import wrap
from ..values.actions import Keymap
from ..values.text import one_line
from .dialog import Dialog, Frame, Stage
from .line_field import LineField

_TITLE_MARGIN = 2


def entry_hints(keymap: Keymap) -> list[Hint]:
    return [(keymap.label("picker.choose"), "confirm"), (keymap.label("picker.cancel"), "cancel")]


class EntryDialog(Dialog[str]):
    def __init__(self, question: str, initial: str, secret: bool, stage: Stage) -> None:
        super().__init__(stage)
        self._question = one_line(question)
        self._field = LineField(stage.keymap, initial, secret)

    def frame(self, width: int, height: int) -> Frame:
        """A question that is too long for the border stands inside."""
        field, hints = self._field.line(width, self.palette), entry_hints(self.keymap)
        if len(wrap([Segment(self._question)], width - _TITLE_MARGIN)) == 1:
            return Frame(self._question, [field], hints)
        asked = wrap([Segment(self._question, self.palette.strong)], width)
        return Frame("", [*asked[: height - 1], field], hints)

    async def press(self, key: events.Key) -> bool:
        action = self.keymap.action("picker", key.key)
        if action not in ("choose", "cancel"):
            return self._field.press(key)
        self.dismiss(self._field.text if action == "choose" else None)
        return True

    async def paste(self, text: str) -> bool:
        self._field.paste(text)
        return True
