"""A question with options, which typing narrows. Only the rows in view are drawn."""

import asyncio
from collections.abc import Iterator

from rich.segment import Segment
from textual import events

from ..controller.editing.recall import MAX_QUERY_CHARACTERS
from ..controller.front import Option, Question
from ..controller.picking import Picking
from ..rendering.chrome import Hint, beside
from ..rendering.lines import Line
from ..rendering.markdown import markdown_lines
from ..rendering.options import option_rows
from ..rendering.palette import Palette
from ..rendering.scroll import Piece, Scroll, blank, diff_pieces, text_pieces
from ..values.errors import MevedelError
from .dialog import WHEEL_LINES, Dialog, Frame, GuardedDialog, Stage
from .line_field import LineField

PREVIEW_BESIDE_FROM = 100  # columns; in fewer, the preview stands above the list
_FEW_OPTIONS = 6  # these need no invitation to filter
_FEWEST_ROWS = 10
_RULE = len(" │ ")


class Picker(Dialog[str]):
    def __init__(self, question: Question, stage: Stage) -> None:
        super().__init__(stage)
        self._question = question
        self._picking = Picking(question.options)
        self._filter = LineField(self.keymap)
        self._details = Scroll(_details(question, self.palette))
        self._rows = range(0)  # of the matches, in view
        self._list_top = 0
        self._preview_for: tuple[Option | None, int] | None = None  # and its width
        self._previewing = False

    def frame(self, width: int, height: int) -> Frame:
        picking = self._picking
        layout = self._with_preview if self._question.preview else self._under_details
        body = layout(width, height, max(_FEWEST_ROWS, height // 3))
        hidden = len(picking.matches) > len(self._rows)
        place = f"{picking.selected + 1:,} of {len(picking.matches):,}" if hidden else ""
        return Frame(self._question.title, body, self._hints(), place, self._details.more)

    async def press(self, key: events.Key) -> bool:
        picking = self._picking
        match action := self.keymap.action("picker", key.key):
            case "previous" | "next":
                picking.move(1 if action == "next" else -1)
            case "page_up" | "page_down":
                self._page(1 if action == "page_down" else -1)
            case "scroll_up" | "scroll_down":
                self._details.move(WHEEL_LINES if action == "scroll_down" else -WHEEL_LINES)
            case "choose":
                self._answer(picking.option)
            case "cancel":
                self.dismiss(None)
            case _ if self._filter.press(key):
                await picking.narrow(self._filter.text)
            case _:
                return False
        return True

    async def paste(self, text: str) -> bool:
        self._filter.paste(text[:MAX_QUERY_CHARACTERS])
        await self._picking.narrow(self._filter.text)
        return True

    def wheel(self, direction: int, y: int) -> None:
        if y < self._list_top and self._details:
            self._details.move(direction * WHEEL_LINES)
        else:
            self._picking.move(direction * 2)

    def on_click(self, event: events.Click) -> None:
        row = self.body_row(event) - self._list_top
        if 0 <= row < len(self._rows) and self.listening:
            self._answer(self._picking.matches[self._rows[row]])

    def _answer(self, option: Option | None) -> None:
        if option:
            self.dismiss(option.key)

    def _page(self, direction: int) -> None:
        """Through the list, or through the details if all of the list is in view."""
        if self._details.more and len(self._rows) == len(self._picking.matches):
            self._details.page(direction)
        else:
            self._picking.move(direction * max(2, len(self._rows)))

    def _hints(self) -> list[Hint]:
        scroll = [(self.keymap.label("picker.scroll_down"), "scroll")] if self._details.more else []
        return [*scroll, *self.keymap.hints("picker")]

    def _under_details(self, width: int, height: int, rows: int) -> list[Line]:
        choices = self._choices(
            width, min(rows + 1, max(2, height // 2) if self._details else height)
        )
        details = self._details.window(width, height - len(choices) - 1)
        details += [[]] * bool(details)
        self._list_top += len(details)
        return [*details, *choices]

    def _with_preview(self, width: int, height: int, rows: int) -> list[Line]:
        """Its size does not depend on the option, so that the list stands still."""
        rows = min(rows + 1, height)
        if width >= PREVIEW_BESIDE_FROM:
            split = (width - _RULE) // 2
            preview = self._preview(width - split - _RULE, rows)
            return beside(self._choices(split, rows), preview, split, self.palette)
        choices = self._choices(width, min(rows, max(2, height * 2 // 5)))
        preview = self._preview(width, max(1, min(rows, height - len(choices) - 1)))
        self._list_top += len(preview) + 1
        return [*preview, [Segment("─" * width, self.palette.faint)], *choices]

    def _choices(self, width: int, height: int) -> list[Line]:
        picking, palette = self._picking, self.palette
        filtering = len(picking.options) > _FEW_OPTIONS or self._filter.text
        field = [self._filter.line(width, palette, "Type to filter")] if filtering else []
        size = max(1, min(len(picking.options), height - len(field)))
        count = min(size, len(picking.matches))
        top = max(min(self._rows.start, picking.selected), picking.selected - size + 1)
        top = min(top, len(picking.matches) - count)
        self._rows, self._list_top = range(top, top + count), len(field)
        shown = picking.matches[top : top + count]
        rows = option_rows(shown, picking.selected - top, picking.query, width, palette)
        nothing = "Nothing matches" if picking.options else "There is nothing to choose from"
        rows = rows or [[Segment(f"  {nothing}", palette.muted)]]
        return [*field, *rows, *[[]] * (size - len(rows))]

    def _preview(self, width: int, height: int) -> list[Line]:
        if (wanted := (self._picking.option, width)) != self._preview_for:
            self._preview_for = wanted
            if not self._previewing:
                self._previewing = True
                self.run_worker(self._keep_preview_up())
        lines = self._details.window(width, height)
        return [*lines, *[[]] * (height - len(lines))]

    async def _keep_preview_up(self) -> None:
        """One at a time, so that a held arrow key does not read every option."""
        shown = None
        while self._preview_for and shown != self._preview_for:
            option, width = shown = self._preview_for
            text = await self._preview_text(option)
            lines = await asyncio.to_thread(markdown_lines, text, width, self.palette)
            if shown == self._preview_for:
                self._details = Scroll([*_details(self._question, self.palette), _fixed(lines)])
                self.draw()
        self._previewing = False

    async def _preview_text(self, option: Option | None) -> str:
        try:
            return (
                await preview(option.key) if option and (preview := self._question.preview) else ""
            )
        except (MevedelError, OSError) as error:
            return str(error)


class GuardedPicker(Picker, GuardedDialog[str]):
    pass


def _details(question: Question, palette: Palette) -> Iterator[Piece]:
    yield from text_pieces(question.body, "", palette)
    for diff in question.diffs:
        yield from (blank, *diff_pieces(diff, palette))


def _fixed(lines: list[Line]) -> Piece:
    return lambda width: lines or [[]]
