"""The transcript widget: it hands events to the timeline, and keys and the mouse to its parts."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial

from textual import events
from textual.message import Message

from ..ui.composer.history import MAX_QUERY_CHARACTERS
from ..ui.line_input import LineInput
from ..ui.presses import Pasted, Press
from ..ui.text import highlighting, markdown
from ..ui.text.lines import Line
from ..ui.text.links import Link, link_of
from ..ui.text.markdown import MIN_WIDTH
from ..ui.text.palette import Palette
from ..ui.text.scroll import WHEEL_LINES
from ..ui.transcript.frame import Cursor, frame, search_bar
from ..ui.transcript.rows import QuietRow, Row
from ..ui.transcript.search import TranscriptSearch
from ..ui.transcript.selection import Pointer
from ..ui.transcript.timeline import Timeline
from ..ui.transcript.viewport import MARGIN, Layout, Place, Viewport
from ..ui.transcript.welcome import top_of_welcome
from ..values.actions import Keymap
from ..values.entries import Prompt, Reply
from ..values.events import Event, Logged, Said, TurnEnded
from .panel import Panel
from .textual_fixes.app import KeyTaker


class TranscriptView(Panel, KeyTaker, can_focus=True, inherit_bindings=False):
    DEFAULT_CSS = "TranscriptView { height: 1fr; }"
    FRAME_SECONDS = 1 / 20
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
        super().__init__(base=palette.base)
        self._back = back
        self._keymap = keymap
        self._welcome = welcome
        self._asked_for: set[str] = set()
        self._show(Timeline(), palette)

    @property
    def begun(self) -> bool:
        """Whether a conversation has taken the welcome view's place."""
        return self._timeline.begun

    def _show(self, timeline: Timeline, palette: Palette) -> None:
        self._timeline = timeline
        self._row_layout = Layout(timeline.rows, palette, self._load_language)
        self._viewport = Viewport(self._row_layout)
        self._cursor = Cursor(self._viewport)
        self._search: TranscriptSearch | None = None
        self._typed: LineInput | None = None  # the query, while it is being typed
        self._pointer = Pointer(self._viewport)

    def load(self, timeline: Timeline) -> None:
        self._show(timeline, self._row_layout.palette)
        self.redraw.soon(urgent=True)

    def apply(self, event: Event) -> None:
        """Take in an event. Costs little: lines are laid out once for each frame."""
        self._timeline.apply(event)
        ends = isinstance(event, Logged) and isinstance(event.entry, Reply | Prompt)
        self.redraw.soon(urgent=ends or isinstance(event, TurnEnded | Said))

    def set_palette(self, palette: Palette) -> None:
        self._row_layout.palette = palette
        self.redraw.now()

    def move(self, lines: int) -> None:
        self._viewport.move(lines)
        self.redraw.soon(urgent=True)

    def page(self, direction: int) -> None:
        self.move(direction * max(1, self.size.height - 2))

    def follow(self) -> None:
        self._viewport.top = self._viewport.end
        self.redraw.soon(urgent=True)

    def enter(self) -> None:
        self.screen.set_focus(self, scroll_visible=False)
        self._cursor.come_into_view()
        self.redraw.now()

    def begin_search(self) -> None:
        self._search = self._search or TranscriptSearch(self._row_layout)
        self._typed = LineInput(self._keymap, self._search.query, most=MAX_QUERY_CHARACTERS)
        self.screen.set_focus(self, scroll_visible=False)
        self.redraw.now()

    @property
    def selected_text(self) -> str:
        selection = self._pointer.selection
        return selection.text(self._row_layout) if selection else ""

    def clear_selection(self) -> None:
        self._pointer.selection = None
        self.redraw.now()

    def draw(self) -> None:
        if (size := self.size).area:
            lines = self.lines()
            self.paint(lines + [[]] * (size.height - len(lines)), self._row_layout.palette.base)

    def lines(self) -> list[Line]:
        if self._timeline.begun and not markdown.is_loaded():  # as just after a resume
            self._load("", partial(asyncio.to_thread, markdown.load))
            return []
        size = self.size  # which Textual works out anew each time
        height = self._viewport.height = max(1, size.height - bool(self._search))
        self._row_layout.width = max(MIN_WIDTH, size.width - 2 * MARGIN)
        lines = frame(self._viewport, self._cursor, self._search, self._pointer.selection)
        greet = None if self._timeline.begun else self._welcome
        welcome = top_of_welcome(greet(size.width), height - len(lines)) if greet else []
        self._pointer.inset = len(welcome)
        lines = [*welcome, *lines]
        if self._search:
            bar = search_bar(self._search, self._typed, self._keymap, self._row_layout)
            lines = [*lines, *[[]] * (height - len(lines)), bar]
        return lines

    def _load_language(self, language: str) -> None:
        self._load(language, partial(highlighting.ready, language))

    def _load(self, name: str, loading: Callable[[], Awaitable[None]]) -> None:
        async def load() -> None:
            await loading()
            self.redraw.soon(urgent=True)

        if name not in self._asked_for:
            self._asked_for.add(name)
            self.run_worker(load())

    def on_resize(self) -> None:
        if self._row_layout.width != self.size.width - 2 * MARGIN:
            self._pointer.selection = None
        self.redraw.now()

    def on_blur(self) -> None:
        if self.app.app_focus and self.screen.is_current and self.screen.focused is not self:
            self._end_search()
            self._cursor.place = None
            self.redraw.now()

    async def take(self, press: Press) -> bool:
        if self._typed:
            perform = self._search_key(self._typed, press)
        else:
            perform = self._actions().get(self._keymap.action("transcript", press.name) or "")
        if perform:
            perform()
            self.redraw.now()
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

    def _search_key(self, typed: LineInput, press: Press) -> Callable[[], object] | None:
        keys: dict[str, Callable[[], object]] = {
            "up": partial(self._step, 1),
            "down": partial(self._step, -1),
            "enter": partial(setattr, self, "_typed", None),
            "escape": self._leave if self._cursor.place is None else self._end_search,
        }
        if isinstance(press, Pasted):  # no match is longer than a line
            press = Pasted(press.text.strip().partition("\n")[0][:MAX_QUERY_CHARACTERS])
        if press.name in keys or not typed.take(press):
            return keys.get(press.name)
        return partial(self._find, typed.text)

    def _find(self, query: str) -> None:
        async def scan() -> None:
            await search.scan()
            if search is self._search:
                self._step(0)
                self.redraw.now()

        if self._search and query == self._search.query:
            return
        if self._search:
            self._search.abandon()
        search = self._search = TranscriptSearch(self._row_layout, query)
        self.run_worker(scan(), group="search")

    def _step(self, step: int) -> None:
        if self._search and (place := self._search.go(step)):
            self._viewport.centre(place)
            self._cursor.put(place)

    def _end_search(self) -> None:
        self._search, self._typed = None, None

    def on_mouse_scroll_up(self) -> None:
        self.move(-WHEEL_LINES)

    def on_mouse_scroll_down(self) -> None:
        self.move(WHEEL_LINES)

    def on_mouse_down(self, event: events.MouseDown) -> None:
        if event.button == 1:
            self.capture_mouse()
            self._pointer.press(*event.get_content_offset_capture(self))
            self.redraw.soon(urgent=True)

    def on_mouse_move(self, event: events.MouseMove) -> None:
        if self.app.mouse_captured is self:
            self._pointer.drag(*event.get_content_offset_capture(self))
            self.redraw.soon()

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
        self.redraw.now()
