"""The marks beside a file's lines: their signs, their legend, and the way from one to the next."""

from collections.abc import Sequence

from rich.cells import cell_len
from rich.segment import Segment

from ...target.line_marks import LineMark, LineMarkKind
from ...values.text import one_line
from ..text.palette import Palette

# In the legend's order. Of two that would stand in one cell, the first shows.
_SIGNS: dict[LineMarkKind, str] = {
    "seen": "┃",
    "directive": "╏",
    "reference": "▎",
    "added": "+",
    "changed": "~",
    "deleted": "-",
}
GIT_KINDS: tuple[LineMarkKind, ...] = ("added", "changed", "deleted")


def marks_on(line: int, marks: Sequence[LineMark]) -> list[LineMark]:
    return [mark for mark in marks if mark.first <= line <= mark.last]


def sign(marks: Sequence[LineMark], palette: Palette, *kinds: LineMarkKind) -> Segment:
    """One cell of the gutter, for whichever of these kinds a line has."""
    kind = next((kind for kind in kinds if any(mark.kind == kind for mark in marks)), None)
    if kind is None:
        return Segment(" ")
    inks = {"reference": palette.mention, "directive": palette.accent, "deleted": palette.error}
    return Segment(_SIGNS[kind], (inks | {"changed": palette.warning}).get(kind, palette.success))


def legend(marks: Sequence[LineMark], line: int | None, room: int) -> str:
    """The names of the marks on a line, or else what each sign in the file means.

    If that takes more cells than `room`, each kind gets one word.
    """
    here = marks_on(line or 0, marks)
    words = {mark.kind: mark.label if mark.kind == "seen" else mark.kind for mark in here or marks}
    kinds = [kind for kind in _SIGNS if kind in words]
    names = [(mark.kind, mark.label) for mark in here] or [(kind, words[kind]) for kind in kinds]
    full = " · ".join(f"{_SIGNS[kind]} {one_line(name)}" for kind, name in names)
    if cell_len(full) <= room:
        return full
    brief = [f"{_SIGNS[kind]} {kind}" for kind in kinds if kind not in GIT_KINDS]
    git = "".join(_SIGNS[kind] for kind in kinds if kind in GIT_KINDS)
    return " · ".join([*brief, f"{git} git"] if git else brief)


def next_mark(marks: Sequence[LineMark], line: int, direction: int) -> int | None:
    """Where the nearest mark in that direction begins. Past the last it is the first again."""
    starts = sorted({mark.first for mark in marks}, reverse=direction < 0)
    further = (start for start in starts if (start - line) * direction > 0)
    return next(further, starts[0] if starts else None)
