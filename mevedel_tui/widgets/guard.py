"""A dialog that opens under the user's hands does not take their typing for an answer.

It listens only after a pause. Until then each key is posted as `KeyHeld`, which bubbles to the app
to be passed on to the composer, and the screen has the CSS class `-guarded`.
"""

import math
import time
from typing import TypeVar

from textual import events
from textual.message import Message
from textual.screen import ModalScreen
from textual.timer import Timer

OPENING_SECONDS = 0.35  # nobody reads a question and answers it sooner
TYPING_SECONDS = 1.0  # a pause that ends typing

T = TypeVar("T")


class KeyHeld(Message):
    def __init__(self, key: str, character: str | None) -> None:
        super().__init__()
        self.key = key
        self.character = character


class GuardedScreen(ModalScreen[T]):
    """A focused child would get keys first, so focus nothing before `guard_changed` allows it."""

    AUTO_FOCUS = ""

    def __init__(self) -> None:
        super().__init__(classes="-guarded")
        self.typing = False  # set it before showing the dialog, if a draft is being written
        self._deadline = math.inf
        self._pause: Timer | None = None

    @property
    def guarded(self) -> bool:
        return self.has_class("-guarded")

    def guard_changed(self) -> None:
        """Called when a key is held and when the dialog starts to listen."""

    def on_mount(self) -> None:
        self._wait()

    async def on_event(self, event: events.Event) -> None:
        # A key is judged by when it was typed, however long it has waited in the queue.
        if isinstance(event, events.Key) and event.time < self._deadline:
            self.typing = True
            self.post_message(KeyHeld(event.key, event.character))
            self._wait()
        elif not isinstance(event, events.Key) or self.is_active:  # else it is answered already
            await super().on_event(event)

    def _wait(self) -> None:
        seconds = TYPING_SECONDS if self.typing else OPENING_SECONDS
        self._deadline = time.monotonic() + seconds
        if self._pause:
            self._pause.stop()
        self._pause = self.set_timer(seconds, self._listen)
        self._set_guarded(True)

    def _listen(self) -> None:
        self._set_guarded(False)

    def _set_guarded(self, guarded: bool) -> None:
        self.set_class(guarded, "-guarded")
        self.guard_changed()
