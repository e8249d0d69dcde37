"""A widget that is as tall as the lines it is given. Only a change of height costs a layout."""

from rich.segment import Segment
from rich.style import Style
from textual.strip import Strip
from textual.widget import Widget

from ..rendering.lines import Line
from .textual_fixes import lay_out_now, paint_now


class Panel(Widget, inherit_bindings=False):
    ALLOW_SELECT = False
    DEFAULT_CSS = "Panel { height: 0; background: $background; }"

    def __init__(self, rows: int = 0) -> None:
        super().__init__()
        self._base = Style()
        self._lines: list[Line] = [[]] * rows

    @property
    def drawable(self) -> bool:
        return self.is_attached and self.app.is_running

    def show(self, lines: list[Line], base: Style) -> None:
        before, self._lines = self._lines, lines
        recoloured, self._base = base != self._base, base
        if len(lines) != len(before):
            self.styles.height = len(lines)
            lay_out_now(self)
        elif changed := [y for y, line in enumerate(lines) if recoloured or line != before[y]]:
            paint_now(self, range(changed[0], changed[-1] + 1))

    def render_line(self, y: int) -> Strip:
        line = self._lines[y] if y < len(self._lines) else []
        return Strip([Segment(text, self._base + style) for text, style, _ in line if text])
