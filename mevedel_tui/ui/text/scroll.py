"""Scrolling through a long text of which only the pieces in view are laid out.

A position names a piece and a row of it, so nothing depends on the height of what lies above.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache, partial
from itertools import islice
from typing import Generic, TypeVar

from rich.segment import Segment

from ...values.approvals import FileDiff
from ...values.text import one_line
from .chrome import more_label
from .diffs import hunk_lines, split_hunk
from .highlighting import highlight
from .lines import Line, clip, fill, fold, wrap
from .markdown_blocks import MAX_BLOCK_SIZE
from .palette import Palette

Piece = Callable[[int], list[Line]]  # from a width to at least one line
Position = tuple[int, int]  # a piece, and a row of it
P = TypeVar("P", bound=tuple[int, ...])

WHEEL_LINES = 3
_KEPT_PIECES = 128


class Scroller(Generic[P]):
    """A window on lines that a subclass can walk in both directions from any position."""

    follows = False  # once the end is in view, it stays in view as more is added

    def __init__(self, start: P, end: P) -> None:
        self.start, self.end = start, end  # at or before the first line, and after the last
        self.top = end if self.follows else start
        self.below: P | None = None  # the first line after those last in view
        self.height = 1

    def forward(self, start: P) -> Iterator[tuple[P, Line]]:
        """The lines at and after a position."""
        raise NotImplementedError

    def backward(self, end: P) -> Iterator[tuple[P, Line]]:
        """The lines before a position, the nearest first."""
        raise NotImplementedError

    def visible(self) -> list[tuple[P, Line]]:
        """The lines in view. No room is left empty at the end while there are lines above."""
        lines = list(islice(self.forward(self.top), self.height + 1))
        self.below = lines.pop()[0] if len(lines) > self.height else None
        if self.below is None:
            lines = list(islice(self.backward(self.end), self.height))[::-1]
            self.top = self.end if self.follows else lines[0][0] if lines else self.start
        return lines

    def first(self) -> P:
        lines = self.visible()
        return lines[0][0] if lines else self.start

    def move(self, lines: int) -> None:
        self.top = self.moved(self.first(), lines)
        self.visible()  # if that was the end, follow it before more arrives

    def moved(self, position: P, lines: int) -> P:
        """The position so many lines below another, or above it, as far as there are lines."""
        if lines > 0:
            passed = list(islice(self.forward(position), lines + 1))
        else:
            passed = list(islice(self.backward(position), -lines))
        return passed[-1][0] if passed else position

    def reveal(self, start: P, end: P) -> None:
        """Scroll as little as shows from `start` to before `end`, or else from `start` on."""
        self.top = min(start, max(self.first(), self.moved(end, -self.height)))


class Scroll(Scroller[Position]):
    """A fixed list of pieces."""

    def __init__(self, content: Iterable[Piece] = ()) -> None:
        self._pieces = list(content)
        super().__init__((0, 0), (len(self._pieces), 0))
        self.shown: list[Position] = []  # in the last window
        self.width = 1
        self._laid_out = lru_cache(_KEPT_PIECES)(self.lay_out)

    def __bool__(self) -> bool:
        return self.start < self.end

    @property
    def more(self) -> str:
        """Where there is more than the last window showed."""
        return more_label(self.top > self.start, self.below is not None)

    @property
    def page_rows(self) -> int:
        return max(1, self.height - 1)

    def lay_out(self, piece: int, width: int) -> list[Line]:
        return self._pieces[piece](width)

    def resize(self, width: int, height: int) -> None:
        if (width := max(width, 1)) != self.width:
            self.top = (self.top[0], 0)
        self.width, self.height = width, max(height, 1)

    def window(self, width: int, height: int) -> list[Line]:
        self.resize(width, height)
        lines = self.visible()
        self.shown = [position for position, _ in lines]
        return [line for _, line in lines]

    def to_end(self) -> None:
        self.top = self.end

    def forget(self) -> None:
        """Drop the lines that were drawn. The pieces would give other lines now."""
        self._laid_out.cache_clear()

    def forward(self, start: Position) -> Iterator[tuple[Position, Line]]:
        for piece in range(start[0], self.end[0]):
            yield from (each for each in self._numbered(piece) if each[0] >= start)

    def backward(self, end: Position) -> Iterator[tuple[Position, Line]]:
        for piece in reversed(range(self.start[0], end[0] + bool(end[1]))):
            yield from (each for each in reversed(self._numbered(piece)) if each[0] < end)

    def _numbered(self, piece: int) -> list[tuple[Position, Line]]:
        return [((piece, row), line) for row, line in enumerate(self._laid_out(piece, self.width))]


def blank(width: int) -> list[Line]:
    return [[]]


def prose(*segments: Segment) -> Piece:
    """A piece of wrapped text. The text must be printable already."""
    return partial(wrap, segments)


def cut_text(text: str) -> Iterator[tuple[int, str]]:
    """Plain text in sizes that are quick to draw, cut after a line if possible, with offsets."""
    start = 0
    while len(text) - start > MAX_BLOCK_SIZE:
        end = start + MAX_BLOCK_SIZE
        end = text.rfind("\n", start, end) + 1 or text.rfind(" ", end - 100, end) + 1 or end
        yield start, text[start:end]
        start = end
    yield start, text[start:]


def text_pieces(text: str, language: str, palette: Palette) -> list[Piece]:
    """A text as pieces to scroll.

    Code is folded at the edge, and other text between words. `language` must be loaded.
    """
    return [partial(text_lines, each, language, palette) for _, each in cut_text(text) if each]


def text_lines(text: str, language: str, palette: Palette, width: int) -> list[Line]:
    source = highlight(text.removesuffix("\n"), language, palette)
    return [row for line in source for row in (fold if language else wrap)(line, width)]


def diff_pieces(diff: FileDiff, palette: Palette) -> Iterator[Piece]:
    """A diff as pieces to scroll. The language of `diff.path` must be loaded."""
    name = f"{diff.path} → {diff.destination}" if diff.destination else diff.path
    title = [
        Segment(f" {one_line(name)}", palette.strong),
        Segment(f"  {diff.action}", palette.muted),
    ]
    yield lambda width: [fill(clip(title, width), width, palette.panel)]
    for index, hunk in enumerate(diff.hunks):
        if index:
            yield prose(Segment("   ⋮", palette.faint))
        for piece in split_hunk(hunk):
            yield partial(hunk_lines, piece, diff.path, palette=palette)
