"""The state of a patch review, which every front draws. A hunk is accepted until it is rejected."""

from bisect import bisect_right
from itertools import accumulate

from ...values.approvals import Answer, Approval, FileDiff, Hunk, Rejection


class Review:
    def __init__(self, approval: Approval) -> None:
        self.diffs = approval.diffs
        # Hunks are numbered through the whole patch. These are the first of each file, and the end.
        self._firsts = [0, *accumulate(len(diff.hunks) for diff in self.diffs)]
        self.cursor = 0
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
        return self.diff(number).hunks[self.place(number)[1]]

    def move(self, step: int) -> None:
        self.cursor = max(0, min(self.cursor + step, len(self) - 1))

    def move_file(self, step: int) -> None:
        if self.file + step < len(self.diffs):
            self.cursor = self._firsts[max(0, self.file + step)]

    def accept(self) -> None:
        self.rejected.pop(self.cursor, None)
        self.move(1)

    def reject(self, why: str | None = None) -> None:
        """None keeps the reason that was given before."""
        self.rejected[self.cursor] = self.why if why is None else why.strip()
        self.move(1)

    @property
    def why(self) -> str:
        return self.rejected.get(self.cursor, "")

    def answer(self, always: bool = False) -> Answer:
        if len(self.rejected) == len(self):
            return self.refusal()
        rejections = tuple(Rejection(*self.place(n), why) for n, why in self._in_order())
        return Answer(True, "session" if always else "once", rejections=rejections)

    def refusal(self, why: str = "") -> Answer:
        """Rejects the whole patch. What the user said of single hunks still reaches the model."""
        remarks = (
            f"Hunk {self.place(number)[1] + 1} of {self.diff(number).path}: {remark}"
            for number, remark in self._in_order()
            if remark
        )
        return Answer(False, why="\n".join(filter(None, (why.strip(), *remarks))))

    def _in_order(self) -> list[tuple[int, str]]:
        return sorted(self.rejected.items())
