"""A long text in pieces, of which only those in view are laid out.

A place is a piece and a row of it, so nothing depends on the height of what lies above.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache, partial
from itertools import islice

from rich.segment import Segment

from ..values.approvals import FileDiff
from ..values.text import one_line
from .blocks import PIECE_LINES
from .code import highlight
from .diffs import hunk_lines, split_hunk
from .lines import Line, clip, fill, fold, wrap
from .palette import Palette
from .parts import pieces

Piece = Callable[[int], list[Line]]  # from a width to at least one line

_KEPT_PIECES = 128


class Scroll:
    def __init__(self, content: Iterable[Piece] = ()) -> None:
        self.top = (0, 0)
        self.more_below = False
        self._pieces = list(content)
        self._width = self._height = 1
        self._laid_out = lru_cache(_KEPT_PIECES)(lambda piece, width: self._pieces[piece](width))

    def __bool__(self) -> bool:
        return bool(self._pieces)

    @property
    def more(self) -> str:
        """Where there is more than the last window showed."""
        arrows = "↑" * (self.top > (0, 0)) + "↓" * self.more_below
        return arrows and f"{arrows} more"

    def window(self, width: int, height: int) -> list[Line]:
        """No room is left empty at the end while there are lines above."""
        self._width, self._height = max(width, 1), max(height, 1)
        lines = [line for _, line in islice(self._onward(), self._height + 1)]
        if len(lines) < self._height and self.top > (0, 0):
            self._back(self._height - len(lines))
            lines = [line for _, line in islice(self._onward(), self._height)]
        self.more_below = len(lines) > self._height
        return lines[: self._height]

    def move(self, rows: int) -> None:
        if rows < 0:
            self._back(-rows)
        elif passed := list(islice(self._onward(), rows + 1)):
            self.top = passed[-1][0]

    def page(self, direction: int) -> None:
        self.move(direction * max(1, self._height - 1))

    def to_end(self) -> None:
        self.top = (len(self._pieces), 0)

    def _lines(self, piece: int) -> list[Line]:
        return self._laid_out(piece, self._width)

    def _onward(self) -> Iterator[tuple[tuple[int, int], Line]]:
        for piece in range(self.top[0], len(self._pieces)):
            for row, line in enumerate(self._lines(piece)):
                if (piece, row) >= self.top:
                    yield (piece, row), line

    def _back(self, rows: int) -> None:
        piece, row = self.top[0], self.top[1] - rows
        while row < 0 and piece:
            piece -= 1
            row += len(self._lines(piece))
        self.top = (piece, max(row, 0))


def blank(width: int) -> list[Line]:
    return [[]]


def prose(*segments: Segment) -> Piece:
    """The text must be printable already."""
    return partial(wrap, segments)


def text_pieces(text: str, language: str, palette: Palette) -> list[Piece]:
    """Code is folded at the edge, and other text between words. `language` must be loaded."""

    def lines(text: str, width: int) -> list[Line]:
        source = highlight(text.removesuffix("\n"), language, palette)
        return [row for line in source for row in (fold if language else wrap)(line, width)]

    return [partial(lines, each) for _, each in pieces(text) if each]


def diff_pieces(diff: FileDiff, palette: Palette) -> Iterator[Piece]:
    """The language of `diff.path` must be loaded."""
    name = f"{diff.path} → {diff.destination}" if diff.destination else diff.path
    title = [
        Segment(f" {one_line(name)}", palette.strong),
        Segment(f"  {diff.action}", palette.muted),
    ]
    yield lambda width: [fill(clip(title, width), width, palette.panel)]
    for index, hunk in enumerate(diff.hunks):
        if index:
            yield prose(Segment("   ⋮", palette.faint))
        for piece in split_hunk(hunk, PIECE_LINES):
            yield partial(hunk_lines, piece, diff.path, palette=palette)
