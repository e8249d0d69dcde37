"""The right pane. What is slow is prepared in a thread, and the last content stays meanwhile."""

import asyncio
from collections.abc import Hashable
from functools import partial
from weakref import WeakKeyDictionary

from ...values.actions import Keymap
from ..text.palette import Palette
from ..text.scroll import Position
from .browser import Browser
from .items import ItemBatch
from .lists import folder_sheet
from .markdown_view import MarkdownView
from .notices import guide, problem_rows, waiting
from .pane import DocumentView, PaneContent
from .picture_view import PictureView
from .preview_state import LAST_LINE, Picture, PreviewState, Problem, Text
from .source_view import SourceView
from .tasks import BrowserTask


class PreviewPane:
    def __init__(self, browser: Browser, keymap: Keymap, palette: Palette) -> None:
        self.sheet = PaneContent()
        self.task = BrowserTask(browser.tasks)
        self._browser = browser
        self._keymap = keymap
        self._palette = palette
        self._size = 80, 20
        self._view: tuple[Hashable, DocumentView] | None = None  # with what it shows
        self._prepared: object = None  # what was last tried, which may have failed
        self._tops: WeakKeyDictionary[PreviewState, tuple[int, Position]] = WeakKeyDictionary()

    def follow(self, width: int, height: int) -> None:
        """Catch up with the browser, now or soon."""
        self._size = width, height
        if (view := self._current()) is None:
            self.sheet = self._plain(self._browser.reader, width, height) or self.sheet
        elif self._is_ready(view):
            self.sheet, self._prepared = view.content(), None
            self._note_top(view)

    async def ready_to_scroll(self, patience: float) -> None:
        if isinstance(view := self._current(), MarkdownView):
            for _ in range(2):  # the task may still be at the document before
                if not self._is_ready(view):
                    await self.task.settled(patience)

    def scroll(self, rows: int) -> None:
        """Move the view and the cursor together."""
        view, reader = self._current(), self._browser.reader
        if reader and isinstance(view, MarkdownView) and self._is_ready(view):
            if abs(rows) >= LAST_LINE:
                view.top, rows = view.end if rows > 0 else view.start, 0
            view.move(rows)
            reader.move(view.line - reader.cursor)
        elif reader and not reader.rendered:
            if isinstance(view, SourceView):
                view.top = max(view.start, (view.top[0] + rows, 0))
            reader.move(rows)
        self._note_top(view)

    def _current(self) -> DocumentView | None:
        reader = self._browser.reader
        if not (reader and _is_drawable(reader) and isinstance(reader.content, Text | Picture)):
            return None
        subject = reader, reader.jumps, reader.rendered, reader.content
        if not self._view or self._view[0] != subject:
            self._view = subject, self._new_view(reader, reader.content)
        return self._view[1]

    def _new_view(self, reader: PreviewState, document: Text | Picture) -> DocumentView:
        """The view for a document. A text that was seen before opens where it was left."""
        if isinstance(document, Picture):
            return PictureView(document, reader.target, self._palette)
        if reader.rendered:
            return MarkdownView(document, reader, self._palette)
        marks = partial(self._browser.marks_of, reader)
        view = SourceView(document, self._browser.listing, reader, self._palette, marks)
        jumps, top = self._tops.get(reader, (0, view.top))
        view.top = top if jumps == reader.jumps else view.top
        return view

    def _note_top(self, view: DocumentView | None) -> None:
        if isinstance(view, SourceView) and (reader := self._browser.reader):
            self._tops[reader] = reader.jumps, view.top

    def _is_ready(self, view: DocumentView) -> bool:
        """Whether the view can be drawn. If it is not, its preparation is set going."""
        needs = view.fit(*self._size)
        if needs and not self.task.running and (view, needs) != self._prepared:
            self._prepared = view, needs
            self.task.start(partial(asyncio.to_thread, view.prepare))
        return not needs

    def _plain(self, reader: PreviewState | None, width: int, height: int) -> PaneContent | None:
        """What is quick to draw. None while a read may still end before anyone would notice."""
        palette = self._palette
        if reader is None:
            return PaneContent()
        if reader.item.kind == "workspace":
            return guide(self._keymap, width, height, palette)
        match reader.content:
            case ItemBatch():
                return folder_sheet(reader.item, reader.content, width, height, palette)
            case Problem():
                return PaneContent(
                    reader.target, problem_rows(reader.content, width, height, palette)
                )
            case Text(total=0):
                return PaneContent(reader.target, waiting("It is empty.", width, height, palette))
        if reader.task.slow:
            return PaneContent(reader.target, waiting(_errand(reader), width, height, palette))
        return None


def _is_drawable(reader: PreviewState) -> bool:
    return reader.has_arrived and not (reader.text and reader.text.total == 0)


def _errand(reader: PreviewState) -> str:
    if reader.cursor == 1:
        return "Reading…"
    far = "the end" if reader.cursor > LAST_LINE // 2 else f"line {reader.cursor:,}"
    return f"Going to {far}…"
