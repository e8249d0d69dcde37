"""The readline commands, by the names of their actions. Kills keep their bindings."""

from collections import deque
from collections.abc import Callable
from functools import partial

from ...mentions.grammar import edit
from ...values.draft import Draft
from . import positions
from .editor import Editor
from .wrapping import Wrapped

KILL_RING_SIZE = 30

Motion = Callable[[str, int], int]

_MOTIONS: dict[str, Motion] = {
    "left": positions.left,
    "right": positions.right,
    "word_left": positions.word_left,
    "word_right": positions.word_right,
    "line_start": positions.line_start,
    "line_end": positions.line_end,
    "start": lambda text, at: 0,
    "end": lambda text, at: len(text),
}
# At the edge of a line, the line kills take the newline, so that repeating them goes on.
_KILLS: dict[str, Motion] = {
    "token_left": positions.token_left,
    "word_left": positions.word_left,
    "word_right": positions.word_right,
    "line_start": lambda text, at: min(positions.line_start(text, at), positions.left(text, at)),
    "line_end": lambda text, at: max(positions.line_end(text, at), positions.right(text, at)),
}


class Readline(Editor):
    def __init__(self) -> None:
        super().__init__()
        self.width = 10_000  # of a row, in cells, until a front says
        self._column = 0  # where a run of vertical moves began
        self._kills: deque[Draft] = deque(maxlen=KILL_RING_SIZE)

    def move_row(self, direction: int, select: bool = False) -> bool:
        """Move the cursor up or down. False if there is no row in that direction."""
        wrapped = Wrapped(self.text, self.width)
        if not (row := wrapped.neighbour(self.cursor, direction)):
            return False
        if self.run != "rows":
            self._column = wrapped.column(self.cursor)
        self.move(wrapped.offset(row, self._column), select, "rows")
        return True

    def select_row(self, direction: int) -> None:
        if not self.move_row(direction, select=True):
            self.move(0 if direction < 0 else len(self.text), select=True)

    def go(self, motion: Motion, select: bool = False) -> None:
        if self.selection and not select and motion in (positions.left, positions.right):
            self.move(self.selection[motion is positions.right])
        else:
            self.move(motion(self.text, self.cursor), select)

    def delete(self, motion: Motion) -> None:
        self.replace(*self._reach(motion), Draft(), "deleting")

    def kill(self, motion: Motion) -> None:
        start, end = self._reach(motion)
        if start == end:
            return
        killed = self.draft.slice(start, end)
        if self.run == "killing":
            earlier = self._kills.popleft()
            at = 0 if start < self.cursor else len(earlier.text)
            killed = edit(earlier, at, at, killed)
        self.keep(killed)
        self.run = ""  # kills join in the ring, but each is undone alone
        self.replace(start, end, Draft(), "killing")

    def keep(self, fragment: Draft) -> None:
        """Put a fragment on the kill ring."""
        self._kills.appendleft(fragment)

    def yank(self) -> None:
        if self._kills:
            self.run = ""
            self.replace(*self.target, self._kills[0], "yanking")

    def yank_older(self) -> None:
        if self.run == "yanking":
            self.undo()  # so that a neighbour which the yank extended is bound again
            self._kills.rotate(-1)
            self.yank()

    def transpose(self) -> None:
        text, at = self.text, self.cursor
        middle = positions.left(text, at) if at == positions.line_end(text, at) else at
        start, end = positions.left(text, middle), positions.right(text, middle)
        if start < middle < end and self.whole(start, end) == (start, end):
            self.replace(start, end, Draft(text[middle:end] + text[start:middle]))

    def unfold(self) -> None:
        if folds := self.folds:
            fold = min(folds, key=lambda f: max(f.start - self.cursor, self.cursor - f.end))
            self.replace(fold.start, fold.end, self.draft.slice(fold.start, fold.end).unfolded())

    def _reach(self, motion: Motion) -> tuple[int, int]:
        to = motion(self.text, self.cursor)
        return self.selection or self.whole(min(self.cursor, to), max(self.cursor, to))


COMMANDS: dict[str, Callable[[Readline], None]] = {
    **{name: partial(Readline.go, motion=motion) for name, motion in _MOTIONS.items()},
    **{f"select_{n}": partial(Readline.go, motion=m, select=True) for n, m in _MOTIONS.items()},
    **{f"kill_{name}": partial(Readline.kill, motion=motion) for name, motion in _KILLS.items()},
    "select_up": partial(Readline.select_row, direction=-1),
    "select_down": partial(Readline.select_row, direction=1),
    "select_all": lambda editor: editor.select(0, len(editor.text)),
    "delete_left": partial(Readline.delete, motion=positions.left),
    "delete_right": partial(Readline.delete, motion=positions.right),
    "delete_or_quit": partial(Readline.delete, motion=positions.right),
    "newline": partial(Readline.type, text="\n"),
    "yank": Readline.yank,
    "yank_older": Readline.yank_older,
    "transpose": Readline.transpose,
    "undo": Readline.undo,
    "redo": Readline.redo,
    "unfold": Readline.unfold,
}
