"""Splits Markdown, as it streams, into small blocks that can each be drawn alone.

Each character is looked at once, and the blocks do not depend on how the text was divided into
deltas. A long fence, table, list or line becomes several, so the work for a frame is bounded.
"""

import re
from copy import copy
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from .highlighting import is_balanced, open_string
from .tables import measure, split_cells

MAX_BLOCK_SIZE = 3_000  # characters, also of one line
MAX_BLOCK_LINES = 120
PIECE_LINES = 30  # of a table, and of a fence if that is not inside a string or comment

BlockKind = Literal["prose", "run", "code", "table"]  # a run is more of an over-long line of prose

_MARKER = r"(?:[-+*]|\d{1,9}[.)])(?: +|$)"
_ITEM = re.compile(_MARKER)
_FENCE = re.compile(rf"({_MARKER})?(`{{3,}}(?=[^`]*$)|~{{3,}})\s*([\w+#./-]{{0,80}})")
_DELIMITER = re.compile(r"\|? *:?-+:? *(?:\| *:?-+:? *)*\|?$")
DEFINITION = re.compile(
    r"^ {0,3}\[([^\[\]^\n]{1,200})\]: +<?([^\s<>]+)>?(?: +[\"'(].*)?$", re.MULTILINE
)
_BRACKETED = re.compile(r"\[([^\[\]\n]{1,200})\]")
_UNDECIDED = " \t-=`~|:*#"  # a line of only these so far may still become anything


class Block(Struct, frozen=True):
    kind: BlockKind
    text: str = ""  # its source, less the indent and a fence's markers
    head: str = ""  # a fence's language; a table's first two lines
    indent: int = 0  # inside a list item
    gap: bool = True  # whether a blank line comes before it
    continues: bool = False  # a further piece of the block before it
    inside: str = ""  # the quotes of a long string that a piece of a fence begins in
    last: bool = True  # no further piece of its fence follows
    widths: tuple[int, ...] = ()  # of the columns of a table in pieces, so that they line up
    links: tuple[tuple[str, str], ...] = ()  # the labels that it uses, with their targets


def split_blocks(text: str) -> list[Block]:
    splitter = BlockSplitter()
    splitter.feed(text)
    splitter.finish()
    return splitter.blocks


