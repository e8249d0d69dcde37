"""A screen for reading a document of any length, with its outline beside it where there is room."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate

from rich.segment import Segment
from textual import events

from ..controller.controller import Controller
from ..rendering.chapters import Chapter, chapter_pieces
from ..rendering.chrome import Hint, beside, spread
from ..rendering.lines import Line, under
from ..rendering.palette import Palette
from ..rendering.scroll import Scroll
from .dialog import WHEEL_LINES, Dialog, Frame, Stage

OUTLINE_FROM = 106  # columns of the body
_OUTLINE_WIDTH = 24
_RULE = len(" │ ")


class Pager(Dialog[None]):
    DEFAULT_CSS = "Pager { background: $background; }"

    def __init__(self, heading: str, controller: Controller, palette: Palette) -> None:
        super().__init__(Stage(controller.keymap, palette))
        self.controller = controller
        self.corner = ""
        self._heading = heading
        self._outlined = range(0)
        self._copied = False
        self.load([])

    def load(self, chapters: Sequence[Chapter]) -> None:
        contents = [list(chapter_pieces(chapter, self.palette)) for chapter in chapters]
        self._chapters = chapters
        self._starts = [0, *accumulate(map(len, contents))]
        self._text = Scroll(piece for content in contents for piece in content)
        self._go_to(next((at for at, chapter in enumerate(chapters) if chapter.marked), 0))

    def switch_form(self) -> None:
        """To the raw form and back, where there is one."""

    def hints(self) -> list[Hint]:
        return self.keymap.hints("pager")

    def frame(self, width: int, height: int) -> Frame:
        outlined = width >= OUTLINE_FROM and len(self._chapters) > 1
        body = self._text.window(width - outlined * (_OUTLINE_WIDTH + _RULE), height)
        body += [[]] * (height - len(body))
        self._outlined = self._outline_rows(height if outlined else 0)
        if outlined:
            body = beside(
                list(map(self._outline_row, self._outlined)), body, _OUTLINE_WIDTH, self.palette
            )
        return Frame(self._heading, body, self.hints(), self.corner, self._whereabouts())

    async def press(self, key: events.Key) -> bool:
        action = self.keymap.action("pager", key.key)
        self._copied = action == "copy"
        match action:
            case "up" | "down":
                self._text.move(1 if action == "down" else -1)
                self._follow()
            case "page_up" | "page_down":
                self._text.page(1 if action == "page_down" else -1)
                self._follow()
            case "top":
                self._go_to(0)
            case "bottom":
                self._go_to(len(self._chapters))
            case "previous_section" | "next_section":
                step = 1 if action == "next_section" else -1
                self._go_to(min(self._current + step, len(self._chapters) - 1))
            case "raw":
                self.switch_form()
            case "copy" if self._chapters:
                self.controller.spawn(
                    self.controller.front.copy(self._chapters[self._current].source)
                )
            case "close":
                self.dismiss(None)
        return bool(action)

    def wheel(self, direction: int, y: int) -> None:
        self._text.move(direction * WHEEL_LINES)
        self._follow()

    def on_click(self, event: events.Click) -> None:
        row = self.body_row(event)
        if event.screen_x < _OUTLINE_WIDTH + _RULE and 0 <= row < len(self._outlined):
            self._go_to(self._outlined[row])
            self.draw()

    def _go_to(self, chapter: int) -> None:
        """One past the last chapter is the end."""
        self._text.top = (self._starts[max(0, chapter)], 0)
        self._current = max(0, min(chapter, len(self._chapters) - 1))

    def _follow(self) -> None:
        self._current = bisect_right(self._starts, self._text.top[0], hi=len(self._starts) - 1) - 1

    def _whereabouts(self) -> str:
        if not self._chapters:
            return ""
        title = self._chapters[self._current].title
        return f"Copied: {title}" if self._copied else " ".join((title, self._text.more)).strip()

    def _outline_rows(self, height: int) -> range:
        count = min(height, len(self._chapters))
        top = max(min(self._outlined.start, self._current), self._current - count + 1)
        top = max(0, min(top, len(self._chapters) - count))
        return range(top, top + count)

    def _outline_row(self, index: int) -> Line:
        chapter, palette = self._chapters[index], self.palette
        title = [Segment(f" {chapter.title}", palette.accent if chapter.marked else None)]
        row = spread(title, [Segment(f"{chapter.note} ", palette.muted)], _OUTLINE_WIDTH)
        return under(row, palette.selection) if index == self._current else row
