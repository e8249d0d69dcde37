"""A dialog that opens under the user's hands listens only after a pause.

Until then keys go where they went before, so that typing is never taken for an answer.
"""

import asyncio
import math
import time
from collections.abc import Callable

from ..presses import Press

OPENING_SECONDS = 0.35  # nobody reads a question and answers it sooner
TYPING_SECONDS = 1.0  # a pause that ends typing


class Guard:
    def __init__(self) -> None:
        self.typing = False  # what it last waited for was the end of typing
        self._until = -math.inf
        self._timer: asyncio.TimerHandle | None = None

    @property
    def up(self) -> bool:
        return self._timer is not None

    def holds(self, press: Press) -> bool:
        """A key is judged by when it was typed, however long it has waited since."""
        return press.time < self._until

    def wait(self, typing: bool, then: Callable[[], None]) -> None:
        """Start the pause again."""
        seconds = TYPING_SECONDS if typing else OPENING_SECONDS
        self.typing, self._until = typing, time.monotonic() + seconds
        if self._timer:
            self._timer.cancel()
        self._timer = asyncio.get_running_loop().call_later(seconds, self._lower, then)

    def _lower(self, then: Callable[[], None]) -> None:
        self._timer = None
        then()
