"""Draws the composer, and gives it the keys and the mouse."""

from textual import events

from ..ui.composer.drawing import DraftLines
from ..ui.composer.keyboard import ComposerKeys
from ..ui.composer.painting import PLACEHOLDER, most_rows, placeholder
from ..ui.composer.positions import line_end, line_start, token_around
from ..ui.composer.wrapping import DraftRow, Wrapped
from ..ui.presses import Press
from ..ui.text.palette import Palette
from .panel import Panel
from .textual_fixes.app import KeyTaker

SEARCH_PLACEHOLDER = "Search earlier prompts"


class ComposerView(Panel, KeyTaker, can_focus=True):
    DEFAULT_CSS = """
    ComposerView {
        height: 3;
        padding: 0 1;
        border: round $border-blurred;
        border-title-color: $text-muted;
        border-subtitle-color: $text-muted;
        pointer: text;
        &:focus { border: round $border; }
    }
    """

    def __init__(self, keys: ComposerKeys, palette: Palette) -> None:
        super().__init__(placeholder(PLACEHOLDER, palette), palette.base)
        self.composer = keys.composer
        self.palette = palette
        self._keys = keys
        self._hint = PLACEHOLDER
        self._draft = DraftLines(self.composer, self.draw_soon)

    def on_mount(self) -> None:
        self.composer.watch(self.draw_soon)
        self.composer.copy_to_terminal = self.app.copy_to_clipboard
        self.screen.screen_layout_refresh_signal.subscribe(self, self.draw_soon, immediate=True)

    def suggest(self, hint: str) -> None:
        """Set what shows while the draft is empty."""
        if hint != self._hint:
            self._hint = hint
            self.draw_soon()

    async def take(self, press: Press) -> bool:
        return await self._keys.take(press)

    def on_mouse_down(self, event: events.MouseDown) -> None:
        if event.button == 1:
            self.composer.move(self._offset_at(event), select=event.shift)
            self.capture_mouse()

    def on_mouse_move(self, event: events.MouseMove) -> None:
        if self.app.mouse_captured is self:
            self.composer.move(self._offset_at(event), select=True)

    def on_mouse_up(self) -> None:
        self.release_mouse()

    async def on_click(self, event: events.Click) -> None:
        draft, at = self.composer.draft, self._offset_at(event)
        on_fold = any(p.folded is not None and p.start <= at < p.end for p in draft.pastes)
        if event.chain == 2 and on_fold:
            await self.composer.perform("unfold")
        elif event.chain == 2:
            self.composer.select(*token_around(draft.text, at))
        elif event.chain > 2:
            self.composer.select(line_start(draft.text, at), line_end(draft.text, at))

    def on_mouse_scroll_up(self) -> None:
        self._reveal(self._draft.rows[0], -1)

    def on_mouse_scroll_down(self) -> None:
        self._reveal(self._draft.rows[-1], 1)

    @property
    def _wrapped(self) -> Wrapped:
        return Wrapped(self.composer.draft.text, self.size.width)

    def _reveal(self, edge: DraftRow, direction: int) -> None:
        if row := self._wrapped.neighbour(edge.start, direction):
            self.composer.move(row.start)

    def _offset_at(self, event: events.MouseEvent) -> int:
        """The place in the draft under the pointer.

        Past the top or bottom edge is the next row, so that a drag scrolls.
        """
        x, y = event.get_content_offset_capture(self)
        wrapped, inside = self._wrapped, max(min(y, len(self._draft.rows) - 1), 0)
        row = wrapped.row_at(min(self._draft.rows[inside].start, len(wrapped.text)))
        return wrapped.offset((y != inside and wrapped.neighbour(row.start, y)) or row, x)

    def draw_soon(self, _: object = None) -> None:
        self.redraw.soon()

    def draw(self) -> None:
        if not self.size.width:
            return
        composer, palette = self.composer, self.palette
        most = most_rows(self.app.size.height)
        lines = self._draft.window(self.size.width, most, palette, composer.selection)
        if not composer.draft.text:
            hint = SEARCH_PLACEHOLDER if composer.searching else self._hint
            lines = [placeholder(hint, palette)]
        self.show(lines, palette.base)
        title = "history" if composer.searching else composer.vi.label if composer.vi else None
        labels = title, self._draft.more or None
        if labels != (self.border_title, self.border_subtitle):
            self.border_title, self.border_subtitle = labels
