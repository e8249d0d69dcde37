"""Dialogs that are answered with single letters, and never take a word for one.

A letter that answers counts only if it stands alone: after a pause, or at Enter. One that only
moves or marks acts at once, and is taken back if a word grows from it. Words become the reason
for a refusal, and go to the composer if no refusal carries them.
"""

import asyncio
import math
import re
from collections.abc import Callable
from typing import Literal

from rich.segment import Segment

from ...values.actions import Keymap
from ...values.approvals import Answer
from ..presses import Key, Pasted, Press
from ..text.chrome import Hint
from ..text.lines import Line, clip
from ..text.palette import Palette
from .base import Dialog
from .text_entry import TextEntry

ALONE_SECONDS = 0.6  # the next letter of a word comes sooner
LASTING_SECONDS = 1.5  # even from the slowest typist

_CATCH_UP_SECONDS = 0.03  # after a stall, the keys that came during it are seen first
# No word begins so. It is the key that asks why, and then a quick start on the reason.
_NO_WORD = re.compile("w[^aehior]")

# What a key does: a step can be taken back, the next two ask for text, and answers close.
KeyEffect = Literal["step", "reason", "field", "answer", "lasting answer"]


class Consent(Dialog[Answer]):
    unprompted = True

    def __init__(self, keymap: Keymap, palette: Palette) -> None:
        super().__init__(keymap, palette)
        self.entry: TextEntry | None = None  # while it is set, it gets the keys
        self._letters = ""  # typed in a row, and so perhaps the start of a word
        self._typed_at = -math.inf
        self._take_back: Callable[[], None] = lambda: None  # the steps that they made
        self._waiting: tuple[Key, asyncio.Task[None]] | None = None
        self.answer.add_done_callback(lambda _: self._closed())

    def effect(self, key: str) -> KeyEffect | None:
        """What a key would do here, if anything."""
        raise NotImplementedError

    def choose(self, key: str) -> bool:
        """Do what a key asks for, now that it counts. False if it asks for nothing."""
        raise NotImplementedError

    def ask_why(self, first: Key | None) -> TextEntry:
        """Open the field for a refusal's reason. `first` is the key that the words began with."""
        raise NotImplementedError

    def entered(self, text: str | None) -> None:
        """Act on the text of the field. None if the user backed out."""
        raise NotImplementedError

    def mark(self) -> Callable[[], None]:
        """Note the present state, and give a function that returns to it."""
        return lambda: None

    @property
    def words(self) -> str:
        """What has been typed as a reason so far."""
        return self.entry.text if self.entry else ""

    async def take(self, press: Press) -> bool:
        self._wants_second_enter, self._cut_in = self._ends_the_sentence(press), False
        if self._wants_second_enter:
            return True
        if self.entry:
            return await self._fill_in(self.entry, press)
        if press.text:
            await self._typed(press)
            return True
        waiting, self._letters = self._stop_waiting(), ""
        if waiting and self.keymap.action("picker", press.name) == "choose":
            return self.choose(waiting.name)
        if waiting and self.effect(waiting.name) in ("reason", "field"):
            return self.choose(waiting.name) and await self.take(press)
        return self.choose(press.name)

    def footer(self, hints: list[Hint], width: int) -> Line:
        if not self._waiting:
            return super().footer(hints, width)
        enter = self.keymap.label("picker.choose")
        text = f"{self._waiting[0].text} counts in a moment, or at {enter}"
        return clip([Segment(text, self.palette.accent)], width)

    def _ends_the_sentence(self, press: Press) -> bool:
        """Whether this key would answer, but may be meant to send what the user was typing."""
        sends = self.keymap.action("composer", press.name) == "send"
        return self._cut_in and sends and not self.entry and self.effect(press.name) == "answer"

    async def _typed(self, press: Press) -> None:
        gap, self._typed_at = press.time - self._typed_at, press.time
        effect = self.effect(press.name)
        afresh = gap > (ALONE_SECONDS if effect == "reason" else LASTING_SECONDS)
        if not self._waiting and (afresh or not self._letters):
            self._letters, self._take_back = "", self.mark()
        alone = gap > ALONE_SECONDS or not self._letters
        if isinstance(press, Pasted) or not effect:
            return await self._begin_words(press)
        if self._waiting:
            if press.name != self._waiting[0].name:  # else it is only an impatient finger
                return await self._begin_words(press)
        elif effect == "step" or (effect == "reason" and self._letters):
            self.choose(press.name)
        elif alone:
            seconds = LASTING_SECONDS if effect == "lasting answer" else ALONE_SECONDS
            self._waiting = press, asyncio.create_task(self._count_after(seconds))
        else:
            return await self._begin_words(press)
        self._letters = "" if self.entry else self._letters + press.text

    async def _count_after(self, seconds: float) -> None:
        await asyncio.sleep(seconds)
        await asyncio.sleep(_CATCH_UP_SECONDS)
        self._letters = ""
        if key := self._stop_waiting():
            self.choose(key.name)
            self.redraw()

    def _stop_waiting(self) -> Key | None:
        if not self._waiting:
            return None
        (key, pause), self._waiting = self._waiting, None
        pause.cancel()
        return key

    async def _begin_words(self, press: Press) -> None:
        letters, self._letters = self._letters, ""
        self._take_back()
        first = self._stop_waiting()
        if first and self.effect(first.name) == "reason" and _NO_WORD.match(letters + press.text):
            letters = ""
        entry = self.ask_why(first)
        await entry.take(Key("", letters))
        await entry.take(press)

    async def _fill_in(self, entry: TextEntry, press: Press) -> bool:
        taken = await entry.take(press)
        if entry.answer.done():
            if (text := entry.answer.result()) is None:
                self._keep_words()
            self.entry = None
            self.entered(text)
        return taken

    def _closed(self) -> None:
        self._stop_waiting()
        self._keep_words()

    def _keep_words(self) -> None:
        if len(self.words) > 1:  # one letter is a slip of the finger
            self.give_back(Key("", self.words))
