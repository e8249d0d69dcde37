"""The right pane. A document is drawn in a thread, and its last sheet stays meanwhile."""

import asyncio
from typing import Protocol

from msgspec.structs import replace

from ...values.actions import Keymap
from ..text.palette import Palette
from .boxes import Sheet
from .browser import Browser
from .contents import LAST_LINE, Picture, Problem, Text
from .items import Batch
from .jobs import Job
from .lists import folder_sheet
from .notices import guide, problem_rows, waiting
from .pictures import Pixels
from .preview_state import Reader
from .prose import Prose
from .source import Source
from .views import View

Document = Text | Picture


class _Painter(Protocol):
    def sheet(self, view: View) -> Sheet: ...


class Preview:
    def __init__(self, browser: Browser, keymap: Keymap, palette: Palette) -> None:
        self.sheet = Sheet()
        self.job = Job(browser.jobs)
        self._browser = browser
        self._keymap = keymap
        self._palette = palette
        self._wanted: tuple[Document, View] | None = None
        self._drawn: tuple[Document, View] | None = None
        self._painter: tuple[Document, bool, _Painter] | None = None

    def follow(self, width: int, height: int) -> None:
        """Catch up with the browser, now or soon."""
        shelf, reader, self._wanted = self._browser.shelf, self._browser.reader, None
        if reader and _is_drawable(reader) and isinstance(reader.content, Text | Picture):
            self._wanted = reader.content, View.of(shelf, reader, width, height)
            if self._wanted != self._drawn and not self.job.running:
                self.job.start(lambda: self._draw(reader))
        elif sheet := self._plain(reader, width, height):
            self.sheet, self._drawn, self._painter = sheet, None, None

    def _plain(self, reader: Reader | None, width: int, height: int) -> Sheet | None:
        """What is quick to draw. None while a read may still end before anyone would notice."""
        palette = self._palette
        if reader is None:
            return Sheet()
        if reader.item.kind == "workspace":
            return guide(self._keymap, width, height, palette)
        match reader.content:
            case Batch():
                return folder_sheet(reader.item, reader.content, width, height, palette)
            case Problem():
                return Sheet(reader.target, problem_rows(reader.content, width, height, palette))
            case Text(total=0):
                return Sheet(reader.target, waiting("It is empty.", width, height, palette))
        if reader.job.slow:
            return Sheet(reader.target, waiting(_errand(reader), width, height, palette))
        return None

    async def _draw(self, reader: Reader) -> None:
        if not (wanted := self._wanted):
            return
        self._drawn = document, view = wanted
        sheet = await asyncio.to_thread(self._painter_of(document, view.rendered).sheet, view)
        if self._wanted:
            self.sheet = sheet
        if (reader.cursor, reader.top, reader.rendered) == (view.cursor, view.top, view.rendered):
            reader.top = sheet.top
            reader.cursor = sheet.lines[0] if view.rendered and sheet.lines else view.cursor
            if self._drawn:
                self._drawn = document, replace(view, top=reader.top, cursor=reader.cursor)

    def _painter_of(self, document: Document, rendered: bool) -> _Painter:
        if not (self._painter and self._painter[:2] == (document, rendered)):
            self._painter = document, rendered, _painter(document, rendered, self._palette)
        return self._painter[2]


def _painter(document: Document, rendered: bool, palette: Palette) -> _Painter:
    if isinstance(document, Picture):
        return Pixels(document, palette)
    return Prose(document, palette) if rendered else Source(document, palette)


def _is_drawable(reader: Reader) -> bool:
    return reader.has_arrived and not (reader.text and reader.text.total == 0)


def _errand(reader: Reader) -> str:
    if reader.cursor == 1:
        return "Reading…"
    far = "the end" if reader.cursor > LAST_LINE // 2 else f"line {reader.cursor:,}"
    return f"Going to {far}…"
