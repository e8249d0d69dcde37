"""The transcript widget: it hands events to the timeline, and keys and the mouse to its parts."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial

from textual import events
from textual.message import Message

from ..ui.presses import Pasted, Press
from ..ui.text import highlighting as code
from ..ui.text import markdown
from ..ui.text.lines import Line
from ..ui.text.links import Link, link_of
from ..ui.text.markdown import MIN_WIDTH
from ..ui.text.palette import Palette
from ..ui.text.scroll import WHEEL_LINES
from ..ui.transcript.cursor import Cursor
from ..ui.transcript.frame import MARGIN, frame, search_bar
from ..ui.transcript.layout import Layout, Place
from ..ui.transcript.pointer import Pointer
from ..ui.transcript.rows import QuietRow, Row
from ..ui.transcript.search import Search
from ..ui.transcript.timeline import Timeline
from ..ui.transcript.viewport import Viewport
from ..values.actions import Keymap
from ..values.entries import Prompt, Reply
from ..values.events import Event, Logged, Said, TurnEnded
from .canvas import Canvas
from .textual_fixes.app import KeyTaker


class Transcript(Canvas, KeyTaker, can_focus=True, inherit_bindings=False):
    ALLOW_SELECT = False  # it has its own selection, which can reach beyond the screen
    FOCUS_ON_CLICK = False  # the mouse never takes the keyboard from the composer

    class Open(Message):
        def __init__(self, target: str, line: int | None) -> None:
            super().__init__()
            self.target = target
            self.line = line

    class Copy(Message):
        def __init__(self, text: str) -> None:
            super().__init__()
            self.text = text

    def __init__(
        self,
        keymap: Keymap,
        palette: Palette,
        back: Callable[[], None],
        welcome: Callable[[int], list[Line]] | None = None,
    ) -> None:
        """`back` gives the keys to the composer."""
        super().__init__(palette.base)
        self._back = back
        self._keymap = keymap
        self._welcome = welcome
        self._asked_for: set[str] = set()
        self._show(Timeline(), palette)

    def _show(self, timeline: Timeline, palette: Palette) -> None:
        self._timeline = timeline
        self._typeset = Layout(timeline.rows, palette, self._load_language)
        self._viewport = Viewport(self._typeset)
        self._cursor = Cursor(self._viewport)
        self._search: Search | None = None
        self._typing = False
        self._pointer = Pointer(self._viewport)

    def load(self, timeline: Timeline) -> None:
        self._show(timeline, self._typeset.palette)
        self.draw_soon(urgent=True)

    def apply(self, event: Event) -> None:
        """Costs next to nothing: the work is done once for each frame."""
        self._timeline.apply(event)
        ends = isinstance(event, Logged) and isinstance(event.entry, Reply | Prompt)
        self.draw_soon(urgent=ends or isinstance(event, TurnEnded | Said))

    def set_palette(self, palette: Palette) -> None:
        self._typeset.palette = palette
        self.set_base(palette.base)

    def move(self, lines: int) -> None:
        self._viewport.scroll(lines)
        self.draw_soon(urgent=True)

    def page(self, direction: int) -> None:
        self.move(direction * max(1, self.size.height - 2))

    def follow(self) -> None:
        self._viewport.top = None
        self.draw_soon(urgent=True)

    def enter(self) -> None:
        self.screen.set_focus(self, scroll_visible=False)
        self._cursor.come_into_view()
        self.draw()

    def begin_search(self) -> None:
        self._search, self._typing = self._search or Search(self._typeset), True
        self.screen.set_focus(self, scroll_visible=False)
        self.draw()

    @property
    def selected_text(self) -> str:
        selection = self._pointer.selection
        return selection.text(self._typeset) if selection else ""

    def clear_selection(self) -> None:
        self._pointer.selection = None
        self.draw()

    def lines(self) -> list[Line]:
        if self._timeline.begun and not markdown.is_loaded():  # as just after a resume
            self._load("", partial(asyncio.to_thread, markdown.load))
            return []
        height = self._viewport.height = max(1, self.size.height - bool(self._search))
        self._typeset.width = max(MIN_WIDTH, self.size.width - 2 * MARGIN)
        lines = frame(self._viewport, self._cursor, self._search, self._pointer.selection)
        greet = None if self._timeline.begun else self._welcome
        welcome = greet(self.size.width)[: height - len(lines)] if greet else []
        self._pointer.inset = len(welcome)
        lines = [*welcome, *lines]
        if self._search:
            bar = search_bar(self._search, self._typing, self._keymap, self._typeset)
            lines = [*lines, *[[]] * (height - len(lines)), bar]
        return lines

    def _load_language(self, language: str) -> None:
        self._load(language, partial(code.ready, language))

    def _load(self, name: str, loading: Callable[[], Awaitable[None]]) -> None:
        async def load() -> None:
            await loading()
            self.draw_soon(urgent=True)

        if name not in self._asked_for:
            self._asked_for.add(name)
            self.run_worker(load())

    def on_resize(self) -> None:
        if self._typeset.width != self.size.width - 2 * MARGIN:
            self._pointer.selection = None
        self.draw()

    def on_blur(self) -> None:
        if self.app.app_focus and self.screen.is_current and self.screen.focused is not self:
            self._end_search()
            self._cursor.place = None
            self.draw()

    async def take(self, press: Press) -> bool:
        if self._typing:
            perform = self._search_key(press)
        else:
            perform = self._actions().get(self._keymap.action("transcript", press.name) or "")
        if perform:
            perform()
            self.draw()
        return bool(perform)

    def _actions(self) -> dict[str, Callable[[], object]]:
        cursor = self._cursor
        return {
            "previous": partial(cursor.move, -1),
            "next": partial(cursor.move, 1),
            "top": partial(self._go_to, Place(0)),
            "bottom": partial(self._go_to, Place(len(self._timeline.rows))),
            "toggle": lambda: self._open(cursor.link) if cursor.link else self._toggle(cursor.row),
            "copy": lambda: self._copy(self.selected_text or cursor.source()),
            "copy_message": lambda: self._copy(cursor.row.source if cursor.row else ""),
            "next_link": cursor.next_link,
            "open": lambda: self._open(cursor.chosen_link()),
            "search": self.begin_search,
            "next_match": partial(self._step, 1),
            "previous_match": partial(self._step, -1),
            "leave": self._leave,
        }

    def _go_to(self, place: Place) -> None:
        self._viewport.top = place
        self._cursor.put(place)

    def _toggle(self, row: Row | None) -> None:
        if isinstance(row, QuietRow):
            self._viewport.hold()
            row.expand(not row.expanded)
            self._pointer.selection = None

    def _copy(self, text: str) -> None:
        self._pointer.selection = None
        if text:
            self.post_message(self.Copy(text))

    def _open(self, link: Link | None) -> None:
        if link:
            self.post_message(self.Open(link.target, link.line))

    def _leave(self) -> None:
        self._end_search()
        self._pointer.selection = None
        self._cursor.place = None
        self._back()

    def _search_key(self, press: Press) -> Callable[[], object] | None:
        query = self._search.query if self._search else ""
        if (
            text := press.text.strip().partition("\n")[0]
            if isinstance(press, Pasted)
            else press.text
        ):
            return partial(self._find, query + text)
        keys: dict[str, Callable[[], object]] = {
            "backspace": partial(self._find, query[:-1]),
            "ctrl+w": partial(self._find, query.rstrip().rpartition(" ")[0]),
            "ctrl+u": partial(self._find, ""),
            "up": partial(self._step, 1),
            "down": partial(self._step, -1),
            "enter": partial(setattr, self, "_typing", False),
            "escape": self._leave if self._cursor.place is None else self._end_search,
        }
        return keys.get(press.name)

    def _find(self, query: str) -> None:
        async def scan() -> None:
            await search.scan()
            if search is self._search:
                self._step(0)
                self.draw()

        if self._search:
            self._search.abandon()
        search = self._search = Search(self._typeset, query)
        self.run_worker(scan(), group="search")

    def _step(self, step: int) -> None:
        if self._search and (place := self._search.go(step)):
            self._viewport.centre(place)
            self._cursor.put(place)

    def _end_search(self) -> None:
        self._search, self._typing = None, False

    def on_mouse_scroll_up(self) -> None:
        self.move(-WHEEL_LINES)

    def on_mouse_scroll_down(self) -> None:
        self.move(WHEEL_LINES)

    def on_mouse_down(self, event: events.MouseDown) -> None:
        if event.button == 1:
            self.capture_mouse()
            self._pointer.press(*event.get_content_offset_capture(self))
            self.draw_soon(urgent=True)

    def on_mouse_move(self, event: events.MouseMove) -> None:
        if self.app.mouse_captured is self:
            self._pointer.drag(*event.get_content_offset_capture(self))
            self.draw_soon()

    def on_mouse_up(self) -> None:
        self.release_mouse()

    def on_click(self, event: events.Click) -> None:
        x, y = event.get_content_offset_capture(self)
        if self._pointer.dragged:
            return
        if link := link_of(event.style):
            self._open(link)
        elif isinstance(row := self._pointer.row_headed_at(y), QuietRow):
            self._toggle(row)
        elif event.chain == 2:
            self._pointer.select_word(x, y)
        self.draw()
