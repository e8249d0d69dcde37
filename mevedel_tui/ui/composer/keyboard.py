"""What a key or a paste does to the composer, in either front."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext

from msgspec import Struct

from ...values.actions import Keymap
from ..presses import Key, Pasted, Press, Presses
from .composer import Composer
from .readline import COMMANDS


class ComposerKeys(Struct, frozen=True):
    composer: Composer
    keymap: Keymap
    waiting: Presses
    send: Callable[[bool], None]  # True queues it
    quit: Callable[[], None]
    lend_terminal: Callable[[], AbstractContextManager[None]]

    async def take(self, press: Press) -> bool:
        """Handle a key or a paste. False if the composer has no use for it."""
        if self.composer.vi and isinstance(press, Key):
            press = await self._escaped(press)
            if await self.composer.press_vi(press):
                return True
        if isinstance(press, Pasted):
            await self.composer.paste(press.text)
        elif self._types(press):  # a paste that is not bracketed is one edit, not thousands
            burst = (press, *self.waiting.burst(press, self._types))
            self.composer.type("".join(each.text for each in burst), press.time)
        else:
            return await self._perform(self.keymap.action("composer", press.name))
        return True

    def action(self, key: Key) -> str | None:
        """The action that a key asks for. The composer's, or else the app's."""
        return self.keymap.action("composer", key.name) or self.keymap.action("app", key.name)

    async def _escaped(self, key: Key) -> Key:
        """Esc with a letter close behind is spelt as Alt is. Vi's keys win over readline's."""
        action = self.action(key)
        if not key.after_escape or (action and (action not in COMMANDS or action == "unfold")):
            return key
        await self.composer.press_vi(Key("escape"))
        return key.after_escape

    def _types(self, press: Press) -> bool:
        return isinstance(press, Key) and bool(press.text) and not self.action(press)

    async def _perform(self, action: str | None) -> bool:
        composer = self.composer
        if action in ("send", "queue"):
            if await composer.wants_send():
                self.send(action == "queue")
        elif action == "delete_or_quit" and not (composer.draft.text or composer.searching):
            self.quit()
        elif action:
            with self.lend_terminal() if action == "edit_externally" else nullcontext():
                return await composer.perform(action) or action != "dismiss"  # Esc has a second job
        return bool(action)
