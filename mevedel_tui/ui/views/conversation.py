"""The whole conversation as a view, with a chapter for each prompt and every row opened."""

import asyncio
from collections.abc import Sequence
from functools import partial

from ..interface import Interface
from ..text.palette import Palette
from ..transcript.rows import PromptRow, QuietRow, Row
from ..transcript.timeline import Timeline
from .chapters import Chapter
from .pager import Pager
from .passages import rows_chapter

_TITLE_LENGTH = 80  # characters of a prompt
_MANY_TURNS, _FIRST_TURNS = 300, 60  # of so many, the newest are shown while the rest are typeset


class WholeConversation(Pager):
    def __init__(self, interface: Interface, palette: Palette) -> None:
        super().__init__("Conversation", interface, palette)

    async def gather(self) -> None:
        transcript = self.interface.session.transcript
        turns = await asyncio.to_thread(lambda: _turns(Timeline.of(transcript).rows))
        for first in (len(turns) - _FIRST_TURNS, 0) if len(turns) > _MANY_TURNS else (0,):
            self.show(await self.typeset(partial(_turn_chapters, turns, first, self.palette)))


def _turns(rows: Sequence[Row]) -> list[list[Row]]:
    turns: list[list[Row]] = [[]]
    for row in rows:
        if isinstance(row, QuietRow):
            row.expand(True)
        if isinstance(row, PromptRow) and turns[-1]:
            turns.append([])
        turns[-1].append(row)
    return turns


def _turn_chapters(turns: list[list[Row]], first: int, palette: Palette) -> list[Chapter]:
    return [
        rows_chapter(_turn_title(at, rows), rows, palette, marked=at == len(turns))
        for at, rows in enumerate(turns[first:], first + 1)
    ]


def _turn_title(number: int, rows: Sequence[Row]) -> str:
    asked = next((row.searched for row in rows if isinstance(row, PromptRow)), "")
    return f"Turn {number}: {asked[:_TITLE_LENGTH]}" if asked else f"Turn {number}"
