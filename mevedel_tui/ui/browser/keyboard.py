"""What each key does in the browser.

A key acts on what the keys before it led to, however fast they were typed. But no key waits
long for a slow read, and those that close wait for none.
"""

from collections.abc import Callable
from functools import partial

from ...values.errors import MevedelError, described
from ..interface import Interface
from ..presses import Pasted, Press
from ..text.scroll import Scroll
from .actions import BrowserActions, HandOver
from .browser import Browser
from .frame import Frame, cancel_closes
from .items import HOME
from .list_state import Asked
from .preview_state import LAST_LINE
from .prompt import QueryPrompt

PATIENCE_SECONDS = 0.5  # of a read, for the keys that are typed ahead of it
MARKS_PATIENCE_SECONDS = 3

_PROMPT_MOVES = {"previous": "up", "next": "down", "page_up": "page_up", "page_down": "page_down"}
_PROMPTS: tuple[Asked, ...] = ("filter", "search", "go")


class BrowserKeys:
    def __init__(
        self, interface: Interface, browser: Browser, frame: Frame, hand_over: HandOver
    ) -> None:
        self.closed = False
        self._frame = frame
        self._browser = browser
        self._keymap = interface.keymap
        self._actions = BrowserActions(interface, browser, hand_over).by_name
        self._commands: dict[str, Callable[[], object]] = {
            **{name: partial(self._ask, name) for name in _PROMPTS},
            "open": browser.open,
            "leave": browser.leave,
            "switch": browser.switch,
            "home": partial(browser.enter, HOME),
            "previous_tab": partial(browser.next_tab, -1),
            "next_tab": partial(browser.next_tab, 1),
            "back": partial(browser.travel, -1),
            "forward": partial(browser.travel, 1),
            "select": partial(self._select, 0),
            "select_up": partial(self._select, -1),
            "select_down": partial(self._select, 1),
            "source": self._toggle_source,
            "next_mark": partial(browser.go_to_mark, 1),
            "previous_mark": partial(browser.go_to_mark, -1),
            "zoom": self._zoom,
            "refresh": browser.refresh,
            "help": frame.open_help,
            "cancel": self._cancel,
            "close": self._close,
        }

    def asks(self, key: str) -> bool:
        """Whether the key may open a dialog."""
        asking = ("reference", "directive", "retag", "delete")
        return not self._frame.prompt and self._keymap.action("browser", key) in asking

    async def take(self, press: Press) -> None:
        self._browser.say("")
        try:
            if prompt := self._frame.prompt:
                await self._press_in_prompt(prompt, press)
            elif action := self._keymap.action("browser", press.name):
                await self.perform(action)
            elif isinstance(press, Pasted):
                self._ask("go").take(press)
        except (MevedelError, OSError) as error:
            self._browser.say(described(error), "error")
        self._browser.changed()

    async def perform(self, action: str) -> None:
        if scroll := self._frame.help:
            return self._act_on_help(scroll, action)
        if action not in ("cancel", "close", "help", "back", *_PROMPTS):
            await self.settled(preview=action in self._actions or action.startswith("select"))
        if action.endswith("_mark") and (reader := self._browser.reader):
            await reader.task.settled(PATIENCE_SECONDS)
            await reader.marking.settled(MARKS_PATIENCE_SECONDS)
        if action in self._actions:
            self.closed = await self._actions[action]()
        elif command := self._commands.get(action):
            command()
        else:
            self._move(action)

    async def settled(self, preview: bool = False) -> None:
        listing = self._browser.listing
        if not listing.fresh:
            await listing.task.settled(PATIENCE_SECONDS)
        reader = listing.reader
        if reader and (preview or listing.inside) and not reader.has_arrived:
            await reader.task.settled(PATIENCE_SECONDS)
        if listing.inside:
            await self._frame.preview.ready_to_scroll(PATIENCE_SECONDS)

    def _distance(self, action: str) -> int:
        page = max(1, self._frame.height - 2)
        size = {"up": 1, "down": 1, "top": LAST_LINE, "bottom": LAST_LINE}.get(action, page)
        return -size if action.endswith(("up", "top")) else size

    def _move(self, action: str) -> None:
        listing, frame, rows = self._browser.listing, self._frame, self._distance(action)
        if not (listing.inside and listing.reader):
            (frame.scroll_list if action.startswith("page") else listing.move)(rows)
        elif action.startswith("page") or listing.reader.rendered:
            frame.preview.scroll(rows)
        else:
            listing.reader.move(rows)

    def _select(self, lines: int) -> None:
        listing, reader = self._browser.listing, self._browser.reader
        if not (reader and reader.text):
            raise MevedelError("There are no lines to select here. Choose a text first.")
        listing.inside = True
        if lines:
            reader.extend(lines)
        else:
            reader.toggle_selection()

    def _toggle_source(self) -> None:
        if not ((reader := self._browser.reader) and reader.can_render):
            raise MevedelError("Only a Markdown text of up to 512 KiB has a rendered form.")
        reader.show_source(reader.rendered)

    def _zoom(self) -> None:
        self._frame.zoomed = not self._frame.zoomed

    def _act_on_help(self, scroll: Scroll, action: str) -> None:
        if action in ("up", "down", "page_up", "page_down", "top", "bottom"):
            scroll.move(self._distance(action))
        else:
            self._frame.help = None

    def _cancel(self) -> None:
        if cancel_closes(self._browser):
            self._close()
        elif (reader := self._browser.reader) and reader.selection:
            reader.anchor = None
        else:
            self._browser.leave()

    def _close(self) -> None:
        self.closed = True

    def _ask(self, asked: Asked) -> QueryPrompt:
        self._frame.prompt, self._frame.help = QueryPrompt(self._browser, asked, self._keymap), None
        return self._frame.prompt

    async def _press_in_prompt(self, prompt: QueryPrompt, press: Press) -> None:
        action = None if press.text else self._keymap.action("picker", press.name)
        command = self._keymap.action("composer", press.name)
        if action in _PROMPT_MOVES:
            await self.settled()
            self._move(_PROMPT_MOVES[action])
        elif action == "choose":
            await prompt.accept()
            self._frame.prompt = None
        elif command == "complete" and prompt.asked == "go":
            await prompt.complete()
        elif command == "complete":
            self._frame.end_prompt()
        elif action == "cancel" or (command == "delete_left" and not prompt.input.text):
            prompt.cancel()
            self._frame.prompt = None
        elif not prompt.take(press) and not command:
            self.closed = self._keymap.action("browser", press.name) == "close"
