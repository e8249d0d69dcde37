"""The completion menu, as lines."""

from itertools import groupby

from rich.cells import cell_len
from rich.segment import Segment

from ..completion.source import Candidate
from ..controller.editing.menu import Menu
from ..rendering.chrome import GAP
from ..rendering.lines import Line, cells, clip, over, part
from ..rendering.palette import Palette
from ..values.text import one_line, printable
from .fields import page_of

_SELECTED = "› "
_BLANKS = str.maketrans("\n\t", "␊␉")


def menu_lines(menu: Menu, width: int, height: int, palette: Palette, paths: bool) -> list[Line]:
    candidates, room = menu.completion.candidates, width - len(_SELECTED)
    page = page_of(menu.selected, len(candidates), height)
    labels = {at: _label(candidates[at], room, palette, paths) for at in page}
    column = min(max(map(cells, labels.values()), default=0), room * 2 // 3)
    lines = [
        _row(label, candidates[at].note, column, at == menu.selected, palette)
        for at, label in labels.items()
    ]
    place = f"{menu.selected + 1} of {len(candidates)}" if len(candidates) > len(page) else ""
    if note := " · ".join(filter(None, (place, one_line(menu.completion.note)))):
        lines.append([Segment(f"  {note}", palette.muted)])
    return [clip(line, width) for line in lines]


def _row(label: Line, note: str, column: int, selected: bool, palette: Palette) -> Line:
    mark = Segment(_SELECTED if selected else " " * len(_SELECTED), palette.heading)
    gap = " " * (max(column - cells(label), 0) + GAP)
    label = over(label, palette.strong) if selected else label
    return [mark, *label, Segment(f"{gap}{one_line(note)}".rstrip(), palette.muted)]


def _label(candidate: Candidate, room: int, palette: Palette, path: bool) -> Line:
    """A long path loses its start, which says least."""
    text = printable(candidate.label).translate(_BLANKS)
    runs = groupby(enumerate(text), key=lambda letter: letter[0] in candidate.matched)
    line = [
        Segment("".join(c for _, c in run), palette.accent if hit else None) for hit, run in runs
    ]
    excess = cell_len(text) - room
    return clip([Segment("…"), *part(line, excess + 1)] if path and excess > 0 else line, room)
