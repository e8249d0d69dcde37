"""Draws the composer and feeds it, strictly in the order in which keys and pastes arrived."""

import asyncio
from contextlib import nullcontext
from typing import ClassVar

from rich.segment import Segment
from textual import events
from textual.geometry import Offset
from textual.message import Message
from textual.strip import Strip

from ..controller.editing.composer import Composer
from ..controller.editing.positions import line_end, line_start, token_around
from ..controller.editing.wrapping import Row, Wrapped
from ..values.actions import Keymap
from .composer_rows import Runs, Stylist
from .textual_fixes import TextField, handed_over, lay_out_now, paint_now

PLACEHOLDER = "Ask anything. @ attaches, $ calls a skill, / runs a command"
SEARCH_PLACEHOLDER = "Search earlier prompts"

_KEYS_AT_A_TIME = 200
_FEWEST_ROWS = 3
_SHARE_OF_SCREEN = 1 / 3


class ComposerView(TextField):
    ALLOW_SELECT = False
    COMPONENT_CLASSES: ClassVar[set[str]] = {
        f"composer--{look}" for look in ("mention", "fold", "selection", "placeholder")
    }
    DEFAULT_CSS = """
    ComposerView {
        height: 3;
        padding: 0 1;
        border: round $border-blurred;
        border-title-color: $text-muted;
        border-subtitle-color: $text-muted;
        pointer: text;
        &:focus { border: round $border; }
        & > .composer--mention { color: $secondary; }
        & > .composer--fold { color: $text-muted; text-style: italic; }
        & > .composer--selection {
            background: $block-cursor-background;
            text-style: $block-cursor-text-style;
        }
        & > .composer--placeholder { color: $text-muted; }
    }
    """

    class Submitted(Message):
        def __init__(self, queue: bool) -> None:
            super().__init__()
            self.queue = queue

    class QuitRequested(Message):
        pass

    def __init__(self, composer: Composer, keymap: Keymap) -> None:
        super().__init__()
        self.composer = composer
        self.placeholder = PLACEHOLDER
        self._keymap = keymap
        self._rows = [Row(0, 0, last=True)]
        self._lines: list[Runs] = [((PLACEHOLDER, "placeholder"),)]
        self._stylist = Stylist(self._draw_soon)
        self._draw_pending = False

    def on_mount(self) -> None:
        self.composer.watch(self._draw_soon)
        self.composer.copy_to_terminal = self.app.copy_to_clipboard
        self.screen.screen_layout_refresh_signal.subscribe(self, self._draw_soon, immediate=True)
        self.run_worker(self._serve(), "composer input")

    async def paste(self, text: str) -> None:
        self.inbox.put_nowait(events.Paste(text))

    async def _serve(self) -> None:
        while True:
            event = await self.inbox.get()
            if isinstance(event, events.Paste):
                await self.composer.paste(event.text)
            elif not await self._press(event):
                await self.pass_on(event)
            if self.inbox.qsize() % _KEYS_AT_A_TIME == _KEYS_AT_A_TIME - 1:
                await asyncio.sleep(0)  # a flood of keys must not hold the loop

    async def _press(self, key: events.Key) -> bool:
        action = self._keymap.action("composer", key.key)
        if action in ("send", "queue"):
            if await self.composer.wants_send():
                await self._tell(self.Submitted(queue=action == "queue"))
        elif action == "delete_or_quit" and not (
            self.composer.draft.text or self.composer.searching
        ):
            await self._tell(self.QuitRequested())
        elif action:
            with handed_over(self.app) if action == "edit_externally" else nullcontext():
                # Only Esc has a second job. Tab would otherwise move the focus away.
                return await self.composer.perform(action) or action != "dismiss"
        elif text := _text_of(key):
            self.composer.type(text, key.time)
        else:
            return False
        return True

    async def _tell(self, message: Message) -> None:
        self.post_message(message)
        await self.catch_up()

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
        self._reveal(self._rows[0], -1)

    def on_mouse_scroll_down(self) -> None:
        self._reveal(self._rows[-1], 1)

    def on_focus(self) -> None:
        self._draw_soon()

    def render_line(self, y: int) -> Strip:
        plain = self.rich_style
        return Strip(
            Segment(text, self.get_component_rich_style(f"composer--{look}") if look else plain)
            for text, look in (self._lines[y] if y < len(self._lines) else ())
        )

    @property
    def _wrapped(self) -> Wrapped:
        return Wrapped(self.composer.draft.text, self.size.width)

    def _reveal(self, edge: Row, direction: int) -> None:
        if row := self._wrapped.neighbour(edge.start, direction):
            self.composer.move(row.start)

    def _offset_at(self, event: events.MouseEvent) -> int:
        """Past the top or bottom edge is the next row, so that a drag scrolls."""
        x, y = event.get_content_offset_capture(self)
        wrapped, inside = self._wrapped, max(min(y, len(self._rows) - 1), 0)
        row = wrapped.row_at(min(self._rows[inside].start, len(wrapped.text)))
        return wrapped.offset((y != inside and wrapped.neighbour(row.start, y)) or row, x)

    def _draw_soon(self, _: object = None) -> None:
        """Once the keys that are waiting have gone in, so that a burst is drawn once."""
        if not self._draw_pending:
            self._draw_pending = True
            asyncio.get_running_loop().call_soon(self._draw)

    def _draw(self) -> None:
        self._draw_pending = False
        if not (self.is_attached and self.app.is_running and self.size.width):
            return
        before = self._lines
        self._arrange()
        if len(self._lines) != len(before):
            self.styles.height = len(self._lines) + self.gutter.height
            lay_out_now(self)
        changed = [y for y, line in enumerate(self._lines) if before[y : y + 1] != [line]]
        if self._place_cursor() or changed:
            paint_now(self, range(changed[0], changed[-1] + 1) if changed else range(1))
        self._label()

    def _arrange(self) -> None:
        composer = self.composer
        composer.wrap_at(self.size.width)
        most = max(int(self.screen.size.height * _SHARE_OF_SCREEN), _FEWEST_ROWS)
        self._rows = self._wrapped.window(self._rows[0].start, composer.cursor, most)
        if composer.draft.text:
            self._lines = self._stylist.rows(composer.draft, self._rows, composer.selection)
        else:
            hint = SEARCH_PLACEHOLDER if composer.searching else self.placeholder
            self._lines = [((hint, "placeholder"),)]

    def _place_cursor(self) -> bool:
        """Whether the terminal's cursor has to move."""
        cursor, before = self.composer.cursor, self.app.cursor_position
        if self.app.focused is self:
            y = next(y for y, row in enumerate(self._rows) if row.holds(cursor))
            cell = Offset(self._wrapped.column(cursor), y)
            self.app.cursor_position = self.content_region.offset + cell
        return self.app.cursor_position != before

    def _label(self) -> None:
        """The border says when this is a search, and where there is more than fits."""
        above, below = self._rows[0].start > 0, self._rows[-1].end < len(self.composer.draft.text)
        more = f"{'↑' * above}{'↓' * below} more" if above or below else None
        title = "history" if self.composer.searching else None
        if (title, more) != (self.border_title, self.border_subtitle):
            self.border_title, self.border_subtitle = title, more


def _text_of(key: events.Key) -> str:
    """Unlike `is_printable`, this lets joiners, wide spaces and very new characters through."""
    character = key.character or ""
    is_chord = any(modifier in key.key for modifier in ("ctrl+", "alt+", "super+", "meta+"))
    return "" if is_chord or character < " " or character == "\x7f" else character
