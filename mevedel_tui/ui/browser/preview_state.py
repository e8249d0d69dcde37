"""The preview of one item, and the user's place in it. Moving never waits for a read."""

import asyncio
from contextlib import suppress
from functools import partial

from msgspec import Struct
from msgspec.structs import replace

from ...resolver.addresses import is_address
from ...resolver.errors import (
    BinaryError,
    MissingSelectionError,
    NotAllowedError,
    PastEndError,
    TooLargeError,
)
from ...resolver.office import is_office_name
from ...resolver.operations import Load, Loaded
from ...target.base import Call
from ...target.line_marks import FindLineMarks, LineMark
from ...target.references import LocateReference
from ...target.resources import LoadContent
from ...values.errors import MevedelError
from .catalog import Catalog
from .items import Item, ItemBatch, cover_of, is_skill
from .tasks import BrowserTask, BrowserTasks

WINDOW_LINES = 6000
LAST_LINE = 2**39  # further than any document goes
FIRST_ENTRIES = 500  # of a folder; more are read as the cursor nears the end
MARKS_SECONDS = 0.05  # git is not asked about a file that the cursor only passes

_PROSE = ("history://", "agent://", "memory://journal/")
_HEADINGS = {
    MissingSelectionError: "Not found",
    BinaryError: "Binary file",
    TooLargeError: "Too large",
    MevedelError: "Unavailable",
}


class Text(Struct, frozen=True):
    """A window on a document, so that any size costs the same."""

    lines: tuple[str, ...]
    first: int = 1
    total: int | None = None  # None until the document's end has been seen
    torn: bool = False  # only the start of the last line is here
    extracted: bool = False  # from a PDF, so that no range can name these lines
    doubt: str = ""  # such as that its encoding is a guess

    @property
    def last(self) -> int:
        return self.first + len(self.lines) - 1

    @property
    def whole(self) -> bool:
        return self.first == 1 and self.last == self.total and not self.torn

    def holds(self, line: int) -> bool:
        return self.first <= line <= self.last or self.total == 0

    def nearest(self, line: int) -> int:
        """The closest line that the document may have."""
        return max(1, min(line, LAST_LINE if self.total is None else self.total))

    def between(self, first: int, last: int) -> tuple[str, ...]:
        return self.lines[max(0, first - self.first) : max(0, last - self.first + 1)]


class Picture(Struct, frozen=True):
    data: bytes
    note: str


class Problem(Struct, frozen=True):
    heading: str
    text: str
    refused: bool = False  # by the permissions

    @classmethod
    def of(cls, error: MevedelError) -> "Problem":
        if not isinstance(error, NotAllowedError):
            heading = next(name for kind, name in _HEADINGS.items() if isinstance(error, kind))
            return cls(heading, str(error))
        decision = error.decision
        because = f" because {decision.reason}" if decision.reason else ""
        if decision.verdict == "deny":
            return cls("Denied", f"The model cannot read this{because}.", refused=True)
        advice = " Mention it and grant it in the tray to attach it." if decision.grantable else ""
        text = f"The model would have to ask to read this{because}.{advice}"
        return cls("Needs permission", text, refused=True)


PreviewContent = Text | Picture | Problem | ItemBatch


class PreviewState:
    def __init__(self, item: Item, catalog: Catalog, tasks: BrowserTasks) -> None:
        self.item = item
        self.target = cover_of(item) or item.target
        self.content: PreviewContent | None = None
        self.cursor = item.line or 1
        self.anchor: int | None = None  # the other end of the selection
        self.jumps = 0  # after each, a view finds the cursor afresh
        self.saved_lines: tuple[int, int] | None = None  # of the reference that it shows
        self.marks: list[LineMark] = []
        self.real_path = ""  # comes with the marks
        self.marking = BrowserTask(tasks)
        self.wants_source = item.line is not None or item.reference is not None
        self.task = BrowserTask(tasks)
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
        return by_family or target.endswith((".md", ".markdown")) or is_office_name(target)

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
            self.task.start(partial(self._load, pause))

    def stop(self) -> None:
        self.task.stop()
        self.marking.stop()

    def load_marks(self) -> None:
        if self.text and not is_address(self.target):
            self.marking.start(self._load_marks)

    def take_over(self, earlier: "PreviewState") -> bool:
        """Reuse the earlier preview's text, if it holds this search hit. False if it does not."""
        text = earlier.text if earlier.target == self.target and self.item.kind == "hit" else None
        if text and text.holds(self.cursor):
            self.content, self.real_path, self.marks = text, earlier.real_path, earlier.marks
            self.load_marks()
        return self.content is not None

    def start_at(self, first: int, last: int | None) -> None:
        """Set the line to open at, before anything is read. With `last`, select up to that."""
        self.wants_source, self.cursor = True, max(1, first)
        self.anchor = None if last is None else max(1, last)

    def go(self, line: int) -> None:
        """Go to a line of the source, wherever it is."""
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
        if _is_near_an_edge(text, self.cursor) and not self.task.running:
            self.task.start(self._follow)
        elif was_away and self.has_arrived:
            self.task.stop()  # the user came back from a long jump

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
            self.load_marks()

    async def _load_marks(self) -> None:
        await asyncio.sleep(MARKS_SECONDS)
        with suppress(MevedelError):  # the file has gone since it was read
            self.real_path, self.marks = await self._catalog.call(FindLineMarks(self.target))

    async def _find_reference(self) -> None:
        if (reference := self.item.reference) and reference.anchor:
            lines = await self._catalog.call(LocateReference(reference))
            if self.saved_lines is None:
                self.cursor = lines[0]
            self.saved_lines = lines

    async def _follow(self) -> None:
        """Read until the window holds the cursor, which may move meanwhile."""
        while True:
            lead = min(WINDOW_LINES, len(self.text.lines)) // 2 if self.text else 200
            try:
                self.content = await _load_around(
                    self._catalog.call, self.target, self.cursor, lead
                )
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


async def _load_around(call: Call, target: str, line: int, lead: int) -> Text | Picture:
    """A window that holds `line`, or else the last line, with up to `lead` lines before it."""
    first = max(1, line - lead)
    try:
        content = _content(await call(LoadContent(_window(target, first))))
    except PastEndError as error:
        total = error.total
        content = await _load_around(call, target, min(total, first - 1), lead)
        return _counted(content, total)
    if isinstance(content, Text) and content.last < line and content.last != content.total:
        shorter = min(lead, len(content.lines)) // 2  # its lines are too long for such a lead
        return await _load_around(call, target, line, shorter)
    return content


def _window(target: str, first: int) -> Load:
    """The query for a window.

    Media and folders refuse a range, so the first window is asked for without one.
    """
    return Load(target, first, first + WINDOW_LINES - 1) if first > 1 else Load(target)


def _content(loaded: Loaded) -> Text | Picture:
    if loaded.uploads:
        return Picture(loaded.uploads[0].data, loaded.text)
    lines = tuple(loaded.text.removesuffix("\n").split("\n")) if loaded.text else ()
    if loaded.kind != "text":
        return Text(lines, total=len(lines), extracted=True)
    torn = bool(loaded.cut) and not loaded.text.endswith("\n")
    return Text(lines, loaded.first, loaded.total_lines, torn, doubt=loaded.doubt)


def _counted(content: Text | Picture, total: int) -> Text | Picture:
    if isinstance(content, Text) and content.total is None:
        return replace(content, total=total)
    return content
