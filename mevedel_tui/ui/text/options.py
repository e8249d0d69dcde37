"""The rows of a list to choose from: a label with its matched letters, and a note."""

import re
from collections.abc import Collection, Sequence
from itertools import groupby

from rich.cells import cell_len
from rich.segment import Segment

from ...completion.matching import matched_letters
from ...values.questions import Option
from ...values.text import one_line
from ..composer.menu import Menu
from .chrome import GAP, padded
from .lines import Line, cells, clip, clip_start, flattened, under
from .palette import Palette

_GLIMPSE = 400  # characters of a label or a note
_MARKER = "❯ "
_MENU_MARKER = "› "  # the inline prompt, just above it, has the other


def scrolled(shown: range, selected: int, count: int, height: int) -> range:
    """Which of `count` rows to show next: it moves no more than brings the selected one in."""
    size = min(height, count)
    top = max(0, min(max(min(shown.start, selected), selected - size + 1), count - size))
    return range(top, top + size)


def option_rows(
    options: Sequence[Option], selected: int, query: str, width: int, palette: Palette
) -> list[Line]:
    """Draw a list of options. Labels give way to short notes, and long notes to labels."""
    texts = [(one_line(o.label[:_GLIMPSE]), one_line(o.note[:_GLIMPSE])) for o in options]
    labels, notes = (max((cell_len(each[side]) for each in texts), default=0) for side in (0, 1))
    room = width - len(_MARKER)
    column = min(labels, max(room // 2, room - notes - GAP))
    rows = []
    for index, (label, note) in enumerate(texts):
        name = clip(_marked(label, matched_letters(query, label) if query else (), palette), column)
        noted = _marked(note, _words_in(note, query), palette)
        rows.append(_row(name, noted, column, _MARKER if index == selected else "", width, palette))
    return rows


def menu_lines(menu: Menu, shown: range, width: int, palette: Palette, paths: bool) -> list[Line]:
    """The completion menu. Notes give way to labels."""
    candidates, room = menu.completion.candidates, width - len(_MARKER) - 1
    cut = clip_start if paths else clip
    labels = [
        cut(_marked(flattened(each.label), each.matched, palette), room)
        for each in candidates[shown.start : shown.stop]
    ]
    notes = max((cell_len(each.note) for each in candidates[shown.start : shown.stop]), default=0)
    most = max(room // 3, room - notes - GAP)  # a longer label pushes aside only its own note
    column = max((size for size in map(cells, labels) if size <= most), default=0)
    lines = [
        _row(
            label,
            [Segment(one_line(candidates[at].note))],
            column,
            _MENU_MARKER if at == menu.selected else "",
            width,
            palette,
        )
        for at, label in zip(shown, labels, strict=True)
    ]
    place = f"{menu.selected + 1} of {len(candidates)}" if len(candidates) > len(shown) else ""
    note = " · ".join(filter(None, (place, one_line(menu.completion.note))))
    return [*lines, clip([Segment(f"  {note}", palette.muted)], width)] if note else lines


def _row(label: Line, note: Line, column: int, mark: str, width: int, palette: Palette) -> Line:
    """Draw one option. Only the selected row has a mark."""
    marker = Segment(mark.ljust(len(_MARKER)), palette.heading)
    gap = " " * (max(column - cells(label), 0) + GAP)
    note = [Segment(gap), *under(note, palette.muted)] if cells(note) else []
    row = padded([marker, *label, *note], width)
    return under(row, palette.selection) if mark else row


def _words_in(note: str, query: str) -> set[int]:
    words = "|".join(map(re.escape, query.split()))
    return {at for hit in re.finditer(words, note, re.I) for at in range(*hit.span())}


def _marked(label: str, matched: Collection[int], palette: Palette) -> Line:
    runs = groupby(enumerate(label), key=lambda letter: letter[0] in matched)
    return [
        Segment("".join(c for _, c in run), palette.heading if hit else None) for hit, run in runs
    ]
