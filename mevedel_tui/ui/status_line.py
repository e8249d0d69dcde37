"""The status line and the tray, as both interactive fronts draw them."""

from collections.abc import Sequence

from rich.cells import cell_len
from rich.segment import Segment

from .status import Cell
from .text.chrome import GAP, Hint, cell_segment, hints_line, joined, padded, ruled, spread
from .text.lines import Line, cells, clip, clip_start
from .text.palette import Palette

MAX_WAITING_ROWS = 3
_SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"
SPINNER_SECONDS = 1 / 8
_MARKS = {"text": "+", "accent": "~", "muted": "=", "warning": "!", "error": "✗"}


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


def waiting_lines(
    rows: Sequence[tuple[Cell, Cell]], advice: str, width: int, palette: Palette
) -> list[Line]:
    """Draw the messages that wait. The newest, since the advice is about the last."""
    lines = [
        [
            Segment("↳ ", palette.muted),
            *padded([cell_segment(state, palette)], len("steering") + GAP),
            cell_segment(text, palette),
        ]
        for state, text in rows[-MAX_WAITING_ROWS:]
    ]
    earlier = f"{len(rows) - len(lines):,} earlier · " if len(rows) > len(lines) else ""
    last = [spread(line, [Segment(earlier + advice, palette.muted)], width) for line in lines[-1:]]
    return [*(clip(line, width) for line in lines[:-1]), *last]


def tray_lines(
    rows: Sequence[tuple[Cell, Cell, Cell, Cell]],
    total: Cell,
    width: int,
    height: int,
    palette: Palette,
) -> list[Line]:
    """The total, then a row a mention. If not all fit, those that need a look come first."""
    shown = rows
    if len(rows) >= height:
        shown = sorted(rows, key=lambda row: _precedence(row[1]))[: height - 1]
    widths = [max((cell_len(row[at].text) for row in shown), default=0) for at in range(3)]
    widths[0] = min(widths[0], width // 2)
    lines = [clip(_mention(row, widths, palette), width) for row in shown]
    hidden = len(rows) - len(shown)
    title = Segment(
        f"{len(shown)} of {len(rows):,} mentions" if hidden else "Context", palette.muted
    )
    return [ruled([title], [cell_segment(total, palette)], width, palette), *lines]


def _precedence(state: Cell) -> tuple[bool, bool]:
    """What a send would fetch leads even the problems, since sending is the user's grant for it."""
    return state.text != "at send", state.tone not in ("warning", "error")


def _mention(row: tuple[Cell, Cell, Cell, Cell], widths: list[int], palette: Palette) -> Line:
    label, state, tokens, note = row
    ink = palette.text if state.tone == "error" else palette.mention
    gap = " " * GAP if note.text and widths[2] else ""
    return [
        cell_segment(Cell(f"{_MARKS[state.tone]} ", state.tone), palette),
        *padded(clip_start([Segment(label.text, ink)], widths[0]), widths[0] + GAP),
        *padded([cell_segment(state, palette)], widths[1] + GAP),
        Segment(tokens.text.rjust(widths[2]), palette.muted),
        Segment(gap + note.text, palette.muted),
    ]
