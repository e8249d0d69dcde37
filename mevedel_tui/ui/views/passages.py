"""Plain text and transcript rows as the content of a chapter."""

import re
from collections.abc import Sequence
from functools import partial

from msgspec import Struct

from ..text import highlighting
from ..text.lines import Line, over, plain
from ..text.palette import Palette
from ..text.scroll import cut_text, text_lines
from ..transcript.parts import RowPart, language_of, spaced_lines
from ..transcript.rows import Row
from .chapters import Chapter, Passage

_REMINDER_EDGE = re.compile("</?system-reminder>")


class _PartPiece(Struct, frozen=True, gc=False):
    """A row's part as a piece. A `partial` would be three objects for the collector to walk."""

    gap: bool
    part: RowPart
    palette: Palette

    def __call__(self, width: int) -> list[Line]:
        return spaced_lines((self.gap, self.part), self.palette, width)


def rows_chapter(
    title: str, rows: Sequence[Row], palette: Palette, note: str | Line = "", marked: bool = False
) -> Chapter:
    """Rows as the transcript draws them. Blocks, to load their languages."""
    parts = [each for row in rows for each in row.spaced_parts()]
    for _, part in parts:
        highlighting.load(language_of(part))
    content = [Passage(part.text, _PartPiece(gap, part, palette)) for gap, part in parts]
    source = "\n\n".join(filter(None, (row.source for row in rows)))
    return Chapter(title, content, source, note, marked)


def text_passages(text: str, language: str, palette: Palette) -> list[Passage]:
    cut = (each for _, each in cut_text(text) if each)
    return [Passage(each, partial(_lines, each, language, palette)) for each in cut]


def _lines(text: str, language: str, palette: Palette, width: int) -> list[Line]:
    return [
        over(line, palette.mention) if _REMINDER_EDGE.fullmatch(plain(line)) else line
        for line in text_lines(text, language, palette, width)
    ]
