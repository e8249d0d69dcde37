"""Tables that fit any width and lose no text: cells wrap, and at last rows become records."""

import re
from collections.abc import Sequence
from itertools import zip_longest

from msgspec import Struct
from rich.cells import cell_len
from rich.segment import Segment

from .lines import Line, Trim, cells, under, wrap
from .palette import Palette

MIN_COLUMN = 8  # cells; a column is not wrapped narrower than this

_CELL = re.compile(r"((?:\\.|`[^`]{0,200}`|[^|])*)\|")
_SEPARATOR = " │ "


class Table(Struct, frozen=True):
    header: list[Line]
    rows: list[list[Line]]
    alignments: list[str]  # CSS, such as `text-align:right`
    widths: tuple[int, ...] = ()  # if not those of these rows
    headless: bool = False


def split_cells(row: str) -> list[str]:
    """The cells of a row.

    Unlike GitHub, a bar in a code span divides nothing, since models seldom escape it.
    """
    row = row.strip().removeprefix("|")
    row = row if row.endswith("|") and not row.endswith("\\|") else row + " |"
    found = _CELL.findall(row) if "`" in row or "\\" in row else row.split("|")[:-1]
    return [cell.strip() for cell in found]


def repaired(row: str, columns: int) -> str:
    """A row, escaped so that the parser keeps all of it. Surplus cells join the last."""
    found = split_cells(row)
    found[columns - 1 :] = [" | ".join(found[columns - 1 :])]
    return "| " + " | ".join(re.sub(r"(?<!\\)\|", r"\\|", cell) for cell in found) + " |"


def measure(row: str, widths: tuple[int, ...] = ()) -> tuple[int, ...]:
    """The widths, grown to hold this row of source."""
    sizes = [cell_len(cell.strip("*`")) for cell in split_cells(row)]
    return tuple(map(max, widths, sizes + [0] * len(widths))) if widths else tuple(sizes)


def table_lines(table: Table, width: int, palette: Palette) -> list[Line]:
    columns = zip(table.header, *table.rows, strict=True)
    natural = table.widths or [max(map(cells, column)) for column in columns]
    widths = _fitted([max(each, 2) for each in natural], width - 3 * (len(natural) - 1))
    if widths is None:
        return _records(table, width, palette)
    header = [under(cell, palette.strong) for cell in table.header]
    rule: Line = [Trim("─┼─".join("─" * each for each in widths), palette.faint)]
    head = [] if table.headless else [*_row(header, widths, table, palette), rule]
    return head + [line for row in table.rows for line in _row(row, widths, table, palette)]


def _fitted(natural: Sequence[int], room: int) -> list[int] | None:
    """The columns' widths, or None if they cannot fit. The wide share what the narrow leave."""
    widths = list(natural)
    for done, column in enumerate(sorted(range(len(widths)), key=natural.__getitem__)):
        widths[column] = min(natural[column], room // (len(widths) - done))
        if widths[column] < min(natural[column], MIN_COLUMN):
            return None
        room -= widths[column]
    return widths


def _row(row: list[Line], widths: list[int], table: Table, palette: Palette) -> list[Line]:
    wrapped = [wrap(cell, width) for cell, width in zip(row, widths, strict=True)]
    lines = []
    for pieces in zip_longest(*wrapped):
        line: Line = []
        for piece, width, alignment in zip(pieces, widths, table.alignments, strict=True):
            line += [*_aligned(piece or [], width, alignment), Segment(_SEPARATOR, palette.faint)]
        lines.append(line[:-1])
    return lines


def _aligned(cell: Line, width: int, alignment: str) -> Line:
    room = width - cells(cell)
    left = {"text-align:right": room, "text-align:center": room // 2}.get(alignment, 0)
    return [each for each in (Segment(" " * left), *cell, Segment(" " * (room - left))) if each]


def _records(table: Table, width: int, palette: Palette) -> list[Line]:
    lines: list[Line] = []
    for row in table.rows or [[[] for _ in table.header]]:
        lines.append([Trim("─" * width, palette.faint)])
        for name, cell in zip(table.header, row, strict=True):
            lines += wrap([*under([*name, Segment(": ")], palette.muted), *cell], width)
    return lines
