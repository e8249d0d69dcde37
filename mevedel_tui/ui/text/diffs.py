"""Diffs as numbered, highlighted lines. The sign of a line always shows, as well as its colour."""

from collections.abc import Iterator

from rich.segment import Segment

from ...values.approvals import Hunk
from .changed_words import MOST_CHARACTERS, WordSpan, changed_words
from .highlighting import highlight
from .lines import Line, Trim, fill, fold_indented, hang, over, restyle, shown
from .palette import Palette

_NUMBER_WIDTH = 4
_PIECE_LINES = 24
_PIECE_CHARACTERS = 4000
_NEIGHBOURS = 24  # lines


class _Piece(Hunk, frozen=True):
    """Part of a hunk. It knows the lines around it, which may be what its own ones replace."""

    before: tuple[str, ...] = ()
    after: tuple[str, ...] = ()


def hunk_lines(hunk: Hunk, language: str, width: int, palette: Palette) -> list[Line]:
    """Draw a hunk, with its changed words marked.

    Long lines are folded. `language` may be the file's name, or empty for no highlighting.
    """
    digits = max(_NUMBER_WIDTH, len(str(max(hunk.old_start, hunk.new_start) + len(hunk.lines))))
    lines = zip(_highlighted(hunk, language, palette), _words(hunk), strict=False)
    return [
        row
        for (sign, number, code), words in lines
        for row in _rows(sign, f"{number:>{digits}} ", code, words, width, palette)
    ]


def split_hunk(hunk: Hunk, size: int = _PIECE_LINES) -> Iterator[Hunk]:
    """Cut a hunk into pieces that are quick to draw, so that only those in view need be.

    A very long line goes on in further pieces, under the same number.
    """
    for piece in _by_lines(hunk, size):
        if sum(map(len, piece.lines)) <= _PIECE_CHARACTERS:
            yield piece
            continue
        for single in _by_lines(piece, 1):
            [line] = single.lines
            for start in range(1, max(2, len(line)), _PIECE_CHARACTERS):
                part = line[:1] + line[start : start + _PIECE_CHARACTERS]
                yield Hunk(single.old_start, single.new_start, (part,))


def _by_lines(hunk: Hunk, size: int) -> Iterator[Hunk]:
    old, new = hunk.old_start, hunk.new_start
    for start in range(0, len(hunk.lines), size):
        lines = hunk.lines[start : start + size]
        before = hunk.lines[max(0, start - _NEIGHBOURS) : start]
        after = hunk.lines[start + size : start + size + _NEIGHBOURS]
        yield _Piece(old, new, lines, before=before, after=after)
        signs = [line[:1] for line in lines]
        old += len(lines) - signs.count("+")
        new += len(lines) - signs.count("-")


def _highlighted(hunk: Hunk, language: str, palette: Palette) -> Iterator[tuple[str, str, Line]]:
    """A hunk's lines in colour.

    Each side is lexed as the text that it is. The numbers are those of the new file.
    """

    def side(start: int, without: str, language: str) -> Iterator[tuple[int, Line]]:
        kept = (line[1:].removesuffix("\r") for line in hunk.lines if line[:1] != without)
        return enumerate(highlight("\n".join(kept), language, palette), start)

    removes = any(line[:1] == "-" for line in hunk.lines)
    old = side(hunk.old_start, "+", language if removes else "")
    new = side(hunk.new_start, "-", language)
    for sign in (line[:1] for line in hunk.lines):
        if sign not in ("+", "-"):
            next(old)
        number, code = next(old if sign == "-" else new)
        yield sign or " ", "" if sign == "-" else str(number), code


def _words(hunk: Hunk) -> list[list[WordSpan]]:
    """The changed words of each line, as that is drawn."""
    before, after = (hunk.before, hunk.after) if isinstance(hunk, _Piece) else ((), ())
    lines = (*before, *hunk.lines, *after)
    drawn = [line[:1] + shown(line[1 : 2 * MOST_CHARACTERS].removesuffix("\r")) for line in lines]
    return changed_words(drawn)[len(before) :]


def _rows(
    sign: str, number: str, code: Line, words: list[WordSpan], width: int, palette: Palette
) -> list[Line]:
    ink, background, emphasis = {
        "+": (palette.success, palette.added, palette.added_word),
        "-": (palette.error, palette.removed, palette.removed_word),
    }.get(sign, (palette.text,) * 3)
    if ink and not background:
        code = over(code, ink)
    for start, end in words:
        code = restyle(code, start, end, emphasis)
    gutter: Line = [Trim(number, palette.muted), Segment(sign, ink), Trim(" ")]
    rows = hang(fold_indented(code, width - len(number) - 2), gutter)
    return [fill(row, width, background) for row in rows]
