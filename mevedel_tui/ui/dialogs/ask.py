"""The model's question. It opens by itself, so no single key answers it and no word picks.

Nothing is chosen at first. The arrows, a click or an option's number mark one, other typing is an
answer in the user's own words, and only Enter sends either.
"""

from functools import partial

from rich.segment import Segment

from ...values.actions import Keymap
from ...values.text import one_line
from ..line_input import LineInput
from ..presses import Key, Press
from ..text.lines import Line, clip, fill, hang, wrap
from ..text.palette import Palette
from ..text.scroll import WHEEL_LINES, Scroll, blank, text_pieces
from .base import Dialog, DialogContent

_SCROLLS = {"scroll_up": -1, "page_up": -1, "scroll_down": 1, "page_down": 1}


class AskDialog(Dialog[str]):
    unprompted = True

    def __init__(
        self, question: str, options: tuple[str, ...], keymap: Keymap, palette: Palette
    ) -> None:
        super().__init__(keymap, palette)
        self._options = options
        # Among options such as `2 workers`, a typed 2 must not mean the second.
        numbered = not any(option.lstrip()[:1].isdigit() for option in options)
        self._numbers = [str(at + 1) for at in range(len(options)) if numbered]
        self._marked: int | None = None
        self._field = LineInput(keymap)
        asked = [*text_pieces(question, "", palette), blank]
        self._first_option = len(asked)
        self._scroll = Scroll([*asked, *(partial(self._option, at) for at in range(len(options)))])
        self.answer.add_done_callback(lambda _: self._keep_words())

    def sheet(self, width: int, height: int) -> DialogContent:
        label = self.keymap.label
        invitation = "Or write your own answer" if self._options else "Your answer"
        field = self._field.lines(width, self.palette, invitation)
        body = self._scroll.window(width, height - len(field))
        hints = [
            (label("picker.previous") + label("picker.next") if self._options else "", "choose"),
            (label("picker.page_down") if self._scroll.more else "", "scroll"),
            (label("picker.choose") if self._chosen else "", "answer"),
            (label("picker.cancel"), "interrupt the turn"),
        ]
        return DialogContent("The model asks", [*body, *field], hints, foot=self._scroll.more)

    async def take(self, press: Press) -> bool:
        action = None if press.text else self.keymap.action("picker", press.name)
        self._wants_second_enter = False
        if action == "choose":
            self._send()
        elif action == "cancel":
            self.close()
        elif action in ("previous", "next"):
            self._step(1 if action == "next" else -1)
        elif action in _SCROLLS:
            page = self._scroll.page_rows
            self._scroll.move(
                _SCROLLS[action] * (page if "page" in action else min(WHEEL_LINES, page))
            )
        elif self._field.take(press):
            typed = self._field.text.strip()
            self._mark(self._numbers.index(typed) if typed in self._numbers else None)
        else:
            return False
        return True

    def wheel(self, rows: int, y: int) -> None:
        self._scroll.move(rows)

    def click(self, x: int, y: int) -> None:
        if 0 <= y < len(self._scroll.shown):
            at = self._scroll.shown[y][0] - self._first_option
            self._mark(at if at >= 0 else None)

    @property
    def _chosen(self) -> str:
        return self._field.text.strip() if self._marked is None else self._options[self._marked]

    def _send(self) -> None:
        """The words may be the end of a message that the question cut into, so that asks twice."""
        if (answer := self._chosen) and self._cut_in:
            self._cut_in, self._wants_second_enter = False, True
        elif answer:
            self.close(answer)

    def _step(self, by: int) -> None:
        """The field is the stop after the last option."""
        count = len(self._options)
        at = ((count if self._marked is None else self._marked) + by) % (count + 1)
        self._mark(at if at < count else None)
        self._cut_in = self._cut_in and bool(self._field.text)

    def _mark(self, at: int | None) -> None:
        self._marked = at
        self._scroll.forget()
        if at is not None:
            piece = self._first_option + at
            self._scroll.reveal((piece, 0), (piece + 1, 0))

    def _option(self, at: int, width: int) -> list[Line]:
        palette, marked = self.palette, at == self._marked
        number = f"{self._numbers[at]}. " if self._numbers else "- "
        lead = [Segment("❯ " if marked else "  ", palette.heading), Segment(number, palette.muted)]
        text = wrap([Segment(one_line(self._options[at]))], max(width - 2 - len(number), 1))
        lines = [clip(line, width) for line in hang(text, lead)]
        return [fill(line, width, palette.selection) for line in lines] if marked else lines

    def _keep_words(self) -> None:
        """What was typed, and is not the answer, goes to the composer."""
        answer = None if self.answer.cancelled() else self.answer.result()
        if (words := self._field.text).strip() not in ("", answer, *self._numbers):
            self.give_back(Key("", words))
