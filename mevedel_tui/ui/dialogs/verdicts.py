"""What the user has decided about each hunk of a patch, and the answer that this comes to."""

from bisect import bisect_right
from collections.abc import Iterable
from itertools import accumulate
from typing import Literal

from ...values.approvals import Answer, Approval, FileDiff, Hunk, Rejection, RevisedHunk


class Verdicts:
    """The cursor and the verdicts. A hunk with none is applied, but is not shown as accepted."""

    def __init__(self, approval: Approval) -> None:
        self.diffs = approval.diffs
        # Hunks are numbered through the whole patch. Here are each file's first, and the end.
        self._firsts = [0, *accumulate(len(diff.hunks) for diff in self.diffs)]
        self.cursor = 0
        self.accepted: set[int] = set()
        self.revised: dict[int, Hunk] = {}  # the user's edits, which a rejection only sets aside
        self.rejected: dict[int, str] = {}  # with the reason, which may be empty

    def __len__(self) -> int:
        return self._firsts[-1]

    def place(self, number: int) -> tuple[int, int]:
        """The index of a hunk's file, and its index in that file."""
        file = bisect_right(self._firsts, number) - 1
        return file, number - self._firsts[file]

    def numbers(self, file: int) -> range:
        return range(self._firsts[file], self._firsts[file + 1])

    @property
    def file(self) -> int:
        return self.place(self.cursor)[0]

    def diff(self, number: int) -> FileDiff:
        return self.diffs[self.place(number)[0]]

    def hunk(self, number: int) -> Hunk:
        return self.revised.get(number) or self._proposed(number)

    def hunks(self, numbers: Iterable[int]) -> tuple[Hunk, ...]:
        return tuple(map(self.hunk, numbers))

    def move(self, step: int) -> None:
        self.cursor = max(0, min(self.cursor + step, len(self) - 1))

    def move_file(self, step: int) -> None:
        if self.file + step < len(self.diffs):
            self.cursor = self._firsts[max(0, self.file + step)]

    def accept(self) -> None:
        self.rejected.pop(self.cursor, None)
        self.accepted.add(self.cursor)
        self.move(1)

    def revise(self, number: int, edited: Hunk) -> None:
        """An edit accepts the hunk, unless it leaves no change, which rejects it."""
        self.revised.pop(number, None)
        if edited.new == edited.old and self.diff(number).action == "update":
            self.rejected.setdefault(number, "")
            return
        self.rejected.pop(number, None)
        self.accepted.add(number)
        if edited.new != self._proposed(number).new:
            self.revised[number] = edited

    def reject(self, why: str | None = None) -> None:
        """Reject the hunk, with a reason. None keeps the reason that was given before."""
        self.rejected[self.cursor] = self.why if why is None else why.strip()
        self.move(1)

    @property
    def why(self) -> str:
        return self.rejected.get(self.cursor, "")

    def answer(self, always: bool = False) -> Answer:
        if len(self.rejected) == len(self):
            return self.refusal()
        rejections = tuple(Rejection(*self.place(n), why) for n, why in self._in_order())
        edited = sorted(self.revised.keys() - self.rejected.keys())
        revisions = tuple(
            RevisedHunk(*self.place(number), self.revised[number]) for number in edited
        )
        scope: Literal["session", "once"] = "session" if always else "once"
        return Answer(True, scope, rejections=rejections, revisions=revisions)

    def refusal(self, why: str = "") -> Answer:
        """Rejects the whole patch. What the user said of single hunks still reaches the model."""
        remarks = (
            f"Hunk {self.place(number)[1] + 1} of {self.diff(number).path}: {remark}"
            for number, remark in self._in_order()
            if remark
        )
        return Answer(False, why="\n".join(filter(None, (why.strip(), *remarks))))

    def _proposed(self, number: int) -> Hunk:
        return self.diff(number).hunks[self.place(number)[1]]

    def _in_order(self) -> list[tuple[int, str]]:
        return sorted(self.rejected.items())
