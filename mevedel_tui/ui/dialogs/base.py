"""What a front needs of a dialog. The front draws the edges around it, and gives it the keys."""

import asyncio
import math
import time
from collections.abc import Callable, Coroutine, Sequence
from typing import Any, Generic, Protocol, TypeVar

from msgspec import Struct
from rich.segment import Segment

from ...values.actions import Keymap
from ...values.text import one_line
from ..presses import Press
from ..text.chrome import Hint, hints_line
from ..text.lines import Line, clip
from ..text.palette import Palette

OPENING_SECONDS = 0.35  # nobody reads a question and answers it sooner
TYPING_SECONDS = 1.0  # a pause that ends typing
EDGE_ROWS = 2  # the title's, and the hints'
_STILL_TYPING = "Pause to answer. Your keys still go where you were typing."
_SECOND_ENTER = "You were typing, so it takes a second {} to answer"

T = TypeVar("T")


class TypingGuard:
    """Keeps typing from answering a dialog.

    A dialog that opens under the user's hands listens only after a pause. Until then keys go where
    they went before, so that typing is never taken for an answer.
    """

    def __init__(self) -> None:
        self.typing = False  # what it last waited for was the end of typing
        self.returning = False  # the user has just closed something that lay over the dialog
        self._until = -math.inf
        self._timer: asyncio.TimerHandle | None = None

    @property
    def up(self) -> bool:
        return self._timer is not None

    def holds(self, press: Press) -> bool:
        """Whether a key came too soon to count.

        A key is judged by when it was typed, however long it has waited since.
        """
        return press.time < self._until

    def hold_earlier_keys(self) -> None:
        """Count no key that has been typed by now. Later ones need no pause."""
        self._until = max(self._until, time.monotonic())

    def wait(self, typing: bool, then: Callable[[], None], returning: bool = False) -> None:
        """Start the pause again."""
        seconds = TYPING_SECONDS if typing else OPENING_SECONDS
        self.typing, self._until = typing, time.monotonic() + seconds
        self.returning = returning
        if self._timer:
            self._timer.cancel()
        self._timer = asyncio.get_running_loop().call_later(seconds, self._lower, then)

    def _lower(self, then: Callable[[], None]) -> None:
        self._timer = None
        then()


class DialogContent(Struct, frozen=True):
    """What a dialog shows. The texts may come from outside."""

    title: str
    body: list[Line]
    hints: list[Hint]
    corner: str = ""  # opposite the title
    foot: str = ""  # opposite the hints
    keys: Sequence[Line] = ()  # under the body: those that answer


class DialogHost(Protocol):
    """The ways out of a dialog that leave it unanswered."""

    async def edit(self, text: str, name: str) -> str:
        """The text as the user leaves it in their editor, in a file of this name."""

    async def open_file(self, path: str, line: int | None = None) -> None: ...

    def step_out(self, errand: Coroutine[Any, Any, None]) -> None:
        """Run such work in the background, and then return to the dialog."""


class Dialog(Generic[T]):
    """Takes keys and draws lines until `answer` is set. The answer is None if it was cancelled."""

    host: DialogHost  # from the moment that it is shown
    unprompted = False  # it may open while the user is typing
    whole = False  # it takes the whole screen

    def __init__(self, keymap: Keymap, palette: Palette) -> None:
        self.answer: asyncio.Future[T | None] = asyncio.get_running_loop().create_future()
        self.keymap = keymap
        self.palette = palette
        self.guard = TypingGuard()
        self._cut_in = False  # it took the keys from a sentence, which the next Enter may end
        self._wants_second_enter = False
        # The front sets these when it shows the dialog.
        self.side_keys: list[Hint] = []  # those that open something over it
        self.redraw: Callable[[], None] = lambda: None
        self.give_back: Callable[[Press], None] = lambda _: None  # to the composer

    async def prepare(self) -> None:
        """Load what the first drawing would otherwise block on, such as a language."""

    async def keep_up(self) -> None:
        """Do its background work, which is cancelled when it closes."""

    def sheet(self, width: int, height: int) -> DialogContent:
        """Draw the dialog, with this much room for its body and its keys."""
        raise NotImplementedError

    async def take(self, press: Press) -> bool:
        """Handle a key or a paste. False if the dialog has no use for it."""
        raise NotImplementedError

    def wheel(self, rows: int, y: int) -> None:
        """Handle the mouse wheel. `y` counts from the first line of the body."""

    def click(self, x: int, y: int) -> None:
        """Handle a click in the body."""

    def close(self, answer: T | None = None) -> None:
        if not self.answer.done():
            self.answer.set_result(answer)

    def hold(self, typing: bool) -> None:
        """If it is unprompted, have it wait for a pause from now on."""
        if self.unprompted:
            self.guard.wait(typing, self.redraw)
            self._cut_in |= typing

    def resume(self, typing: bool) -> None:
        """Wait for a pause, so that one key too many for what lay over it is no answer."""
        self.hold(typing)
        if self.unprompted:
            self.guard.wait(False, self.redraw, returning=True)

    def footer(self, hints: list[Hint], width: int) -> Line:
        if self._wants_second_enter:
            text = _SECOND_ENTER.format(self.keymap.label("picker.choose"))
            return clip([Segment(text, self.palette.accent)], width)
        if self.guard.up and self.guard.typing:
            return [Segment(_STILL_TYPING, self.palette.warning)]
        if self.unprompted and not self.guard.up:
            hints = [*hints[:-1], *self.side_keys, *hints[-1:]]
        return hints_line(hints, width, self.palette)

    def aside(self, text: str) -> Line:
        return [Segment(one_line(text), self.palette.muted)] if text else []
