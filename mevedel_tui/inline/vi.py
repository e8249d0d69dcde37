"""Vi keys. Insert mode is the composer as it is; the other modes are prompt_toolkit's.

They work on a copy of the text, and the composer takes over the result, so bindings and undo hold.
"""

import math

from prompt_toolkit.application import Application
from prompt_toolkit.application.current import set_app
from prompt_toolkit.buffer import Buffer
from prompt_toolkit.clipboard import ClipboardData
from prompt_toolkit.document import Document
from prompt_toolkit.enums import EditingMode
from prompt_toolkit.input import DummyInput
from prompt_toolkit.key_binding import KeyPress
from prompt_toolkit.key_binding.vi_state import InputMode
from prompt_toolkit.keys import Keys
from prompt_toolkit.layout import BufferControl, Layout, Window
from prompt_toolkit.output import DummyOutput

from ..ui.composer.composer import Composer
from ..ui.composer.editor import difference
from ..ui.presses import Key
from ..values.draft import Draft

_COMPOSER_ACTIONS = {  # what the copy knows nothing of
    "u": "undo",
    "ctrl+r": "redo",
    "k": "up",
    "j": "down",
    "slash": "search_history",
    "question_mark": "search_history",
}
_NAMED_KEYS = {
    name: Keys[name.capitalize()] for name in "escape backspace left right up down".split()
}
_ESCAPE = Key("escape")


class Vi:
    def __init__(self, composer: Composer) -> None:
        self._composer = composer
        self._buffer = Buffer()
        self._app: Application[None] = Application(
            Layout(Window(BufferControl(self._buffer))),
            editing_mode=EditingMode.VI,
            input=DummyInput(),
            output=DummyOutput(),
        )
        self._app.timeoutlen = math.inf  # `d` waits for its motion as long as it takes
        self._yanked_paste = False
        composer.watch(self._drop_stale_selection)

    @property
    def mode(self) -> str:
        if self._composer.searching:
            return "insert"
        if self._buffer.selection_state:
            return "visual"
        modes = {InputMode.NAVIGATION: "normal", InputMode.INSERT: "insert"}
        return modes.get(self._app.vi_state.input_mode, "replace")

    @property
    def selection(self) -> tuple[int, int] | None:
        if not self._buffer.selection_state:
            return None
        with set_app(self._app):
            ranges = list(self._buffer.document.selection_ranges())
        return ranges[0][0], ranges[-1][1]

    def begin_again(self) -> None:
        self._buffer.reset()
        self._app.key_processor.reset()
        self._app.vi_state.reset()

    async def press(self, key: Key) -> bool:
        """Handle a key as vi does.

        False if the key keeps its usual job, as Esc does once there is no mode to leave.
        """
        if self._composer.searching or (self.mode == "insert" and key.name != "escape"):
            return False
        if self._at_rest and (action := _COMPOSER_ACTIONS.get(key.name)):
            await self._composer.perform(action)
            key = _ESCAPE  # brings the cursor back from past the end of its line
        elif self._at_rest and not (key.text or key.name == "backspace"):
            return False
        elif self.mode == "insert":
            await self._composer.perform("dismiss")
        if named := _NAMED_KEYS.get(key.name) or key.text:
            await self._edit(KeyPress(named))
        return bool(named)

    @property
    def _at_rest(self) -> bool:
        keys = self._app.key_processor
        begun = keys.key_buffer or keys.arg or self._app.vi_state.operator_func
        return self.mode == "normal" and not begun

    def _drop_stale_selection(self) -> None:
        if self._buffer.selection_state and self._buffer.text != self._composer.draft.text:
            self._buffer.exit_selection()

    async def _edit(self, key: KeyPress) -> None:
        composer, buffer, clipboard = self._composer, self._buffer, self._app.clipboard
        draft, yanked = composer.draft, clipboard.get_data()
        if (buffer.text, buffer.cursor_position) != (draft.text, composer.cursor):
            buffer.document = Document(draft.text, composer.cursor)
        with set_app(self._app):
            self._app.key_processor.feed(key)
            self._app.key_processor.process_keys()
        if (now := clipboard.get_data()).text != yanked.text:
            self._keep_pastes(draft, now)
        start, end, added = difference(draft.text, buffer.text, buffer.cursor_position)
        if self._yanked_paste and added and start == end and key.data in "pP":
            composer.move(start)
            await composer.paste(added)
        elif not composer.searching:
            composer.sync(buffer.text, buffer.cursor_position)
            composer.move(composer.cursor)  # ends the undo step, and closes the menu

    def _keep_pastes(self, draft: Draft, yanked: ClipboardData) -> None:
        """A folded paste is yanked with its text, and what was pasted is put back as a paste."""
        size = len(yanked.text)
        start = draft.text.find(yanked.text, max(self._composer.cursor - size, 0))
        fragment = draft.slice(start, start + size) if start >= 0 else Draft()
        self._yanked_paste = bool(fragment.pastes)
        if fragment.pastes:
            self._app.clipboard.set_data(ClipboardData(fragment.unfolded().text, yanked.type))
