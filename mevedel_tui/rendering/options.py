"""The rows of a list to choose from: a label with its matched letters, and a note."""

from collections.abc import Sequence

from rich.cells import cell_len
from rich.segment import Segment

from ..completion.matching import matched_letters
from ..controller.front import Option
from ..values.text import one_line
from .chrome import GAP, padded
from .lines import Line, clip, restyle, under
from .palette import Palette

_GLIMPSE = 400  # characters of a label or a note
_MARKER = "❯ "


def option_rows(
    options: Sequence[Option], selected: int, query: str, width: int, palette: Palette
) -> list[Line]:
    """Labels give way to short notes, and long notes to labels."""
    texts = [(one_line(o.label[:_GLIMPSE]), one_line(o.note[:_GLIMPSE])) for o in options]
    labels, notes = (max((cell_len(each[side]) for each in texts), default=0) for side in (0, 1))
    room = width - len(_MARKER)
    column = min(labels, max(room // 2, room - notes - GAP))
    rows = []
    for index, (label, note) in enumerate(texts):
        marker = Segment(_MARKER if index == selected else " " * len(_MARKER), palette.heading)
        name = padded(clip(_matched(label, query, palette), column), column + GAP)
        row = padded(
            [marker, *name, Segment(note, palette.muted)] if note else [marker, *name[:-1]], width
        )
        rows.append(under(row, palette.selection) if index == selected else row)
    return rows


def _matched(label: str, query: str, palette: Palette) -> Line:
    line = [Segment(label)]
    for at in matched_letters(query, label) if query else ():
        line = restyle(line, at, at + 1, palette.heading)
    return line