class BlockSplitter:
    """Cuts streamed Markdown into blocks.

    `blocks` holds the finished ones. It only grows, but for `widths` and `links`.
    """

    def __init__(self) -> None:
        self.blocks: list[Block] = []
        self._open = Block("prose")
        self._lines: list[str] = []  # of the open block
        self._size = 0
        self._partial = ""
        self._mid_line = False  # the start of `_partial` has been taken already
        self._after_blank = True
        self._in_list = False
        self._fence = ""
        self._fence_indent = 0
        self._table_start = 0  # in `blocks`
        self._widths: tuple[int, ...] = ()

    def feed(self, text: str) -> None:
        *lines, partial = (self._partial + text).split("\n")
        for line in lines:
            self._take(self._shorten(line).removesuffix("\r") + "\n")
            self._mid_line = False
        self._partial = self._shorten(partial)

    def finish(self) -> None:
        self._end()
        self._resolve_links()

    def so_far(self) -> list[Block]:
        """All blocks, as if the text ended here."""
        ending = copy(self)
        ending.blocks, ending._lines = self.blocks.copy(), self._lines.copy()
        if not self._partial.strip(_UNDECIDED):
            ending._partial = ""
        ending._end()
        return ending.blocks

    def _end(self) -> None:
        if self._partial:
            self.feed("\n")
        self._close()

    def _resolve_links(self) -> None:
        """Give the blocks their link definitions.

        Only at the end, since a reference's definition may come anywhere after it.
        """
        prose = (
            block.text for block in self.blocks if block.kind == "prose" and "]:" in block.text
        )
        defined = [found for text in prose for found in DEFINITION.findall(text)]
        targets = {_label(label): target for label, target in reversed(defined)}
        for at, block in enumerate(self.blocks if targets else ()):
            labels = dict.fromkeys(map(_label, _BRACKETED.findall(block.text)))
            if links := tuple((each, targets[each]) for each in labels if each in targets):
                self.blocks[at] = replace(block, links=links)

    def _shorten(self, line: str) -> str:
        """Take pieces from an over-long line, at the end of a sentence if possible."""
        start = 0
        while len(line) - start > MAX_BLOCK_SIZE:
            end = start + MAX_BLOCK_SIZE
            places = (line.rfind(mark, end - 500, end - 1) for mark in (". ", "。", " "))
            end = next((at + 1 + (line[at] == ".") for at in places if at >= 0), end)
            self._take(line[start:end])
            start, self._mid_line = end, True
        return line[start:]

    def _take(self, line: str) -> None:
        if self._fence:
            self._take_code(line)
        elif self._mid_line:
            self._next_piece()
            self.blocks.append(Block("run", line, "", self._open.indent, False, continues=True))
        elif text := line.strip():
            self._take_text(line, text, _indent_of(line))
            self._after_blank = False
        else:
            self._after_blank = True

    def _take_text(self, line: str, text: str, indent: int) -> None:
        item = _ITEM.match(text) is not None
        lazy = self._in_list and not self._after_blank and text[0] not in "#`~|"
        listed = self._in_list and (item or indent > 1)
        self._in_list = listed or lazy or (item and indent < 4)
        if (indent < 4 or self._in_list) and (fence := _FENCE.match(text)):
            self._start_fence(fence, indent)
        elif self._is_table_row(text):
            self._take_row(text)
        elif self._is_delimiter(text):
            self._start_table(text)
        else:
            self._take_prose(line, indent, listed)

    def _take_prose(self, line: str, indent: int, listed: bool) -> None:
        blank, prose = self._after_blank, self._open.kind == "prose"
        belongs = prose and (listed or indent > 3 or not blank)
        if not (belongs and self._lines and indent >= self._open.indent and self._fits(line)):
            goes_on = prose and not blank
            margin = indent if self._in_list else 0
            self._start(Block("prose", indent=margin, gap=not goes_on, continues=goes_on))
        elif blank:
            self._add("\n")
        self._add(_dedented(line, self._open.indent))

    def _start_fence(self, fence: re.Match[str], indent: int) -> None:
        marker, self._fence, language = fence.groups("")
        if marker:
            self._take_prose(f"{' ' * indent}{marker}\n", indent, listed=True)
        self._fence_indent = indent + len(marker)
        margin = self._fence_indent if self._in_list else 0
        self._start(Block("code", head=language, indent=margin, gap=not marker))

    def _take_code(self, line: str) -> None:
        text = line.strip()
        closes = text.startswith(self._fence) and not text.strip(self._fence[0])
        if closes and not self._mid_line and _indent_of(line) < self._fence_indent + 4:
            self._fence = ""
            self._close()
            return
        can_cut = len(self._lines) >= PIECE_LINES and is_balanced(self._code())
        if self._mid_line or can_cut or not self._fits(line):
            self._next_piece()
        self._add(line if self._mid_line else _dedented(line, self._fence_indent))

    def _is_delimiter(self, text: str) -> bool:
        if self._after_blank or "|" not in text or not self._lines or not _DELIMITER.match(text):
            return False
        header = self._lines[-1].strip()
        nested = header.startswith(">") or _ITEM.match(header)
        return "|" in header and not nested and len(split_cells(header)) == len(split_cells(text))

    def _is_table_row(self, text: str) -> bool:
        return self._open.kind == "table" and not self._after_blank and "|" in text

    def _start_table(self, delimiter: str) -> None:
        header = self._lines.pop()
        head = f"{header.strip()}\n{delimiter}\n"
        margin = self._open.indent + _indent_of(header) if self._in_list else 0
        self._start(Block("table", head=head, indent=margin))
        self._add(head)
        self._table_start, self._widths = len(self.blocks), measure(header)

    def _take_row(self, text: str) -> None:
        if len(self._lines) > PIECE_LINES or not self._fits(text):
            self._next_piece()
        self._add(text + "\n")
        self._widths = measure(text, self._widths)

    def _fits(self, line: str) -> bool:
        return len(self._lines) < MAX_BLOCK_LINES and self._size + len(line) <= MAX_BLOCK_SIZE

    def _add(self, line: str) -> None:
        self._lines.append(line)
        self._size += len(line)

    def _start(self, block: Block) -> None:
        self._close()
        self._open = block

    def _next_piece(self) -> None:
        if self._lines:
            inside = open_string(self._code()) if self._fence else ""
            self._close(last=False)
            self._open = replace(self._open, gap=False, continues=True, inside=inside)

    def _code(self) -> str:
        return "".join([self._open.inside, " ", *self._lines])

    def _close(self, last: bool = True) -> None:
        if self._lines:
            self.blocks.append(replace(self._open, text="".join(self._lines), last=last))
            if self._open.kind == "table" and (self._open.continues or not last):
                self._line_up()
        self._lines, self._size = [], 0

    def _line_up(self) -> None:
        changed = self.blocks[self._table_start].widths != self._widths
        for at in range(self._table_start if changed else len(self.blocks) - 1, len(self.blocks)):
            self.blocks[at] = replace(self.blocks[at], widths=self._widths)


def _label(text: str) -> str:
    """A link's label, as markdown-it looks it up."""
    return " ".join(text.split()).lower().upper()


def _indent_of(line: str) -> int:
    return len(line[: len(line) - len(line.lstrip(" \t"))].expandtabs(4))


def _dedented(line: str, indent: int) -> str:
    return line[:indent].lstrip(" ") + line[indent:]
