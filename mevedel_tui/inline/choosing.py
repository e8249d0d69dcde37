"""A list with a filter, and a line of text."""

import asyncio
from functools import partial

from rich.segment import Segment

from ..controller.front import Question
from ..controller.picking import Picking
from ..rendering import code
from ..rendering.lines import Line, wrap
from ..rendering.markdown import markdown_lines
from ..rendering.options import option_rows
from ..rendering.palette import Palette
from ..rendering.scroll import Piece, Scroll, diff_pieces, text_pieces
from ..values.actions import Keymap
from ..values.text import one_line
from .dialog import Dialog
from .fields import Field, page_of
from .keyboard import Press
from .screen import Frame, Screen

LIST_ROWS = 10
PREVIEW_ROWS = 8

_ROWS_AROUND = 4  # the title, the filter, and two for the details


async def details_of(question: Question, palette: Palette) -> list[Piece]:
    for diff in question.diffs:
        await asyncio.to_thread(code.load, diff.path)
    diffs = (piece for diff in question.diffs for piece in diff_pieces(diff, palette))
    return [*text_pieces(question.body, "", palette), *diffs]


class Picker(Dialog[str | None]):
    def __init__(
        self, question: Question, details: list[Piece], keymap: Keymap, palette: Palette
    ) -> None:
        super().__init__(keymap, palette, None)
        self.unprompted = question.unprompted
        self._question = question
        self._picking = Picking(question.options)
        self._filter = Field(keymap)
        self._details = Scroll(details)
        self._moved = asyncio.Event()
        self._rows = LIST_ROWS
        self.answer.add_done_callback(lambda _: self._moved.set())

    async def follow(self, screen: Screen) -> None:
        """Show the selected option's preview. One is read at a time, however fast the keys."""
        while (preview := self._question.preview) and not self.answer.done():
            self._moved.clear()
            text = await preview(option.key) if (option := self._picking.option) else ""
            width = screen.size.columns - 1
            lines = await asyncio.to_thread(markdown_lines, text, width, self.palette)
            self._details = Scroll([partial(_as_they_are, lines)] if lines else [])
            screen.draw_soon()
            await self._moved.wait()

    async def press(self, press: Press) -> None:
        picking, before = self._picking, self._picking.option
        steps = {"previous": -1, "next": 1, "page_up": -self._rows, "page_down": self._rows}
        match self.action("picker", press):
            case "choose" if picking.option:
                self.close(picking.option.key)
            case "cancel":
                self.refuse()
            case "scroll_up" | "scroll_down" as action:
                self._details.page(-1 if action == "scroll_up" else 1)
            case action if action in steps:
                picking.move(steps[action])
            case _:
                self._filter.press(press)
                await picking.narrow(self._filter.text)
        if picking.option is not before:
            self._moved.set()

    def frame(self, width: int, height: int) -> Frame:
        picking, previewed = self._picking, bool(self._question.preview)
        self._rows = max(min(LIST_ROWS, len(picking.options), (height - _ROWS_AROUND) // 2), 1)
        room = height - self._rows - _ROWS_AROUND
        details = self._details.window(width, min(room, PREVIEW_ROWS) if previewed else room)
        place = f"{picking.selected + 1} of {len(picking.matches):,}" if picking.matches else ""
        title = self.title(self._question.title, place, width)
        field, choices = self._filter.frame(width, self.palette, "Filter: "), self._choices(width)
        if previewed:  # under the list, which would otherwise jump at each step
            return field.between([title], [*choices, *([[], *details] if details else [])])
        return field.between([title, *details], choices)

    def keys(self, width: int) -> list[Line]:
        keys = "/".join(self.keymap.label(f"picker.scroll_{way}") for way in ("up", "down"))
        more = [(keys, self._details.more)] if self._details.more else []
        return self.hints([*self.keymap.hints("picker"), *more], width)

    def _choices(self, width: int) -> list[Line]:
        picking = self._picking
        page = page_of(picking.selected, len(picking.matches), self._rows)
        options, selected = picking.matches[page.start : page.stop], picking.selected - page.start
        lines = option_rows(options, selected, picking.query, width, self.palette)
        return lines or [[Segment("  Nothing matches.", self.palette.muted)]]


class TextEntry(Dialog[str | None]):
    def __init__(
        self, title: str, field: Field, keymap: Keymap, palette: Palette, problem: str = ""
    ) -> None:
        super().__init__(keymap, palette, None)
        self._title = title
        self._field = field
        self._problem = problem

    async def press(self, press: Press) -> None:
        match self.action("picker", press):
            case "choose":
                self.close(self._field.text)
            case "cancel":
                self.refuse()
            case _:
                self._field.press(press)

    def frame(self, width: int, height: int) -> Frame:
        title = wrap([Segment(one_line(self._title), self.palette.heading)], width)
        problem = wrap([Segment(one_line(self._problem), self.palette.error)], width)
        return self._field.frame(width, self.palette).between(title, problem * bool(self._problem))

    def keys(self, width: int) -> list[Line]:
        label = self.keymap.label
        return self.hints(
            [(label("picker.choose"), "confirm"), (label("picker.cancel"), "back")], width
        )


def _as_they_are(lines: list[Line], width: int) -> list[Line]:
    return lines
