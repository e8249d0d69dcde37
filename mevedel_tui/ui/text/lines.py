"""Styled lines, and the one place where characters become cells.

No line that is made here is wider than asked, and none ends inside a grapheme.
"""

from collections.abc import Iterable, Iterator, Sequence

from rich.cells import cell_len, split_graphemes
from rich.segment import Segment
from rich.style import Style

from ...values.text import visible

Line = list[Segment]
TAB_SIZE = 4
_BLANKS = str.maketrans("\n\t", "␊␉")
_CLOSING = frozenset("、。，．：；！？）」』】》")  # these never begin a line


class Trim(Segment):
    """Decoration, such as a gutter or padding, which a copied selection leaves out."""

    __slots__ = ()


class Wrap(Segment):
    """An empty mark at the end of a line that was broken at a space."""

    __slots__ = ()


class Fold(Segment):
    """An empty mark at the end of a line that a copied selection joins to the next as it is."""

    __slots__ = ()


class Caret(Segment):
    """The character on which a front puts the terminal's own cursor."""

    __slots__ = ()


def shown(text: str) -> str:
    """Outside text as it may be drawn: newlines are its only control characters."""
    return visible(text.replace("\r\n", "\n")).expandtabs(TAB_SIZE)


def flattened(text: str) -> str:
    """Outside text on one line, character for character."""
    return visible(text).translate(_BLANKS)


def plain(line: Iterable[Segment]) -> str:
    return "".join([segment.text for segment in line])


def cells(line: Iterable[Segment]) -> int:
    return sum([cell_len(segment.text) for segment in line])


def part(line: Line, start: int, end: int | None = None) -> Line:
    """The characters from `start` to `end`."""
    kept = []
    offset = 0
    for segment in line:
        if end is not None and offset >= end:
            break
        text = segment.text[max(start - offset, 0) : None if end is None else end - offset]
        if text:
            kept.append(segment if text is segment.text else type(segment)(text, segment.style))
        offset += len(segment.text)
    return kept


def over(line: Line, style: Style) -> Line:
    """With a style that wins over the line's own."""
    return [type(each)(each.text, each.style + style if each.style else style) for each in line]


def under(line: Line, style: Style) -> Line:
    """With a style that the line's own win over."""
    return [type(each)(each.text, style + each.style) for each in line]


def restyle(line: Line, start: int, end: int, style: Style) -> Line:
    return [*part(line, 0, start), *over(part(line, start, end), style), *part(line, end)]


def with_caret(line: Line, index: int) -> Line:
    text, style, _ = next(iter(part(line, index, index + 1)), Segment(" "))
    return [*part(line, 0, index), Caret(text, style), *part(line, index + 1)]


def caret_in(lines: Sequence[Line]) -> tuple[int, Line] | None:
    """The row of the last caret, and what comes before it there."""
    for row in reversed(range(len(lines))):
        for index, segment in enumerate(lines[row]):
            if isinstance(segment, Caret):
                return row, lines[row][:index]
    return None


def fill(line: Line, width: int, style: Style) -> Line:
    """Padded to `width`, on a background."""
    return under([*line, Trim(" " * (width - cells(line)))], style)


def index_at(text: str, cell: int) -> int:
    """How many characters fit in so many cells."""
    if text.isascii():
        return max(0, min(cell, len(text)))
    for start, _, size in split_graphemes(text)[0]:
        if (cell := cell - size) < 0:
            return start
    return len(text)


def clip(line: Line, width: int) -> Line:
    """Cut a line to a width. Ends with `…` if it is too wide."""
    line = part(line, 0, 8 * width + 8)  # the rest cannot show, so it need not be measured
    if cells(line) <= width:
        return line
    kept = part(line, 0, index_at(plain(line), width - 1))
    return [*kept, Segment("…", kept[-1].style if kept else None)] if width > 0 else []


