"""What surrounds the content: key hints, two-ended rows and boxes. All of it fits its width."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from rich.segment import Segment
from rich.style import Style

from .lines import Line, Trim, cells, clip
from .palette import Palette

if TYPE_CHECKING:
    from ..status import Cell

Hint = tuple[str, str]  # a key, and its word

GAP = 2
RULE = " │ "  # between columns
BOX_EDGES = 4  # the cells that a box takes from a line's width


def cell_segment(cell: "Cell", palette: Palette) -> Segment:
    inks = {"text": palette.text, "accent": palette.accent}
    return Segment(cell.text, inks[cell.tone] if cell.tone in inks else palette.level(cell.tone))


def joined(parts: Iterable[Line], between: Segment) -> Line:
    return [segment for part in parts for segment in (between, *part)][1:]


def _hint(key: str, word: str, ink: Style, palette: Palette) -> Line:
    return [Segment(key, ink), Segment(f" {word}", palette.muted)]


def hints_line(hints: Sequence[Hint], width: int, palette: Palette) -> Line:
    """The key hints that fit in a line. The last, the way out or to help, stays longest."""
    parts = [_hint(key, word, palette.text, palette) for key, word in hints if key]
    while cells(line := joined(parts, Segment(" " * GAP))) > max(width, 0):
        del parts[-2 if len(parts) > 1 else -1]
    return line


def key_lines(hints: Iterable[Hint], width: int, palette: Palette) -> list[Line]:
    """All of these key hints, on as many lines as they need."""
    return flowed((_hint(key, word, palette.heading, palette) for key, word in hints if key), width)


def flowed(parts: Iterable[Line], width: int) -> list[Line]:
    """Parts side by side, and on a new line where one does not fit."""
    lines: list[Line] = []
    for part in parts:
        if lines and cells(lines[-1]) + GAP + cells(part) <= width:
            lines[-1] += [Segment(" " * GAP), *part]
        else:
            lines.append(clip(part, width))
    return lines


def more_label(above: bool, below: bool) -> str:
    arrows = ("↑" if above else "") + ("↓" if below else "")
    return f"{arrows} more" if arrows else ""


def spread(left: Line, right: Line, width: int) -> Line:
    """One line with text at both ends. `left` gives way to `right`."""
    right = clip(right, width)
    left = clip(left, max(0, width - cells(right) - (GAP if right else 0)))
    return [*left, Segment(" " * (width - cells(left) - cells(right))), *right]


def ruled(title: Line, note: Line, width: int, palette: Palette) -> Line:
    """A heading, with a rule that runs to its note."""
    gap = Segment(" " if cells(note) else "")
    rule = Segment(f" {'─' * (width - cells([*title, gap, *note]) - 1)}", palette.faint)
    return clip([*title, rule, gap, *note], width)


def padded(line: Line, width: int) -> Line:
    room = width - cells(line := clip(line, width))
    return [*line, Trim(" " * room)]


def beside(left: Sequence[Line], right: Sequence[Line], split: int, palette: Palette) -> list[Line]:
    """Two columns, of which the first is `split` wide."""
    height = max(len(left), len(right))
    rows = zip([*left, *[[]] * height], [*right, *[[]] * (height - len(right))], strict=False)
    return [[*padded(one, split), Segment(RULE, palette.faint), *other] for one, other in rows]


def boxed(
    body: Iterable[Line], top: tuple[Line, Line], bottom: tuple[Line, Line], width: int, ink: Style
) -> list[Line]:
    """Draw a border around lines.

    The top and the bottom edge each hold a left and a right label.
    """
    rows = (
        [Segment("│ ", ink), *padded(line, width - BOX_EDGES), Segment(" │", ink)] for line in body
    )
    return [_edge("╭╮", *top, width, ink), *rows, _edge("╰╯", *bottom, width, ink)]


def _edge(corners: str, left: Line, right: Line, width: int, ink: Style) -> Line:
    room = width - BOX_EDGES
    right = _label(right, max(room // 2, room - cells(left) - 3))
    left = _label(left, room - cells(right))
    rule = Segment("─" * (room - cells(left) - cells(right)), ink)
    return [Segment(f"{corners[0]}─", ink), *left, rule, *right, Segment(f"─{corners[1]}", ink)]


def _label(line: Line, room: int) -> Line:
    return [Segment(" "), *clip(line, room - 2), Segment(" ")] if cells(line) and room > 2 else []
