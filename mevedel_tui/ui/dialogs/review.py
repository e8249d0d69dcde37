"""The dialog in which the user accepts, rejects or edits each hunk of a patch."""

import asyncio
import re
from collections.abc import Callable

from rich.segment import Segment

from ...tools.patch.diffs import with_new_lines
from ...tools.patch.text_file import split_lines
from ...values.actions import Keymap
from ...values.approvals import Approval, Hunk
from ...values.errors import MevedelError
from ...values.text import counted, one_line
from ..presses import Key, Press
from ..text import highlighting
from ..text.chrome import RULE, Hint, beside, key_lines, spread
from ..text.lines import Line, cells, clip_start, plain, under
from ..text.options import scrolled
from ..text.palette import Palette
from ..text.scroll import prose
from .approval import asker_of, reason_of
from .base import DialogContent
from .consent import Consent, KeyEffect
from .hunks import HunkScroll, counts, final_name
from .text_entry import TextEntry
from .verdicts import Verdicts

FILE_LIST_FROM = 116  # columns of the body
_WIDEST_FILE_LIST = 48
_SCOPES = ("this hunk", "the whole patch")
_EFFECTS: dict[str, KeyEffect] = {
    "explain": "reason",
    "edit": "answer",
    "open": "answer",
    "apply": "answer",
    "reject_all": "answer",
    "apply_always": "lasting answer",
}


class PatchReview(Consent):
    def __init__(self, approval: Approval, keymap: Keymap, palette: Palette) -> None:
        super().__init__(keymap, palette)
        self._approval = approval
        self._review = Verdicts(approval)
        reason = [prose(*reason_of(approval, palette))] if approval.reason else []
        self._hunks = HunkScroll(self._review, palette, reason)
        self._total = self._count()
        self._of_whole = False  # whether the reason being typed is for the whole patch
        self._files = range(0)  # in view
        self._split = 0  # where the hunks start
        self._unhighlighted = asyncio.Event()

    async def keep_up(self) -> None:
        while await self._unhighlighted.wait():
            self._unhighlighted.clear()
            await highlighting.ready(*self._hunks.languages)
            self.redraw()

    def sheet(self, width: int, height: int) -> DialogContent:
        keys = self._keys(width)
        panes = self._panes(width, max(1, height - len(keys) - 1))
        if not all(map(highlighting.is_loaded, self._hunks.languages)):
            self._unhighlighted.set()
        title = " from ".join(filter(None, ("Review patch", asker_of(self._approval))))
        title += f" · {final_name(self._review.diff(self._review.cursor))}"
        size = f"{counted(len(self._review.diffs), 'file')} {plain(self._total)}"
        body = [*panes, self._last_step()]
        return DialogContent(title, body, self._hints(), size, self._status(), keys)

    def _last_step(self) -> Line:
        """Accepting the last hunk does not apply the patch, which people may wait for."""
        review = self._review
        if self.entry or len({*review.accepted, *review.rejected}) < len(review):
            return []
        outcome = "applies what you accepted" if review.accepted else "tells the model"
        key = self.keymap.label("review.apply")
        return [Segment(f"All is reviewed. {key} {outcome}.", self.palette.accent)]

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
        review = self._review
        before = review.cursor, set(review.accepted), dict(review.rejected)

        def take_back() -> None:
            review.cursor, review.accepted, review.rejected = before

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
            case "edit":
                self.host.step_out(self._edit(review.cursor))
            case "open":
                self.host.step_out(self._open(review.cursor))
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
        if self.entry or y < 0:
            return
        if x >= self._split:
            self._hunks.point_at(y)
        elif y < len(self._files):
            self._review.move_file(self._files[y] - self._review.file)

    async def _edit(self, number: int) -> None:
        """The user edits the lines as the patch would leave them, with no signs to keep right."""
        review = self._review
        diff, hunk = review.diff(number), review.hunk(number)
        if diff.action == "delete" or not hunk.lines:
            raise MevedelError("This has no new lines to edit. Accept or reject it.")
        if diff.as_written and diff.action != "add":
            raise MevedelError("This hunk cannot be edited, since its file has not been read yet.")
        before = "\n".join(line.removesuffix("\r") for line in hunk.new)
        ending = re.search(r"(\.\w{1,20})?$", final_name(diff), re.ASCII)
        if (text := await self.host.edit(before, f"hunk{ending and ending[0]}")) != before:
            review.revise(number, with_new_lines(hunk, _lines_like(hunk, text)))
            self._hunks.renew(number)
            self._total = self._count()

    async def _open(self, number: int) -> None:
        diff, hunk = self._review.diff(number), self._review.hunk(number)
        if diff.action == "add":
            raise MevedelError("This file does not exist yet. All of it is in the review.")
        above = next((at for at, line in enumerate(hunk.lines) if line[0] != " "), 0)
        await self.host.open_file(diff.path, hunk.old_start + above)

    def _count(self) -> Line:
        return counts(self._review.hunks(range(len(self._review))), self.palette)

    def _ask_why(self, entry: TextEntry, of_whole: bool) -> None:
        self.entry, self._of_whole = entry, of_whole
        entry.question = Segment(f"Why reject {_SCOPES[of_whole]}?", self.palette.strong)

    def _keys(self, width: int) -> list[Line]:
        if self.entry:
            return self.entry.lines(width)
        return key_lines(self.keymap.hints("review"), width, self.palette)

    def _hints(self) -> list[Hint]:
        other = ("Tab", _SCOPES[not self._of_whole])
        return [other, *self.entry.hints] if self.entry else []

    def _panes(self, width: int, height: int) -> list[Line]:
        review = self._review
        listed = width >= FILE_LIST_FROM and len(review.diffs) > 1
        split = self._split = min(width // 4, _WIDEST_FILE_LIST) * listed
        hunks = self._hunks.window(width - (split + len(RULE)) * listed, height)
        self._files = scrolled(self._files, review.file, len(review.diffs), height * listed)
        files = [self._file_row(file, split) for file in self._files]
        return beside(files, hunks, split, self.palette) if listed else hunks

    def _file_row(self, file: int, width: int) -> Line:
        review, palette = self._review, self.palette
        numbers = review.numbers(file)
        rejected = [number in review.rejected for number in numbers]
        done = review.accepted.issuperset(numbers)
        mark = Segment("✓ ", palette.success) if done else Segment("○ ", palette.muted)
        if any(rejected):
            mark = Segment("✗ ", palette.error) if all(rejected) else Segment("± ", palette.warning)
        tail = counts(review.hunks(numbers), palette)
        name = [Segment(one_line(final_name(review.diffs[file])))]
        row = spread([mark, *clip_start(name, width - cells(tail) - 4)], tail, width)
        return under(row, palette.selection) if file == review.file else row

    def _status(self) -> str:
        review, unseen = self._review, self._hunks.unseen
        parts = (
            "↓ more" if self._hunks.cut_short else "",
            f"hunk {review.cursor + 1:,} of {len(review):,}",
            f"{unseen:,} not seen" if unseen else "",
            f"{len(review.rejected):,} rejected" if review.rejected else "",
        )
        return " · ".join(filter(None, parts))


def _lines_like(hunk: Hunk, text: str) -> list[str]:
    """The lines of a text. Only in a new file do they carry a CR, which editing must not lose."""
    lines, old = split_lines(text and f"{text}\n"), hunk.new
    if not (old and old[0].endswith("\r")):
        return lines
    return [f"{line}\r" for line in lines[:-1]] + [
        line + "\r" * old[-1].endswith("\r") for line in lines[-1:]
    ]
