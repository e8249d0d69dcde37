"""The dialog in which the user accepts or rejects each hunk of a patch, and can say why."""

import asyncio
from collections.abc import Callable

from rich.segment import Segment

from ...values.actions import Keymap
from ...values.approvals import Approval
from ...values.text import counted, one_line
from ..presses import Key, Press
from ..text import highlighting as code
from ..text.chrome import RULE, beside, key_lines, spread
from ..text.lines import Line, cells, clip_start, plain, under, wrap
from ..text.options import scrolled
from ..text.palette import Palette
from .approval import asker_of, reason_of
from .base import DialogContent
from .consent import Consent, KeyEffect
from .entry import TextEntry
from .hunks import HunkScroll, Verdicts, counts, final_name

FILE_LIST_FROM = 116  # columns of the body
_WIDEST_FILE_LIST = 48
_REASON_ROWS = 3
_SCOPES = ("this hunk", "the whole patch")
_EFFECTS: dict[str, KeyEffect] = {
    "explain": "reason",
    "apply": "answer",
    "reject_all": "answer",
    "apply_always": "lasting answer",
}


class PatchReview(Consent):
    def __init__(self, approval: Approval, keymap: Keymap, palette: Palette, whole: bool) -> None:
        super().__init__(keymap, palette)
        self.whole = whole
        self._approval = approval
        self._review = Verdicts(approval)
        self._hunks = HunkScroll(self._review, palette)
        self._total = counts(tuple(h for diff in approval.diffs for h in diff.hunks), palette)
        self._of_whole = False  # whether the reason being typed is for the whole patch
        self._files = range(0)  # in view
        self._top = self._split = 0  # where the hunks start
        self._unhighlighted = asyncio.Event()

    async def keep_up(self) -> None:
        while await self._unhighlighted.wait():
            self._unhighlighted.clear()
            await code.ready(*self._hunks.languages)
            self.redraw()

    def sheet(self, width: int, height: int) -> DialogContent:
        keys, reason = self._keys(width), self._reason(width)
        self._top = len(reason)
        panes = self._panes(width, max(1, height - len(reason) - len(keys) - 1))
        if not all(map(code.is_loaded, self._hunks.languages)):
            self._unhighlighted.set()
        title = " from ".join(filter(None, ("Review patch", asker_of(self._approval))))
        size = f"{counted(len(self._review.diffs), 'file')} {plain(self._total)}"
        return DialogContent(
            title, [*reason, *panes, []], self._hints(), size, self._status(), keys
        )

    async def take(self, press: Press) -> bool:
        if self.entry and press.name == "tab":
            self._ask_why(self.entry, not self._of_whole)
            return True
        return await super().take(press)

    def effect(self, key: str) -> KeyEffect | None:
        action = self.keymap.action("review", key)
        return _EFFECTS.get(action, "step") if action else None

    def ask_why(self, first: Key | None) -> TextEntry:
        """Open the field for a refusal's reason.

        Words are about the whole patch, unless their first letter may have meant one hunk.
        """
        entry = TextEntry("", self.keymap, self.palette)
        self._ask_why(entry, of_whole=not (first and self.effect(first.name) == "reason"))
        return entry

    def mark(self) -> Callable[[], None]:
        review, cursor, rejected = self._review, self._review.cursor, dict(self._review.rejected)

        def take_back() -> None:
            review.cursor, review.rejected = cursor, rejected

        return take_back

    def choose(self, key: str) -> bool:
        review = self._review
        match action := self.keymap.action("review", key) or self.keymap.action("app", key):
            case "previous" | "next":
                self._hunks.step(1 if action == "next" else -1)
            case "previous_file" | "next_file":
                review.move_file(1 if action == "next_file" else -1)
            case "page_up" | "page_down":
                self._hunks.page(1 if action == "page_down" else -1)
            case "accept":
                review.accept()
            case "reject":
                review.reject()
            case "explain":
                self._ask_why(TextEntry("", self.keymap, self.palette, review.why), of_whole=False)
            case "apply" | "apply_always":
                self.close(review.answer(always=action == "apply_always"))
            case "reject_all":
                self.close(review.refusal())
            case _:
                return False
        return True

    def entered(self, text: str | None) -> None:
        if text is not None and self._of_whole:
            self.close(self._review.refusal(text))
        elif text is not None:
            self._review.reject(text)

    def wheel(self, rows: int, y: int) -> None:
        if not self.entry:
            self._hunks.move(rows)

    def click(self, x: int, y: int) -> None:
        if self.entry or (y := y - self._top) < 0:
            return
        if x >= self._split:
            self._hunks.point_at(y)
        elif y < len(self._files):
            self._review.move_file(self._files[y] - self._review.file)

    def _ask_why(self, entry: TextEntry, of_whole: bool) -> None:
        self.entry, self._of_whole = entry, of_whole
        entry.question = Segment(f"Why reject {_SCOPES[of_whole]}?", self.palette.strong)

    def _keys(self, width: int) -> list[Line]:
        if self.entry:
            return self.entry.lines(width)
        return key_lines(self.keymap.hints("review"), width, self.palette)

    def _hints(self) -> list[tuple[str, str]]:
        other = ("Tab", _SCOPES[not self._of_whole])
        return [other, *self.entry.hints] if self.entry else []

    def _reason(self, width: int) -> list[Line]:
        if not self._approval.reason:
            return []
        return [*wrap(reason_of(self._approval, self.palette), width)[:_REASON_ROWS], []]

    def _panes(self, width: int, height: int) -> list[Line]:
        review = self._review
        listed = width >= FILE_LIST_FROM and len(review.diffs) > 1
        split = self._split = min(width // 4, _WIDEST_FILE_LIST) * listed
        hunks = self._hunks.window(width - (split + len(RULE)) * listed, height)
        hunks += [[]] * (height - len(hunks)) * self.whole
        self._files = scrolled(self._files, review.file, len(review.diffs), height * listed)
        files = [self._file_row(file, split) for file in self._files]
        return beside(files, hunks, split, self.palette) if listed else hunks

    def _file_row(self, file: int, width: int) -> Line:
        review, palette = self._review, self.palette
        rejected = [number in review.rejected for number in review.numbers(file)]
        mark = Segment("✓ ", palette.success)
        if any(rejected):
            mark = Segment("✗ ", palette.error) if all(rejected) else Segment("± ", palette.warning)
        tail = counts(review.diffs[file].hunks, palette)
        name = [Segment(one_line(final_name(review.diffs[file])))]
        row = spread([mark, *clip_start(name, width - cells(tail) - 4)], tail, width)
        return under(row, palette.selection) if file == review.file else row

    def _status(self) -> str:
        review = self._review
        parts = (
            "more below" if self._hunks.cut_short else "",
            f"hunk {review.cursor + 1:,} of {len(review):,}",
            f"{len(review.rejected):,} rejected" if review.rejected else "",
            "" if self.entry else final_name(review.diff(review.cursor)),
        )
        return " · ".join(filter(None, parts))
