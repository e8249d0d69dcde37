"""A widget that is as tall as the lines it is given. Only a change of height costs a layout."""

from rich.segment import Segment
from rich.style import Style
from textual.geometry import Offset
from textual.strip import Strip
from textual.widget import Widget

from ..ui.text.lines import Line, caret_in, cells
from .textual_fixes.painting import lay_out_now, paint_now


class Panel(Widget, inherit_bindings=False):
    ALLOW_SELECT = False
    DEFAULT_CSS = "Panel { height: 0; background: $background; }"

    def __init__(self, first: Line | None = None, base: Style | None = None) -> None:
        """With a `first` line, the style sheet gives it the height for one."""
        super().__init__()
        self._base = base or Style()
        self._lines = [] if first is None else [first]

    @property
    def drawable(self) -> bool:
        return self.is_attached and self.app.is_running

    @property
    def caret(self) -> Offset | None:
        """On the screen."""
        found = caret_in(self._lines)
        return self.content_region.offset + Offset(cells(found[1]), found[0]) if found else None

    def show(self, lines: list[Line], base: Style) -> None:
        before, self._lines = self._lines, lines
        recoloured, self._base = base != self._base, base
        if len(lines) != len(before):
            self.styles.height = len(lines) + self.gutter.height
            lay_out_now(self)
        elif changed := [y for y, line in enumerate(lines) if recoloured or line != before[y]]:
            paint_now(self, range(changed[0], changed[-1] + 1))

    def render_line(self, y: int) -> Strip:
        return strip_of(self._lines, y, self._base)


def strip_of(lines: list[Line], y: int, base: Style) -> Strip:
    line = lines[y] if y < len(lines) else []
    return Strip([Segment(text, base + style) for text, style, _ in line if text])