def clip_start(line: Line, width: int) -> Line:
    """Cut a line at its start. For a path, whose end says the most."""
    if (excess := cells(line) - width) <= 0:
        return line
    kept = part(line, index_at(plain(line), excess) + 1)
    return clip([Segment("…", line[0].style), *kept], width)


def hang(lines: list[Line], first: Line, rest: Line | None = None) -> list[Line]:
    """With `first` before the first line, and `rest` or as much space before the others."""
    rest = [Trim(" " * cells(first))] if rest is None else rest
    return [[*(rest if index else first), *line] for index, line in enumerate(lines)]


def split_lines(segments: Iterable[Segment]) -> list[Line]:
    lines: list[Line] = [[]]
    for segment in segments:
        if "\n" not in segment.text:
            lines[-1].append(segment)
            continue
        first, *others = ([Segment(t, segment.style)] if t else [] for t in segment[0].split("\n"))
        lines[-1] += first
        lines += others
    return lines


def wrap(segments: Iterable[Segment], width: int) -> list[Line]:
    """Prose: broken at newlines, and else between words or after a wide character."""
    return [row for line in split_lines(segments) for row in _broken(line, width, words=True)]


def fold(line: Line, width: int) -> list[Line]:
    """Code: broken after a space near the edge, or else at the edge. Every space is kept."""
    return _broken(line, width, words=False)


def fold_indented(line: Line, width: int) -> list[Line]:
    """As `fold`, with further rows under the line's own indent, lest they read as a block's end."""
    first, *rest = fold(line, width)
    text = plain(first)
    if not rest or not (indent := min(len(text) - len(text.lstrip(" ")), width // 3)):
        return [first, *rest]
    return hang([first, *fold(part(line, len(text)), width - indent)], [], [Trim(" " * indent)])


def line_breaks(
    text: str, width: int, words: bool = True, clusters: Iterable[tuple[int, int]] | None = None
) -> Iterator[int]:
    """Where each row of a line but the last ends. With `words`, a space there takes no room.

    `clusters` gives the start and the cells of each grapheme, if they are not the usual ones.
    """
    if clusters is None and text.isascii():
        return _ascii_breaks(text, max(width, 1), words)
    clusters = clusters or [(start, size) for start, _, size in split_graphemes(text)[0]]
    return _breaks(text, clusters, max(width, 1), words)


def _broken(line: Line, width: int, words: bool) -> list[Line]:
    text = plain(line)
    rows = []
    start = 0
    for end in line_breaks(text, width, words):
        spaced = words and text[end] == " "
        rows.append([*part(line, start, end), Wrap("") if spaced else Fold("")])
        start = end + spaced
    return [*rows, part(line, start)] if start < len(text) and rows else rows or [line]


def _ascii_breaks(text: str, width: int, words: bool) -> Iterator[int]:
    start = 0
    while len(text) - start > width:
        edge = start + width
        if words:
            space = text.rfind(" ", start + 1, edge + 1)
        else:
            space = text.rfind(" ", start + _near_edge(width), edge)
        start = space + 1 if space > 0 else edge
        yield space if words and space > 0 else start


def _near_edge(width: int) -> int:
    """The cell from which a row of code would rather end at a space than inside a word."""
    return max(width * 2 // 3, 1)


def _breaks(
    text: str, clusters: Iterable[tuple[int, int]], width: int, words: bool
) -> Iterator[int]:
    used = 0
    chance = None  # the last place to break, and the cells that breaking there gives back
    after_wide = False
    for start, size in clusters:
        if words and used and text[start] == " ":
            chance = start, used + 1
        elif words and used and (after_wide or size > 1) and text[start] not in _CLOSING:
            chance = chance if chance and text[start - 1] == " " else (start, used)
        elif not words and used > _near_edge(width) and text[start - 1] == " ":
            chance = start, used
        while used > 0 and used + size > width:
            end, freed = chance or (start, used)
            yield end
            used, chance = used - freed, None
        used += size
        after_wide = size > 1
