"""The `app` actions, as far as they make sense without the full screen."""

from collections.abc import Callable
from functools import partial

from ..commands.submitting import take_back_last
from ..session.controller import Controller
from ..ui.cancelling import Cancelling
from ..ui.command_palette import find_and_run
from ..ui.dialogs.pager import Pager
from ..ui.dialogs.readers import Help, RequestPreview, WholeConversation
from ..ui.help import SCOPES
from ..ui.text.palette import Palette
from .view import View

_HELP_SCOPES = [scope for scope in SCOPES if scope not in ("transcript", "browser")]
_SCROLLING = "Use your terminal's own scrolling here"
_NO_BROWSER = "The browser needs the full screen: run without --inline. Here, @ finds files."
_NO_SEARCH = "Use your terminal's own search here. Ours needs the full screen."
_READERS: dict[str, Callable[[Controller, Palette], Pager]] = {
    "help": partial(Help, scopes=_HELP_SCOPES),
    "preview": RequestPreview,
    "transcript": WholeConversation,
}


class Actions:
    def __init__(self, controller: Controller, view: View, leave: Callable[[], None]) -> None:
        self._controller = controller
        self._view = view
        self._cancelling = Cancelling(controller)
        say = controller.services.say
        self._instant: dict[str, Callable[[], None]] = {
            "cycle_mode": controller.cycle_mode,
            "grant": lambda: view.flash(view.prompt.tray.grant()),
            "edit_queued": partial(take_back_last, controller),
            "interrupt": controller.interrupt,
            "quit": leave,
            "browse": partial(say, _NO_BROWSER),
            "search": partial(say, _NO_SEARCH),
            "page_up": partial(view.flash, _SCROLLING),
            "page_down": partial(view.flash, _SCROLLING),
        }

    async def perform(self, action: str) -> None:
        if reader := _READERS.get(action):
            await self._read(reader(self._controller, self._view.palette))
        elif action == "palette":
            await find_and_run(self._controller)
        elif action == "cancel":
            self._view.flash(await self._cancelling.press())
        else:
            self._instant[action]()

    async def _read(self, pager: Pager) -> None:
        await self._view.screen.printable.wait()
        with self._view.screen.whole():
            await self._view.dialogs.ask(pager)
