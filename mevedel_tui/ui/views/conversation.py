"""The whole conversation as a view, with a chapter for each prompt and every row opened."""

from collections.abc import Sequence

from ..interface import Interface
from ..text.palette import Palette
from ..transcript.rows import PromptRow, QuietRow, Row
from ..transcript.timeline import Timeline
from .chapters import Chapter
from .pager import Pager
from .passages import rows_chapter

_TITLE_LENGTH = 80  # characters of a prompt


class WholeConversation(Pager):
    def __init__(self, interface: Interface, palette: Palette) -> None:
        super().__init__("Conversation", interface, palette)

    async def gather(self) -> None:
        transcript = self.interface.session.transcript
        self.show(await self.typeset(lambda: _turns(Timeline.of(transcript).rows, self.palette)))


def _turns(rows: Sequence[Row], palette: Palette) -> list[Chapter]:
    turns: list[list[Row]] = [[]]
    for row in rows:
        if isinstance(row, QuietRow):
            row.expand(True)
        if isinstance(row, PromptRow) and turns[-1]:
            turns.append([])
        turns[-1].append(row)
    return [
        rows_chapter(_turn_title(at, rows), rows, palette, marked=at == len(turns))
        for at, rows in enumerate(turns, 1)
    ]


def _turn_title(number: int, rows: Sequence[Row]) -> str:
    asked = next((row.searched for row in rows if isinstance(row, PromptRow)), "")
    return f"Turn {number}: {asked[:_TITLE_LENGTH]}" if asked else f"Turn {number}"
