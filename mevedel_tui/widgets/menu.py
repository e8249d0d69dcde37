"""The completion menu. It floats above the composer, so nothing under it moves."""

from textual import events
from textual.geometry import Region

from ..ui.composer.menu import Menu
from ..ui.text.lines import Line
from ..ui.text.options import menu_lines, scrolled
from .composer import ComposerView
from .panel import Panel
from .textual_fixes.painting import lay_out_now

MENU_ROWS = 10


class MenuView(Panel):
    DEFAULT_CSS = """
    MenuView { display: none; position: absolute; overlay: screen; border: round $border-blurred; }
    """

    def __init__(self, beneath: ComposerView) -> None:
        super().__init__()
        self.composer = beneath.composer
        self._beneath = beneath
        self._menu: Menu | None = None
        self._rows = range(0)  # of the candidates
        self._place = Region()

    def on_mount(self) -> None:
        self.composer.watch(self._draw_soon)
        self.screen.screen_layout_refresh_signal.subscribe(self, self._draw_soon, immediate=True)

    async def on_click(self, event: events.Click) -> None:
        y = event.get_content_offset_capture(self).y
        if self._menu is self.composer.menu and 0 <= y < len(self._rows):
            await self.composer.pick(self._rows[y])

    def on_mouse_scroll_up(self) -> None:
        self.composer.step_menu(-1)

    def on_mouse_scroll_down(self) -> None:
        self.composer.step_menu(1)

    def _draw_soon(self, _: object = None) -> None:
        if self._menu or self.composer.menu:
            self.redraw.soon()

    def draw(self) -> None:
        self._menu, box = self.composer.menu, self._beneath.region
        lines = self._lines_of(self._menu, box) if self._menu else []
        height = len(lines) + self.gutter.height
        place = Region(box.x, max(box.y - height, 0), box.width, height) if lines else Region()
        before, self._place = self._place, place
        if place != before:
            self.absolute_offset, self.styles.width, self.display = (
                place.offset,
                place.width,
                bool(place),
            )
        self.show(lines, self._beneath.palette.base)
        if place != before and place.height == before.height:  # else showing it has done so
            lay_out_now(self)

    def _lines_of(self, menu: Menu, box: Region) -> list[Line]:
        height = min(MENU_ROWS, max(box.y - self.gutter.height - 1, 1))
        self._rows = scrolled(self._rows, menu.selected, len(menu.completion.candidates), height)
        width, paths = box.width - self.gutter.width, not self.composer.searching
        return menu_lines(menu, self._rows, width, self._beneath.palette, paths)
