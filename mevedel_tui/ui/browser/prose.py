"""Rendered Markdown, laid out only as far as it has been scrolled. Blocking.

Each row knows the source line of its block, so switching to the source keeps the place.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator

from rich.segment import Segment

from ...values.text import counted
from ..text.lines import Line, hang
from ..text.markdown import block_lines
from ..text.markdown_blocks import Block, Splitter
from ..text.palette import Palette
from .boxes import Sheet
from .contents import Text
from .views import View

_FRONT_MATTER_LINES = 100


class Prose:
    def __init__(self, text: Text, palette: Palette) -> None:
        self._text = text
        self._palette = palette
        self._width = 0
        self._blocks: Iterator[tuple[int, Block]] = iter(())
        self._rows: list[Line] = []
        self._lines: list[int] = []

    def sheet(self, view: View) -> Sheet:
        top = view.top
        if view.width != self._width:
            self._width, self._blocks = view.width, _numbered_blocks(self._text.lines)
            self._rows, self._lines, top = [], [], None
        top = self._row_of(view.cursor) if top is None else top
        while len(self._rows) <= top + view.height and self._grow():
            pass
        top = max(0, min(top, len(self._rows) - view.height))
        lines, total = tuple(self._lines[top : top + view.height]), self._text.last
        ended = top + view.height >= len(self._rows)
        extent = lines[0] / total if top else 0, 1 if ended else lines[-1] / (total + 1)
        rows = hang(self._rows[top : top + view.height], [Segment("  ")])
        return Sheet(view.target, rows, f"rendered · {counted(total, 'line')}", top, extent, lines)

    def _row_of(self, line: int) -> int:
        """The first row of the block that holds a line."""
        while not (self._lines and self._lines[-1] > line) and self._grow():
            pass
        before = bisect_right(self._lines, line)
        return bisect_left(self._lines, self._lines[before - 1]) if before else 0

    def _grow(self) -> bool:
        if not (numbered := next(self._blocks, None)):
            return False
        line, block = numbered
        gap: list[Line] = [[]] if block.gap else []
        rows = gap + block_lines(block, self._width - 4, self._palette, flow=True)
        self._rows += rows
        self._lines += [line] * len(rows)
        return True


def _numbered_blocks(lines: tuple[str, ...]) -> Iterator[tuple[int, Block]]:
    """Each block with the line that it starts on."""
    splitter, starts = Splitter(), list[int]()
    for number, line in enumerate(_with_front_matter_fenced(lines), 1):
        splitter.feed(f"{line}\n")
        ends_a_fence = line.strip() in ("```", "~~~") and len(splitter.blocks) == len(starts) > 0
        if line.strip() and not ends_a_fence:
            starts += [number] * (len(splitter.blocks) + 1 - len(starts))
    splitter.finish()
    starts += [len(lines)] * len(splitter.blocks)
    return zip(starts, splitter.blocks, strict=False)


def _with_front_matter_fenced(lines: tuple[str, ...]) -> tuple[str, ...]:
    if lines[0] != "---" or "---" not in lines[1:_FRONT_MATTER_LINES]:
        return lines
    end = lines.index("---", 1)
    return ("```yaml", *lines[1:end], "```", *lines[end + 1 :])
