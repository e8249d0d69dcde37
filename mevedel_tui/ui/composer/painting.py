"""Rows of a draft as styled lines. It needs no composer, so the first keys can be drawn by it."""

from collections.abc import Iterable
from itertools import groupby

from rich.segment import Segment
from rich.style import Style

from ...values.draft import Draft
from ..text.lines import Line, with_caret
from ..text.palette import Palette
from .wrapping import DraftRow, drawn

PLACEHOLDER = "Ask anything. @ attaches, $ calls a skill, / runs a command"

_FEWEST_ROWS = 3
_SHARE_OF_SCREEN = 1 / 3

Offsets = tuple[int, int]


def most_rows(height: int) -> int:
    """How many rows of a draft a full screen of that height shows."""
    return max(int(height * _SHARE_OF_SCREEN), _FEWEST_ROWS)


def placeholder(hint: str, palette: Palette) -> Line:
    return with_caret([Segment(hint, palette.muted)], 0)


def painted(
    draft: Draft,
    rows: list[DraftRow],
    cursor: int,
    mentions: Iterable[Offsets],
    selection: Offsets | None,
    palette: Palette,
) -> list[Line]:
    marks = [(span, palette.mention) for span in mentions]
    marks += [((p.start, p.end), palette.folded) for p in draft.pastes if p.folded is not None]
    marks += [(selection, palette.selection)] if selection else []
    lines = [_line(draft.text, row, marks) for row in rows]
    y = next(y for y, row in enumerate(rows) if row.holds(cursor))
    lines[y] = with_caret(lines[y], len(drawn(draft.text[rows[y].start : cursor])))
    return lines


def _line(text: str, row: DraftRow, marks: list[tuple[Offsets, Style]]) -> Line:
    """Draw one row.

    Later marks cover earlier ones. The end of a line is a space, so it can look selected.
    """
    shown = text[row.start : row.end] + " " * row.last
    looks: list[Style | None] = [None] * len(shown)
    for (start, end), look in marks:
        start, end = max(start - row.start, 0), min(end - row.start, len(shown))
        if start < end:
            looks[start:end] = [look] * (end - start)
    at = 0
    return [
        Segment(drawn(shown[at : (at := at + len(list(run)))]), look)
        for look, run in groupby(looks)
    ]
