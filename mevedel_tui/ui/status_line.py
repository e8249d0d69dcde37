"""Fits the cells of the status line to a width, for both screens."""

from collections.abc import Sequence

from rich.segment import Segment

from .status import Cell
from .text.chrome import GAP, Hint, cell_segment, hints_line, joined, spread
from .text.lines import Line, cells, clip
from .text.palette import Palette

_SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"
SPINNER_SECONDS = 1 / 8


def activity(seconds: float) -> Cell:
    minutes, rest = divmod(int(seconds), 60)
    elapsed = f"{minutes}m {rest:02}s" if minutes else f"{rest}s"
    return Cell(f"{_SPINNER[int(seconds / SPINNER_SECONDS) % len(_SPINNER)]} {elapsed}", "accent")


def status_line(
    status: Sequence[Cell],
    aside: Cell | None,
    hints: Sequence[Hint],
    width: int,
    palette: Palette,
    hint_room: int = 0,
) -> Line:
    """Draw the status line. Cells give way to the aside, and to the last hint or `hint_room`."""
    right = clip([cell_segment(aside, palette)], width * 3 // 4) if aside else []
    way_out = hints_line(hints, hint_room, palette) or hints_line(hints[-1:], width, palette)
    kept = sum(cells(each) + GAP for each in (right, way_out) if each)
    left = _fitted(status, width - kept, palette)
    room = width - cells(left) - cells(right) - GAP * (1 + bool(right))
    parts = filter(None, (right, hints_line(hints, room, palette)))
    return spread(left, joined(parts, Segment(" " * GAP)), width)


def _fitted(status: Sequence[Cell], room: int, palette: Palette) -> Line:
    """Cells take their briefer forms, the least needed first, until the line fits."""
    shown = list(status)
    steps = [(turn, at, text) for at, cell in enumerate(status) for turn, text in cell.briefer]
    steps.sort(reverse=True)
    while True:
        parts = ([cell_segment(cell, palette)] for cell in shown if cell.text)
        if cells(line := joined(parts, Segment(" · ", palette.faint))) <= room or not steps:
            return line
        _, at, text = steps.pop()
        shown[at] = Cell(text, shown[at].tone)
