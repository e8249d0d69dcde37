"""The question whether to accept a plan, under all of that plan as the user last edited it."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from functools import partial

from msgspec.structs import replace
from rich.segment import Segment

from ...values.actions import Keymap
from ...values.questions import Option, Plan, Question
from ...values.text import one_line
from ..presses import Press
from ..text import highlighting, markdown
from ..text.chrome import ruled
from ..text.lines import Line
from ..text.markdown_blocks import Block, split_blocks
from ..text.palette import Palette
from ..text.scroll import Piece, Scroll
from .base import DialogContent
from .picker import Picker


class PlanOffer(Picker):
    def __init__(
        self,
        question: Question,
        keymap: Keymap,
        palette: Palette,
        save: Callable[[Plan], Awaitable[None]],
    ) -> None:
        super().__init__(replace(question, body=""), keymap, palette)
        self._plans = list(question.plans)
        self._save = save
        self._owners: list[int] = []  # for each piece, the plan that it is of
        self._typed: dict[int, str] = {}  # each plan's last edit, even if saving it failed
        self._editing = self._edited = False

    async def prepare(self) -> None:
        pieces = await asyncio.to_thread(lambda: list(self._pieces()))
        self._owners = [owner for owner, _ in pieces]
        self._details = Scroll(piece for _, piece in pieces)

    def sheet(self, width: int, height: int) -> DialogContent:
        sheet, label = super().sheet(width, height), self.keymap.label
        hints = [
            (label("picker.page_down") if self._details.more else "", "scroll"),
            (label("composer.edit_externally"), "edit"),
            ("Type", "to reply"),
            (label("picker.choose"), "choose"),
            (label("picker.cancel"), "later"),
        ]
        corner = self._plans[self._in_view].address + " · edited" * self._edited
        return replace(sheet, hints=hints, corner=corner)

    async def take(self, press: Press) -> bool:
        if self.keymap.action("composer", press.name) != "edit_externally":
            return await super().take(press)
        self.host.step_out(self._edit(self._in_view))
        return True

    def _page(self, direction: int) -> None:
        """Reading never changes which choice Enter would take."""
        self._details.move(direction * self._details.page_rows)

    def _under_details(self, width: int, height: int, rows: int) -> list[Line]:
        """The gap above the choices says so if the plan goes on."""
        lines = super()._under_details(width, height, rows)
        if self._details.below:
            more = f"↓ the plan goes on: {self.keymap.label('picker.page_down')}"
            lines[len(self._details.shown)] = [Segment(more, self.palette.warning)]
        return lines

    @property
    def _in_view(self) -> int:
        return self._owners[self._details.shown[-1][0]] if self._details.shown else 0

    def _answer(self, option: Option | None) -> None:
        """No choice counts while an edit is being saved, or the work would start without it."""
        if not self._editing:
            super()._answer(option)

    async def _edit(self, index: int) -> None:
        plan, self._editing = self._plans[index], True
        before = plan.text.removesuffix("\n")
        try:
            text = await self.host.edit(self._typed.get(index, before), "plan.md")
            if text.strip() and text != before:
                self._typed[index] = text
                await self._save(plan := replace(plan, text=f"{text}\n"))
                self._plans[index], self._edited = plan, True
                await self.prepare()
        finally:
            self._editing = False

    def _pieces(self) -> Iterator[tuple[int, Piece]]:
        """Blocking."""
        markdown.load()
        for index, plan in enumerate(self._plans):
            if len(self._plans) > 1:
                yield index, partial(self._heading, plan)
            for number, block in enumerate(split_blocks(plan.text)):
                highlighting.load(block.head if block.kind == "code" else "")
                yield index, partial(self._block, block, block.gap and number > 0)

    def _heading(self, plan: Plan, width: int) -> list[Line]:
        title = [Segment(one_line(plan.address), self.palette.muted)]
        return [ruled(title, [], width, self.palette)]

    def _block(self, block: Block, gap: bool, width: int) -> list[Line]:
        return [*[[]] * gap, *markdown.block_lines(block, width, self.palette)] or [[]]
