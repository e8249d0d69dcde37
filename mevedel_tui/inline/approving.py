"""The two kinds of approval: of a call, and of a patch hunk by hunk."""

import asyncio
from itertools import islice

from rich.segment import Segment

from ..controller.approving import Approving
from ..controller.review import Review
from ..rendering import code
from ..rendering.approval import language_of, option_lines, request_pieces
from ..rendering.lines import Line, clip
from ..rendering.palette import Palette
from ..rendering.scroll import Scroll
from ..values.actions import Keymap
from ..values.approvals import Answer, Approval
from ..values.text import counted, one_line
from ..widgets.review_pages import Pages, Position, language
from .choosing import TextEntry
from .dialog import Dialog
from .fields import Field
from .keyboard import Press
from .screen import Frame


async def approval_dialog(approval: Approval, keymap: Keymap, palette: Palette) -> Dialog[Answer]:
    languages = {language_of(approval), *map(language, approval.diffs)}
    await asyncio.to_thread(lambda: [code.load(each) for each in languages])
    return (PatchReview if approval.diffs else CallApproval)(approval, keymap, palette)


class _Asking(Dialog[Answer]):
    """A line of text may be asked for on the way, under what is being approved."""

    unprompted = True

    def __init__(self, keymap: Keymap, palette: Palette) -> None:
        super().__init__(keymap, palette, Answer(False))
        self._entry: TextEntry | None = None

    async def press(self, press: Press) -> None:
        if not (entry := self._entry):
            self._choose(press)
            return
        await entry.press(press)
        if entry.answer.done():
            self._entry = None
            self._entered(entry.answer.result())

    def frame(self, width: int, height: int) -> Frame:
        if not self._entry:
            return Frame(self._lines(width, height))
        entry = self._entry.frame(width, height)
        return entry.between(self._lines(width, height - len(entry.lines)))

    def keys(self, width: int) -> list[Line]:
        return self._entry.keys(width) if self._entry else self._options(width)

    def _ask(self, title: str, initial: str, problem: str = "") -> None:
        field = Field(self.keymap, initial)
        self._entry = TextEntry(title, field, self.keymap, self.palette, problem)

    def _choose(self, press: Press) -> None:
        raise NotImplementedError

    def _entered(self, text: str | None) -> None:
        raise NotImplementedError

    def _lines(self, width: int, height: int) -> list[Line]:
        raise NotImplementedError

    def _options(self, width: int) -> list[Line]:
        raise NotImplementedError


class CallApproval(_Asking):
    def __init__(self, approval: Approval, keymap: Keymap, palette: Palette) -> None:
        super().__init__(keymap, palette)
        self._flow = Approving(approval)
        self._request = Scroll(request_pieces(self._flow, palette))

    def _choose(self, press: Press) -> None:
        match self.action("approval", press):
            case "scroll_up" | "scroll_down" as action:
                self._request.page(-1 if action == "scroll_up" else 1)
            case str(action):
                self._go_on(self._flow.choose(action))

    def _entered(self, text: str | None) -> None:
        self._go_on(self._flow.enter(text))
        self._request = Scroll(request_pieces(self._flow, self.palette))
        self._request.to_end()  # where the rules are

    def _go_on(self, answer: Answer | None) -> None:
        if answer:
            self.close(answer)
        elif entry := self._flow.entry:
            self._ask(entry.title, entry.initial, entry.problem)

    def _lines(self, width: int, height: int) -> list[Line]:
        request = self._request.window(width, height - 1)
        title = self.title(self._flow.question, self._flow.asker, width)
        more = Segment(f"  {self._request.more}".rstrip(), self.palette.warning)
        return [clip([*title, more], width), *request]

    def _options(self, width: int) -> list[Line]:
        return option_lines(self._flow, self.keymap, width, self.palette)


class PatchReview(_Asking):
    """The hunk at the cursor is always in view, so no key acts on one unseen."""

    def __init__(self, approval: Approval, keymap: Keymap, palette: Palette) -> None:
        super().__init__(keymap, palette)
        self._approval = approval
        self._review = Review(approval)
        self._pages = Pages(self._review, palette, 0)
        self._top = Position(0)
        self._height = 1
        self._below: Position | None = None  # the first row that is out of view

    def refuse(self) -> None:
        self.close(self._review.refusal())

    def _choose(self, press: Press) -> None:
        review = self._review
        match self.action("review", press) or self.action("app", press):
            case "previous" | "page_up":
                self._back()
            case "next" | "page_down":
                self._onward()
            case "previous_file" | "next_file" as action:
                review.move_file(1 if action == "next_file" else -1)
            case "accept":
                review.accept()
            case "reject":
                review.reject()
            case "explain":
                self._ask("Why reject this hunk?", review.why)
            case "apply" | "apply_always" as action:
                self.close(review.answer(always=action == "apply_always"))
            case "reject_all":
                self.refuse()

    def _entered(self, text: str | None) -> None:
        if text is not None:
            self._review.reject(text)

    def _onward(self) -> None:
        """Through the rest of a tall hunk first."""
        if self._below and self._below.hunk == self._review.cursor:
            self._top, self._below = self._below, None
        else:
            self._review.move(1)

    def _back(self) -> None:
        if self._top > (start := Position(self._review.cursor)):
            self._top = max(self._pages.above(self._top, self._height), start)
        else:
            self._review.move(-1)

    def _lines(self, width: int, height: int) -> list[Line]:
        if width != self._pages.width:
            self._pages = Pages(self._review, self.palette, width)
            self._top = self._top._replace(row=0)
        self._height = max(height - 2, 1)
        rows = self._window()
        reason = Segment(one_line(f"Asking because {self._approval.reason}."), self.palette.muted)
        title = self.title("Review patch", self._status(), width)
        return [title, clip([reason], width), *rows]

    def _window(self) -> list[Line]:
        """It stays where it is while the whole hunk at the cursor is in it."""
        cursor = self._review.cursor
        rows = list(islice(self._pages.rows(self._top), self._height + 1))
        self._below = rows[-1][0] if len(rows) > self._height else None
        cut = self._below and self._below.hunk <= cursor
        if self._top.hunk > cursor or (self._top.hunk < cursor and cut):
            self._top = Position(cursor)
            return self._window()
        return [line for _, line in rows[: self._height]]

    def _status(self) -> str:
        review = self._review
        parts = (
            Approving(self._approval).asker,
            counted(len(review.diffs), "file"),
            f"hunk {review.cursor + 1:,} of {len(review):,}",
            f"{len(review.rejected):,} rejected" if review.rejected else "",
            "↓ more" if self._below else "",
            review.diff(review.cursor).path,
        )
        return " · ".join(filter(None, parts))

    def _options(self, width: int) -> list[Line]:
        return self.hints(self.keymap.hints("review"), width)
