"""A draft with its cursor, selection and undo.

Every change goes through the grammar's one edit, and undo restores whole values, so a binding is
kept or dropped but never moves to another token. A folded paste is handled only as a whole.
"""

from bisect import bisect_left

from msgspec import Struct

from ...mentions.grammar import edit
from ...values.draft import Draft, Paste

MAX_UNDO_STEPS = 500
MAX_UNDO_CHARACTERS = 16_000_000  # over all steps, each of which holds the whole text

_AGAINST_A_MENTION = tuple(" #,.;:?!")


class _Step(Struct, frozen=True):
    draft: Draft
    cursor: int


class Editor:
    def __init__(self) -> None:
        self.draft = Draft()
        self.cursor = 0
        self.run = ""  # the kind of the last command, which the next of its kind continues
        self._anchor: int | None = None
        self._undo: list[_Step] = []
        self._redo: list[_Step] = []

    @property
    def text(self) -> str:
        return self.draft.text

    @property
    def selection(self) -> tuple[int, int] | None:
        if self._anchor is None or self._anchor == self.cursor:
            return None
        return min(self._anchor, self.cursor), max(self._anchor, self.cursor)

    @property
    def target(self) -> tuple[int, int]:
        """What an insertion replaces."""
        return self.selection or (self.cursor, self.cursor)

    @property
    def folds(self) -> list[Paste]:
        return [paste for paste in self.draft.pastes if paste.folded is not None]

    def whole(self, start: int, end: int) -> tuple[int, int]:
        """A range, widened so that it cuts no folded paste."""
        for fold in self.folds:
            start = fold.start if fold.start < start < fold.end else start
            end = fold.end if fold.start < end < fold.end else end
        return start, end

    def move(self, to: int, select: bool = False, run: str = "") -> None:
        if not select or self._anchor is None:
            self._anchor = self.cursor if select else None
        before, after = self.whole(to, to)
        self.cursor = before if to < self.cursor else after
        self.run = run

    def select(self, start: int, end: int) -> None:
        self._anchor, self.cursor = self.whole(start, end)
        self.run = ""

    def replace(self, start: int, end: int, fragment: Draft, run: str = "") -> None:
        """Replace a range. One undo step, or more of the last one if that was of the same `run`."""
        start, end = self.whole(start, end)
        if start == end and not fragment.text:
            return
        after = start + len(fragment.text)
        cursor = self.cursor if self.cursor < start else after + max(self.cursor - end, 0)
        self.load(edit(self.draft, start, end, fragment), cursor, run)

    def type(self, text: str) -> None:
        start, end = self.target
        if self.run == "spaced" and text.startswith(_AGAINST_A_MENTION):
            start -= 1
        elif self.text[start - 1 : start].isspace() and not text[:1].isspace():
            self.run = ""  # undo takes back a word at a time
        self.replace(start, end, Draft(text), "typing")

    def place(self, start: int, end: int, fragment: Draft) -> None:
        """Put in a mention, with the spaces that keep it from running into its neighbours."""
        before = " " if self.text[start - 1 : start].strip() else ""
        is_template = fragment.text.startswith("@mcp:") and not fragment.bindings  # to type on from
        self.complete(start, end, Draft.joined((Draft(before), fragment)), final=not is_template)

    def complete(self, start: int, end: int, token: Draft, final: bool) -> None:
        """Put in a completion.

        A final token gets a space after it, which gives way to `#` or punctuation.
        """
        if final and not token.text.endswith(" "):
            token = Draft.joined((token, Draft(" ")))
        self.replace(start, end + (final and self.text.startswith(" ", end)), token)
        if final and self.cursor == start + len(token.text) and not token.text.startswith("/"):
            self.run = "spaced"

    def load(self, draft: Draft, cursor: int | None = None, run: str = "") -> None:
        if draft != self.draft and not (run and run == self.run):
            self._undo.append(_Step(self.draft, self.cursor))
            steps = min(MAX_UNDO_STEPS, MAX_UNDO_CHARACTERS // (len(self.text) + 1) + 2)
            del self._undo[:-steps]
            self._redo.clear()
        self._show(_Step(draft, len(draft.text) if cursor is None else cursor), run)

    def merge_steps_since(self, draft: Draft) -> None:
        """Have one undo take back all that was done to this draft."""
        steps = [at for at, step in enumerate(self._undo) if step.draft is draft]
        if steps:
            del self._undo[steps[-1] + 1 :]

    def undo(self) -> None:
        self._travel(self._undo, self._redo)

    def redo(self) -> None:
        self._travel(self._redo, self._undo)

    def _travel(self, source: list[_Step], other: list[_Step]) -> None:
        if source:
            other.append(_Step(self.draft, self.cursor))
            self._show(source.pop())

    def _show(self, step: _Step, run: str = "") -> None:
        self.draft, self.cursor, self._anchor, self.run = step.draft, step.cursor, None, run


def difference(old: str, new: str, cursor: int) -> tuple[int, int, str]:
    """The one replacement that gives `new`. Of equal ones, that which ends at the new cursor."""
    tail = _common(old[::-1], new[cursor:][::-1])
    head = _common(old[: len(old) - tail], new[: len(new) - tail])
    tail += _common(old[head : len(old) - tail][::-1], new[head : len(new) - tail][::-1])
    return head, len(old) - tail, new[head : len(new) - tail]


def _common(a: str, b: str) -> int:
    sizes = range(1, min(len(a), len(b)) + 1)
    return bisect_left(sizes, True, key=lambda size: not b.startswith(a[:size]))
