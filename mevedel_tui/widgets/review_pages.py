"""A review as rows of text, laid out only where someone looks.

The patch is a sequence of small pieces, and a position names a piece and a row of it, so nothing
depends on the height of what lies above. The work for one screenful is bounded.
"""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from rich.segment import Segment

from ..controller.review import Review
from ..rendering.code import is_loaded
from ..rendering.diffs import hunk_lines, split_hunk
from ..rendering.lines import Line, cells, clip, fill, hang, over, wrap
from ..rendering.palette import Palette
from ..tools.patch.diffs import tally
from ..values.approvals import FileDiff, Hunk
from ..values.text import one_line

PIECE_LINES = 24
PIECE_CHARACTERS = 4000  # a longer line goes on in further pieces, under the same number
_MARGIN = 2
_ACTIONS = {"add": "new file", "delete": "deleted", "move": "moved", "update": ""}


class Position(NamedTuple):
    hunk: int  # its number in the whole patch
    piece: int = 0  # 0 is the hunk's heading
    row: int = 0


class Pages:
    def __init__(self, review: Review, palette: Palette, width: int) -> None:
        self._review = review
        self._palette = palette
        self.width = width
        self._pieces = lru_cache(256)(self._split)
        self._code = lru_cache(128)(self._highlighted)

    def rows(self, start: Position) -> Iterator[tuple[Position, Line]]:
        """From `start` to the end of the patch."""
        for hunk in range(start.hunk, len(self._review)):
            for piece in range(start.piece if hunk == start.hunk else 0, self._count(hunk)):
                for row, line in enumerate(self._piece(hunk, piece)):
                    if (position := Position(hunk, piece, row)) >= start:
                        yield position, line

    def above(self, start: Position, rows: int) -> Position:
        hunk, piece, row = start._replace(row=start.row - rows)
        while row < 0 and (hunk or piece):
            hunk, piece = (hunk, piece - 1) if piece else (hunk - 1, self._count(hunk - 1) - 1)
            row += len(self._piece(hunk, piece))
        return Position(hunk, piece, max(0, row))

    def last_row(self, hunk: int) -> Position:
        return self.above(Position(hunk + 1), 1)

    def _count(self, hunk: int) -> int:
        return 1 + len(self._pieces(hunk))

    def _split(self, number: int) -> list[Hunk]:
        pieces = split_hunk(self._review.hunk(number), PIECE_LINES)
        return [short for piece in pieces for short in _shortened(piece)]

    def _piece(self, number: int, piece: int) -> list[Line]:
        if not piece:
            return [*self._file_heading(number), *self._marked(number, self._heading(number))]
        name = language(self._review.diff(number))
        rows = self._code(self._pieces(number)[piece - 1], name if is_loaded(name) else "")
        if number in self._review.rejected:
            rows = [_faded(row, self._palette) for row in rows]
        return self._marked(number, rows)

    def _highlighted(self, piece: Hunk, language: str) -> list[Line]:
        return hunk_lines(piece, language, self.width - _MARGIN, self._palette)

    def _marked(self, number: int, rows: list[Line]) -> list[Line]:
        mark = [Segment("▌ " if number == self._review.cursor else "  ", self._palette.accent)]
        return hang(rows, mark, mark)

    def _file_heading(self, number: int) -> list[Line]:
        """Before a file's first hunk. Any other hunk is set off by a blank row."""
        gap: list[Line] = [[]] if number else []
        if self._review.place(number)[1]:
            return gap
        palette, diff = self._palette, self._review.diff(number)
        name = f"{diff.path} → {diff.destination}" if diff.destination else diff.path
        title = [
            Segment(one_line(name), palette.strong),
            Segment(f"  {_ACTIONS[diff.action]}".rstrip(), palette.warning),
            Segment("  "),
            *counts(diff.hunks, palette),
        ]
        rows = hang(wrap(title, self.width - _MARGIN), [Segment(" " * _MARGIN)])
        return gap + [fill(row, self.width, palette.panel) for row in rows]

    def _heading(self, number: int) -> list[Line]:
        palette, review = self._palette, self._review
        why = review.rejected.get(number)
        verdict = ("✓ accepted", palette.success) if why is None else ("✗ rejected", palette.error)
        total = len(review.diff(number).hunks)
        place = f"  {review.place(number)[1] + 1} of {total} in this file" if total > 1 else ""
        remark = "" if review.hunk(number).lines else "  no lines to show"
        line = [Segment(*verdict), Segment(place + remark, palette.muted)]
        said = [Segment(f"  “{one_line(why)}”", palette.warning)] if why else []
        return wrap([*line, *said], self.width - _MARGIN)


def language(diff: FileDiff) -> str:
    return diff.destination or diff.path


def counts(hunks: tuple[Hunk, ...], palette: Palette) -> Line:
    added, removed = tally(hunks)
    plus = [Segment(f"+{added:,} ", palette.success)] if added else []
    return [*plus, Segment(f"−{removed:,} ", palette.error)] if removed else plus


def file_row(review: Review, file: int, width: int, palette: Palette) -> Line:
    """A row of the list of files. A long path loses its start, which says least."""
    diff, rejected = review.diffs[file], [n in review.rejected for n in review.numbers(file)]
    mark = Segment("✓ ", palette.success)
    if any(rejected):
        mark = Segment("✗ ", palette.error) if all(rejected) else Segment("± ", palette.warning)
    tail = counts(diff.hunks, palette)
    room = width - cells(tail) - 4
    name = one_line(language(diff))
    name = name if len(name) <= room else f"…{name[len(name) - room + 1 :]}"
    head = fill([Segment(" "), mark, *clip([Segment(name)], room)], room + 4, palette.text)
    return over([*head, *tail], palette.selection) if file == review.file else [*head, *tail]


def _shortened(piece: Hunk) -> Iterator[Hunk]:
    if sum(map(len, piece.lines)) <= PIECE_CHARACTERS:
        yield piece
        return
    for single in split_hunk(piece, 1):
        [line] = single.lines
        for start in range(1, max(2, len(line)), PIECE_CHARACTERS):
            part = line[0] + line[start : start + PIECE_CHARACTERS]
            yield Hunk(single.old_start, single.new_start, (part,))


def _faded(row: Line, palette: Palette) -> Line:
    return [Segment(segment.text, palette.muted) for segment in row]
