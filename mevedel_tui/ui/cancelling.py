"""What Ctrl+C does: the least drastic thing that there is to do. One press alone never quits."""

import math
from time import monotonic

from ..session.controller import Controller

AGAIN_SECONDS = 2.0  # within which a second press quits


class Cancelling:
    def __init__(self, controller: Controller) -> None:
        self._controller = controller
        self._armed_until = -math.inf

    async def press(self) -> str:
        """Returns a hint for the user, if there is one."""
        controller, composer = self._controller, self._controller.composer
        armed, self._armed_until = monotonic() < self._armed_until, -math.inf
        if composer.selection:
            await composer.perform("copy")
            return "Copied the selection"
        if composer.searching:
            composer.set_aside()
            return ""
        if composer.draft.text:
            composer.set_aside()
            return f"Set aside. {controller.keymap.label('composer.up')} brings it back"
        if armed:
            await controller.front.perform("quit")
            return ""
        controller.interrupt()
        self._armed_until = monotonic() + AGAIN_SECONDS
        return f"{controller.keymap.label('app.cancel')} again quits"
