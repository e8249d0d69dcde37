"""What each key does in the browser.

A key acts on what the keys before it led to, however fast they were typed. But no key waits
long for a slow read, and those that close wait for none.
"""

from collections.abc import Callable
from functools import partial

from ...session.controller import Controller
from ...values.errors import MevedelError, described
from .actions import Actions, HandOver
from .browser import Browser
from .contents import LAST_LINE
from .items import HOME
from .list_state import Asked
from .prompt import Prompt

PATIENCE_SECONDS = 0.5  # of a read, for the keys that are typed ahead of it

_PROMPT_MOVES = {"previous": "up", "next": "down", "page_up": "page_up", "page_down": "page_down"}
_PROMPTS: tuple[Asked, ...] = ("filter", "search", "go")


class Keyboard:
    def __init__(self, controller: Controller, browser: Browser, hand_over: HandOver) -> None:
        self.prompt: Prompt | None = None
        self.help_top: int | None = None  # the first row in view, while the help is open
        self.zoomed = False
        self.closed = False
        self.page = 20  # rows in view, as the front says
        self._browser = browser
        self._keymap = controller.keymap
        self._actions = Actions(controller, browser, hand_over).by_name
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
            "zoom": self._zoom,
            "refresh": browser.refresh,
            "help": self._show_help,
            "cancel": self._cancel,
            "close": self._close,
        }

    @property
    def cancel_closes(self) -> bool:
        """A text that a link opened is left the way it was entered, in one step."""
        browser, shelf = self._browser, self._browser.shelf
        if shelf.reader and shelf.reader.selection:
            return False
        return browser.at_the_link or not (shelf.inside or shelf.asked)

    def asks(self, key: str) -> bool:
        """Whether the key may open a dialog."""
        asking = ("reference", "directive", "retag", "delete")
        return not self.prompt and self._keymap.action("browser", key) in asking

    async def press(self, key: str, text: str = "") -> None:
        """`text` is what the key types. A paste has text and no key."""
        self._browser.say("")
        try:
            if self.prompt:
                await self._press_in_prompt(self.prompt, key, text)
            elif action := self._keymap.action("browser", key):
                await self.perform(action)
            elif text and not key:
                self._ask("go").type(text.strip())
        except (MevedelError, OSError) as error:
            self._browser.say(described(error), "error")
        self._browser.changed()

    async def perform(self, action: str) -> None:
        if self.help_top is not None:
            return self._act_on_help(self.help_top, action)
        if action not in ("cancel", "close", "help", "back", *_PROMPTS):
            await self.settled(preview=action in self._actions or action.startswith("select"))
        if action in self._actions:
            self.closed = await self._actions[action]()
        elif command := self._commands.get(action):
            command()
        else:
            self._move(action)

    async def settled(self, preview: bool = False) -> None:
        shelf = self._browser.shelf
        if not shelf.fresh:
            await shelf.job.settled(PATIENCE_SECONDS)
        reader = shelf.reader
        if reader and (preview or shelf.inside) and not reader.has_arrived:
            await reader.job.settled(PATIENCE_SECONDS)

    def _distance(self, action: str) -> int:
        size = {"up": 1, "down": 1, "top": LAST_LINE, "bottom": LAST_LINE}.get(action, self.page)
        return -size if action.endswith(("up", "top")) else size

    def _move(self, action: str) -> None:
        shelf = self._browser.shelf
        moved = shelf.reader if shelf.inside and shelf.reader else shelf
        (moved.scroll if action.startswith("page") else moved.move)(self._distance(action))

    def _select(self, lines: int) -> None:
        shelf, reader = self._browser.shelf, self._browser.reader
        if not (reader and reader.text):
            raise MevedelError("There are no lines to select here. Choose a text first.")
        shelf.inside = True
        if lines:
            reader.extend(lines)
        else:
            reader.toggle_selection()

    def _toggle_source(self) -> None:
        if not ((reader := self._browser.reader) and reader.can_render):
            raise MevedelError("Only a Markdown text of up to 512 KiB has a rendered form.")
        reader.show_source(reader.rendered)

    def _zoom(self) -> None:
        self.zoomed = not self.zoomed

    def _show_help(self) -> None:
        self.help_top = 0

    def _act_on_help(self, top: int, action: str) -> None:
        scrolls = action in ("up", "down", "page_up", "page_down", "top", "bottom")
        self.help_top = max(0, top + self._distance(action)) if scrolls else None

    def _cancel(self) -> None:
        if self.cancel_closes:
            self._close()
        elif (reader := self._browser.reader) and reader.selection:
            reader.anchor = None
        else:
            self._browser.leave()

    def _close(self) -> None:
        self.closed = True

    def _ask(self, asked: Asked) -> Prompt:
        self.prompt, self.help_top = Prompt(self._browser, asked), None
        return self.prompt

    async def _press_in_prompt(self, prompt: Prompt, key: str, text: str) -> None:
        action, command = self._keymap.action("picker", key), self._keymap.action("composer", key)
        if text:
            prompt.type(text)
        elif action in _PROMPT_MOVES:
            await self.settled()
            self._move(_PROMPT_MOVES[action])
        elif action == "choose":
            await prompt.accept()
            self.prompt = None
        elif command == "complete" and prompt.asked == "go":
            await prompt.complete()
        elif command == "complete":
            self.end_prompt()
        elif action == "cancel" or (command == "delete_left" and not prompt.editor.text):
            prompt.cancel()
            self.prompt = None
        elif command:
            prompt.edit(command)
        else:
            self.closed = self._keymap.action("browser", key) == "close"

    def end_prompt(self) -> None:
        """Stop typing, and leave the results in the list."""
        if self.prompt:
            self.prompt.keep()
        self.prompt = None
