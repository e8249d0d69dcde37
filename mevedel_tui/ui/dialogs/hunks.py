"""A patch as a scroll. The hunk at the cursor is always in view, so no key acts on one unseen."""

from bisect import bisect_right
from collections.abc import Sequence
from functools import lru_cache, partial
from itertools import accumulate, takewhile

from rich.segment import Segment

from ...tools.patch.diffs import tally
from ...values.approvals import FileDiff, Hunk
from ...values.text import one_line
from ..text.chrome import joined
from ..text.diffs import hunk_lines, split_hunk
from ..text.highlighting import is_loaded
from ..text.lines import Line, fill, hang, wrap
from ..text.palette import Palette
from ..text.scroll import Piece, Position, Scroll
from .verdicts import Verdicts

_MARGIN = 2
_MEASURED_CHARACTERS = 1000  # of a line of context, which may be a whole minified file
_UNSEEN = "! the model has not read these lines"
_ACTIONS = {"add": "new file", "delete": "deleted", "move": "moved", "update": ""}


class HunkScroll:
    def __init__(self, review: Verdicts, palette: Palette, preface: Sequence[Piece]) -> None:
        self._preface = preface
        self._review = review
        self._palette = palette
        self._highlighted = lru_cache(128)(partial(hunk_lines, palette=palette))
        self._contents = [self._pieces(number) for number in range(len(review))]
        self._seen: set[int] = set()  # the hunks whose last change has been in view
        self._lay_out()
        self._followed = 0  # the cursor, as the scroll knows it

    @property
    def unseen(self) -> int:
        return len(self._review) - len(self._seen)

    def renew(self, number: int) -> None:
        """Show a hunk that has been edited."""
        size = self._scroll.width, self._scroll.height
        self._contents[number] = self._pieces(number)
        self._lay_out()
        self._scroll.resize(*size)
        self._reveal(number)

    @property
    def cut_short(self) -> bool:
        """Whether the hunk at the cursor goes on past the last row."""
        below = self._scroll.below
        return below is not None and self._number(below) <= self._review.cursor

    @property
    def languages(self) -> set[str]:
        """The languages of what is in view. It is drawn plain until they are loaded."""
        return {final_name(self._review.diff(self._number(at))) for at in self._scroll.shown}

    def window(self, width: int, height: int) -> list[Line]:
        scroll, cursor = self._scroll, self._review.cursor
        resized = (width, height) != (scroll.width, scroll.height)
        scroll.forget()
        scroll.resize(width, height)
        if cursor != self._followed or (resized and scroll.top < self._start(cursor)):
            self._reveal(cursor)
        lines = scroll.window(width, height)
        end = self._hunks_above(scroll.below) if scroll.below else len(self._review)
        self._seen.update(range(self._hunks_above(scroll.shown[0]), end))
        return lines

    def step(self, direction: int) -> None:
        """Go to the next hunk, but through the rest of a tall one first."""
        self._settle()
        scroll, cursor = self._scroll, self._review.cursor
        if self.cut_short if direction > 0 else scroll.top > self._start(cursor):
            scroll.move(direction * max(1, scroll.height // 2))
            lowest = max(self._showing_end(cursor), self._start(cursor))
            scroll.top = min(max(scroll.top, self._start(cursor)), lowest)
        else:
            self._review.move(direction)

    def page(self, direction: int) -> None:
        self.move(direction * self._scroll.page_rows)

    def move(self, rows: int) -> None:
        """Scroll. The cursor comes along if it would be left out of view."""
        self._settle()
        self._scroll.move(rows)
        self._settle()
        shown, review = self._scroll.shown, self._review
        # A hunk's first rows may be only a gap and a file's name.
        first, last = self._number(shown[0]), self._number(shown[-3:][0])
        self._followed = review.cursor = max(first, min(review.cursor, last))

    def point_at(self, row: int) -> None:
        if row < len(self._scroll.shown):
            self._review.cursor = self._number(self._scroll.shown[row])

    def _lay_out(self) -> None:
        self._starts = [0, *accumulate(map(len, self._contents))]
        self._scroll = Scroll(piece for content in self._contents for piece in content)

    def _settle(self) -> None:
        """Bring the view up to date. Several keys may come between two frames."""
        self.window(self._scroll.width, self._scroll.height)

    def _reveal(self, number: int) -> None:
        """Scroll as little as shows the whole hunk, or else to its start."""
        scroll, start, self._followed = self._scroll, self._start(number), number
        tall = len(self._review.hunk(number).lines) >= scroll.height
        scroll.top = start if tall else min(max(scroll.top, self._showing_end(number)), start)

    def _start(self, number: int) -> Position:
        return self._starts[number], 0

    def _hunks_above(self, place: Position) -> int:
        """How many hunks have all their changes above a place."""
        number = self._number(place)
        return number + (place >= self._after_changes(number))

    def _after_changes(self, number: int) -> Position:
        """Where the unchanged lines that end a hunk begin. It may err late, but never early."""
        hunk, scroll = self._review.hunk(number), self._scroll
        context = takewhile(lambda line: line[0] == " ", reversed(hunk.lines))
        last = Hunk(1, 1, tuple(line[:_MEASURED_CHARACTERS] for line in context))
        rows = self._highlighted(last, "", scroll.width - _MARGIN) if last.lines else ()
        return scroll.moved(self._start(number + 1), -len(rows))

    def _showing_end(self, number: int) -> Position:
        return self._scroll.moved(self._start(number + 1), -self._scroll.height)

    def _number(self, place: Position) -> int:
        return bisect_right(self._starts, place[0]) - 1

    def _pieces(self, number: int) -> list[Piece]:
        code = (partial(self._code, number, each) for each in split_hunk(self._review.hunk(number)))
        return [*(() if number else self._preface), partial(self._headings, number), *code]

    def _headings(self, number: int, width: int) -> list[Line]:
        verdict = self._verdict(number, width)
        return [*self._file_heading(number, width), *self._marked(number, verdict)]

    def _code(self, number: int, piece: Hunk, width: int) -> list[Line]:
        name = final_name(self._review.diff(number))
        rows = self._highlighted(piece, name if is_loaded(name) else "", width - _MARGIN)
        if number in self._review.rejected:
            rows = [[Segment(each.text, self._palette.muted) for each in row] for row in rows]
        return self._marked(number, rows)

    def _marked(self, number: int, rows: list[Line]) -> list[Line]:
        mark = [Segment("▌ " if number == self._review.cursor else "  ", self._palette.accent)]
        return hang(rows, mark, mark)

    def _file_heading(self, number: int, width: int) -> list[Line]:
        """A blank row between hunks, and the file's name above its first one."""
        gap: list[Line] = [[]] if number else []
        if self._review.place(number)[1]:
            return gap
        review, palette, diff = self._review, self._palette, self._review.diff(number)
        name = f"{diff.path} → {diff.destination}" if diff.destination else diff.path
        title = [
            Segment(one_line(name), palette.strong),
            Segment(f"  {_ACTIONS[diff.action]}".rstrip(), palette.warning),
            Segment("  "),
            *counts(review.hunks(review.numbers(review.place(number)[0])), palette),
        ]
        rows = hang(wrap(title, width - _MARGIN), [Segment(" " * _MARGIN)])
        return gap + [fill(row, width, palette.panel) for row in rows]

    def _verdict(self, number: int, width: int) -> list[Line]:
        palette, review = self._palette, self._review
        why = review.rejected.get(number)
        verdict = "○ to review", palette.muted
        if why is not None:
            verdict = "✗ rejected", palette.error
        elif number in review.accepted:
            words = "✓ edited by you" if number in review.revised else "✓ accepted"
            verdict = words, palette.success
        total = len(review.diff(number).hunks)
        place = f"  {review.place(number)[1] + 1} of {total} in this file" if total > 1 else ""
        remark = "" if review.hunk(number).lines else "  no lines to show"
        line = [Segment(*verdict), Segment(place + remark, palette.muted)]
        line += [Segment(f"  {_UNSEEN}", palette.warning)] if review.hunk(number).unseen else []
        said = [Segment(f"  “{one_line(why)}”", palette.warning)] if why else []
        return wrap([*line, *said], width - _MARGIN)


def final_name(diff: FileDiff) -> str:
    return diff.destination or diff.path


def counts(hunks: tuple[Hunk, ...], palette: Palette) -> Line:
    """The lines added and removed, in colour. A count of none is left out."""
    added, removed = tally(hunks)
    sides = (("+", added, palette.success), ("−", removed, palette.error))
    return joined(([Segment(f"{sign}{n:,}", ink)] for sign, n, ink in sides if n), Segment(" "))
