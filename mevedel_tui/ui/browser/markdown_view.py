"""Rendered Markdown. Each block knows its source line, so the source opens at the same place."""

from bisect import bisect_right
from collections.abc import Iterator

from rich.segment import Segment

from ...values.text import counted
from ..text import highlighting, markdown
from ..text.lines import Line, hang
from ..text.markdown_blocks import Block, BlockSplitter
from ..text.palette import Palette
from ..text.scroll import Scroll
from .pane import PaneContent
from .preview_state import PreviewState, Text

_FRONT_MATTER_LINES = 100


class MarkdownView(Scroll):
    """A scroll whose pieces are the blocks."""

    def __init__(self, text: Text, reader: PreviewState, palette: Palette) -> None:
        super().__init__()
        self._text = text
        self._reader = reader
        self._palette = palette
        self._blocks: list[tuple[int, Block]] | None = None  # each with its first line
        self._placed = False

    @property
    def line(self) -> int:
        """The source line of the top row."""
        return self._blocks[self.top[0]][0] if self._blocks else self._reader.cursor

    def fit(self, width: int, height: int) -> bool:
        self.resize(width, height)
        if self._blocks and not self._placed:
            at = bisect_right(self._blocks, self._reader.cursor, key=lambda each: each[0])
            self.top, self.end, self._placed = (max(at - 1, 0), 0), (len(self._blocks), 0), True
        return self._blocks is None

    def prepare(self) -> None:
        blocks = list(_numbered_blocks(self._text.lines))
        markdown.load()
        for language in {block.head for _, block in blocks if block.kind == "code"}:
            highlighting.load(language)
        self._blocks = blocks

    def content(self) -> PaneContent:
        rows = hang(self.window(self.width, self.height), [Segment("  ")])
        blocks, total = self._blocks or [], self._text.last
        start = self.line / total if self.top > self.start else 0
        end = blocks[self.shown[-1][0]][0] / (total + 1) if self.below else 1
        return PaneContent(
            self._reader.target, rows, f"rendered · {counted(total, 'line')}", (start, end)
        )

    def lay_out(self, piece: int, width: int) -> list[Line]:
        assert self._blocks
        _, block = self._blocks[piece]
        gap: list[Line] = [[]] if block.gap else []
        return gap + markdown.block_lines(block, width - 4, self._palette, flow=True)


def _numbered_blocks(lines: tuple[str, ...]) -> Iterator[tuple[int, Block]]:
    """Each block with the line that it starts on."""
    splitter, starts = BlockSplitter(), list[int]()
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
