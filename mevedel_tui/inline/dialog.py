"""Questions that take the prompt's place. One that opens unasked listens only after a pause.

Until then keys go where they went before, so that typing is never taken for an answer.
"""

import asyncio
import math
import time
from collections.abc import Callable
from typing import Any, Generic, TypeVar

from rich.segment import Segment

from ..rendering.chrome import Hint, flowed, hint
from ..rendering.lines import Line, clip
from ..rendering.palette import Palette
from ..values.actions import Keymap
from ..values.text import one_line
from .keyboard import Press
from .keys import Key
from .screen import Frame

OPENING_SECONDS = 0.35
TYPING_SECONDS = 1.0

T = TypeVar("T")


class Dialog(Generic[T]):
    unprompted = False

    def __init__(self, keymap: Keymap, palette: Palette, refusal: T) -> None:
        self.answer: asyncio.Future[T] = asyncio.get_running_loop().create_future()
        self.keymap = keymap
        self.palette = palette
        self._refusal = refusal

    async def press(self, press: Press) -> None:
        raise NotImplementedError

    def frame(self, width: int, height: int) -> Frame:
        raise NotImplementedError

    def keys(self, width: int) -> list[Line]:
        """The lines that name its keys, which show only while they work."""
        raise NotImplementedError

    def refuse(self) -> None:
        self.close(self._refusal)

    def close(self, answer: T) -> None:
        if not self.answer.done():
            self.answer.set_result(answer)

    def action(self, scope: str, press: Press) -> str | None:
        return self.keymap.action(scope, press.name) if isinstance(press, Key) else None

    def hints(self, hints: list[Hint], width: int) -> list[Line]:
        ink = self.palette.heading
        return flowed((hint(key, word, ink, self.palette) for key, word in hints if key), width)

    def title(self, text: str, note: str, width: int) -> Line:
        aside = [Segment(f"  {one_line(note)}", self.palette.muted)] if note else []
        return clip([Segment(one_line(text), self.palette.heading), *aside], width)


class Dialogs:
    """A stack, since an approval can come while a list is open."""

    def __init__(self, changed: Callable[[], None]) -> None:
        self.typing = False  # whether the top one waits for typing to stop
        self._changed = changed
        self._deadlines: dict[Dialog[Any], float] = {}  # from when each listens
        self._pause: asyncio.TimerHandle | None = None

    @property
    def top(self) -> Dialog[Any] | None:
        return self.listener(math.inf)

    def listener(self, when: float) -> Dialog[Any] | None:
        """For a key, which is judged by when it was typed, however long it has waited since."""
        newest_first = reversed(self._deadlines.items())
        return next((d for d, start in newest_first if when >= start and not d.answer.done()), None)

    async def ask(self, dialog: Dialog[T], typing: bool = False) -> T:
        self._deadlines[dialog] = -math.inf
        self.hold(typing)
        try:
            return await dialog.answer
        finally:
            del self._deadlines[dialog]
            self.hold(typing=False)  # a second press of the answering key is not for the next

    def hold(self, typing: bool) -> None:
        """Start the pause again."""
        if (top := self.top) and top.unprompted:
            seconds, self.typing = TYPING_SECONDS if typing else OPENING_SECONDS, typing
            self._deadlines[top] = time.monotonic() + seconds
            if self._pause:
                self._pause.cancel()
            self._pause = asyncio.get_running_loop().call_later(seconds + 0.001, self._changed)
        self._changed()
