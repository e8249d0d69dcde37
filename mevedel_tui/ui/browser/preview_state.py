"""The preview of one item, and the user's place in it. Moving never waits for a read."""

import asyncio
from functools import partial

from ...mentions.references import MAX_SEARCHED_BYTES, load_reference
from ...resolver.core import Resolver
from ...values.errors import MevedelError
from .catalog import Catalog
from .contents import WINDOW_LINES, Picture, Problem, Text, load_around
from .items import Batch, Item, cover_of, is_skill
from .jobs import BrowserTask, Jobs

FIRST_ENTRIES = 500  # of a folder; more are read as the cursor nears the end

_PROSE = ("history://", "agent://", "memory://journal/")

Content = Text | Picture | Problem | Batch


class Reader:
    def __init__(self, item: Item, resolver: Resolver, catalog: Catalog, jobs: Jobs) -> None:
        self.item = item
        self.target = cover_of(item) or item.target
        self.content: Content | None = None
        self.cursor = item.line or 1
        self.anchor: int | None = None  # the other end of the selection
        self.jumps = 0  # after each, a view finds the cursor afresh
        self.marked: tuple[int, int] | None = None  # a reference's lines
        self.wants_source = item.line is not None or item.reference is not None
        self.job = BrowserTask(jobs)
        self._resolver = resolver
        self._catalog = catalog

    @property
    def text(self) -> Text | None:
        return self.content if isinstance(self.content, Text) else None

    @property
    def has_arrived(self) -> bool:
        """Whether what the cursor is on has been read."""
        return self.text.holds(self.cursor) if self.text else self.content is not None

    @property
    def is_markdown(self) -> bool:
        target = self.target.lower()
        by_family = target.startswith(_PROSE) or is_skill(self.target)
        return by_family or target.endswith((".md", ".markdown"))

    @property
    def can_render(self) -> bool:
        return bool(self.text and self.text.whole and self.text.lines and self.is_markdown)

    @property
    def rendered(self) -> bool:
        return self.can_render and not self.wants_source

    @property
    def selection(self) -> tuple[int, int] | None:
        if self.anchor is None:
            return None
        return min(self.anchor, self.cursor), max(self.anchor, self.cursor)

    def load(self, pause: float = 0) -> None:
        if self.item.kind != "workspace":  # its entries are listed beside it already
            self.job.start(partial(self._load, pause))

    def take_over(self, earlier: "Reader") -> bool:
        """The next hit in the same window needs no new read."""
        text = earlier.text if earlier.target == self.target and self.item.kind == "hit" else None
        if text and text.holds(self.cursor):
            self.content = text
        return self.content is not None

    def start_at(self, first: int, last: int | None) -> None:
        """Before anything is read. With `last`, the lines up to it are selected."""
        self.wants_source, self.cursor = True, max(1, first)
        self.anchor = None if last is None else max(1, last)

    def go(self, line: int) -> None:
        """To a line of the source, wherever it is."""
        self.wants_source, self.jumps = True, self.jumps + 1
        self._seek(line)

    def move(self, lines: int) -> None:
        self._seek(self.cursor + lines)

    def show_source(self, wanted: bool) -> None:
        if self.can_render and wanted != self.wants_source:
            self.wants_source, self.jumps, self.anchor = wanted, self.jumps + 1, None

    def toggle_selection(self) -> None:
        self.show_source(True)
        on_a_line = self.text and self.text.between(self.cursor, self.cursor)
        self.anchor = self.cursor if on_a_line and self.anchor is None else None

    def extend(self, lines: int) -> None:
        if self.anchor is None:
            self.toggle_selection()
        self.move(lines)

    def _seek(self, line: int) -> None:
        if not (text := self.text):
            return
        was_away, self.cursor = not self.has_arrived, text.nearest(line)
        if _is_near_an_edge(text, self.cursor) and not self.job.running:
            self.job.start(self._follow)
        elif was_away and self.has_arrived:
            self.job.stop()  # the user came back from a long jump

    async def _load(self, pause: float) -> None:
        await asyncio.sleep(pause)
        try:
            if not cover_of(self.item):
                self.content = await self._catalog.entries(self.item, FIRST_ENTRIES)
                return
            await self._find_reference()
        except MevedelError as error:
            self.content = Problem.of(error)
        else:
            await self._follow()

    async def _find_reference(self) -> None:
        if (reference := self.item.reference) and reference.anchor:
            part = await load_reference(self._resolver, reference, max_bytes=MAX_SEARCHED_BYTES)
            if self.marked is None:
                self.cursor = part.first
            self.marked = part.first, part.last

    async def _follow(self) -> None:
        """Read until the window holds the cursor, which may move meanwhile."""
        while True:
            lead = min(WINDOW_LINES, len(self.text.lines)) // 2 if self.text else 200
            try:
                self.content = await load_around(self._resolver, self.target, self.cursor, lead)
            except MevedelError as error:
                self.content = Problem.of(error)
            if text := self.text:
                self.cursor = text.nearest(self.cursor)
                self.anchor = self.anchor and text.nearest(self.anchor)
            if not text or text.holds(self.cursor):
                return


def _is_near_an_edge(text: Text, line: int) -> bool:
    """Of the window, with more of the document beyond it."""
    margin = min(WINDOW_LINES, len(text.lines)) // 8
    return (text.first > 1 and line < text.first + margin) or (
        text.last != text.total and line > text.last - margin
    )
