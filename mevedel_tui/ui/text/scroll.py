"""A long text in pieces, of which only those in view are laid out.

A place is a piece and a row of it, so nothing depends on the height of what lies above.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache, partial
from itertools import islice

from rich.segment import Segment

from ...values.approvals import FileDiff
from ...values.text import one_line
from ..transcript.parts import pieces
from .chrome import more_label
from .diffs import hunk_lines, split_hunk
from .highlighting import highlight
from .lines import Line, clip, fill, fold, wrap
from .markdown_blocks import PIECE_LINES
from .palette import Palette

Piece = Callable[[int], list[Line]]  # from a width to at least one line
Place = tuple[int, int]

WHEEL_LINES = 3
_KEPT_PIECES = 128


class Scroll:
    def __init__(self, content: Iterable[Piece] = ()) -> None:
        self.top: Place = (0, 0)
        self.shown: list[Place] = []  # in the last window
        self.below: Place | None = None  # the first row after it
        self.width = self.height = 1
        self._pieces = list(content)
        self._laid_out = lru_cache(_KEPT_PIECES)(lambda piece, width: self._pieces[piece](width))

    def __bool__(self) -> bool:
        return bool(self._pieces)

    @property
    def more(self) -> str:
        """Where there is more than the last window showed."""
        return more_label(self.top > (0, 0), self.below is not None)

    @property
    def page_rows(self) -> int:
        return max(1, self.height - 1)

    def resize(self, width: int, height: int) -> None:
        if (width := max(width, 1)) != self.width:
            self.top = (self.top[0], 0)
        self.width, self.height = width, max(height, 1)

    def window(self, width: int, height: int) -> list[Line]:
        """No room is left empty at the end while there are lines above."""
        self.resize(width, height)
        rows = list(islice(self._onward(), self.height + 1))
        if len(rows) < self.height and self.top > (0, 0):
            self.move(len(rows) - self.height)
            rows = list(islice(self._onward(), self.height))
        self.below = rows.pop()[0] if len(rows) > self.height else None
        self.shown = [place for place, _ in rows]
        return [line for _, line in rows]

    def move(self, rows: int) -> None:
        if rows < 0:
            self.top = self.above(self.top, -rows)
        elif passed := list(islice(self._onward(), rows + 1)):
            self.top = passed[-1][0]

    def above(self, place: Place, rows: int) -> Place:
        piece, row = place[0], place[1] - rows
        while row < 0 and piece:
            piece -= 1
            row += len(self._laid_out(piece, self.width))
        return piece, max(row, 0)

    def to_end(self) -> None:
        self.top = (len(self._pieces), 0)

    def forget(self) -> None:
        """The pieces would give other lines now."""
        self._laid_out.cache_clear()

    def _onward(self) -> Iterator[tuple[Place, Line]]:
        for piece in range(self.top[0], len(self._pieces)):
            for row, line in enumerate(self._laid_out(piece, self.width)):
                if (piece, row) >= self.top:
                    yield (piece, row), line


def blank(width: int) -> list[Line]:
    return [[]]


def prose(*segments: Segment) -> Piece:
    """The text must be printable already."""
    return partial(wrap, segments)


def text_pieces(text: str, language: str, palette: Palette) -> list[Piece]:
    """Code is folded at the edge, and other text between words. `language` must be loaded."""
    return [partial(text_lines, each, language, palette) for _, each in pieces(text) if each]


def text_lines(text: str, language: str, palette: Palette, width: int) -> list[Line]:
    source = highlight(text.removesuffix("\n"), language, palette)
    return [row for line in source for row in (fold if language else wrap)(line, width)]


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
