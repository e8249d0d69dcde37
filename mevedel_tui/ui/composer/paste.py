"""What comes into a draft from outside: pastes, dropped files and clipboard images.

A drop goes in as text first and as mentions second, so that one undo gives the text back.
"""

import asyncio
import re
import time
from collections.abc import Callable

from msgspec import Struct

from ...mentions.drops import Drop
from ...target.base import Call
from ...target.drafts import KeepImage, ReadDrop
from ...values.draft import Draft
from ...values.errors import MevedelError
from ...values.text import counted, well_formed
from .autosave import Say
from .editor import Editor
from .positions import token_around

MAX_PASTE_CHARACTERS = 2_000_000
FOLD_LINES = 10
FOLD_CHARACTERS = 1_000
PROBE_SECONDS = 5
BURST_SECONDS = 0.025  # keys closer together than this came from a program, not from fingers

_TYPED_PATH = re.compile(r"/.*/|[^/].*/")  # a lone `/name` is a command


class PasteError(MevedelError):
    pass


class _Burst(Struct, frozen=True):
    start: int
    text: str
    time: float

    @property
    def end(self) -> int:
        return self.start + len(self.text)


class Paster:
    def __init__(
        self,
        call: Call,
        editor: Editor,
        landed: Callable[[Drop], None],
        say: Say,
    ) -> None:
        self.copied = Draft()  # our last copy: when its text comes back, so do its bindings
        self._call = call
        self._editor = editor
        self._landed = landed
        self._say = say
        self._burst: _Burst | None = None
        self._quiet: asyncio.Task[None] | None = None

    async def paste(self, text: str) -> None:
        if len(text) > MAX_PASTE_CHARACTERS:
            raise PasteError(
                f"That paste has {len(text):,} characters, and the limit is "
                f"{MAX_PASTE_CHARACTERS:,}. Save it to a file and mention that with @."
            )
        text = _with_newlines(text)
        if text == _with_newlines(self.copied.unfolded().text):
            self._editor.replace(*self._editor.target, self.copied)
            return
        drop = await self._probe(self._editor.target[0], text)
        start, end = self._editor.target
        self._editor.replace(start, end, self._as_text(text, fold=not drop))
        if drop:
            self._land(start, start + len(text), drop)

    async def paste_image(self, png: bytes) -> None:
        drop = await self._call(KeepImage(png))
        self._land(*self._editor.target, drop)

    def typed(self, text: str, when: float | None) -> None:
        """Note keys that just went in before the cursor. VS Code types a drop as a burst."""
        start, when = self._editor.cursor - len(text), when or time.monotonic()
        if (burst := self._burst) and burst.end == start and when - burst.time < BURST_SECONDS:
            start, text = burst.start, burst.text + text
            self.stop_waiting()
        self._burst = _Burst(start, text, when)
        if _TYPED_PATH.match(text):
            self._quiet = asyncio.create_task(self._settle_when_quiet(self._burst))

    async def settle(self) -> None:
        """End the burst now, since another kind of key has come."""
        burst, waiting = self._burst, self._quiet and not self._quiet.done()
        self.stop_waiting()
        if burst and waiting:
            await self._convert(burst)

    def stop_waiting(self) -> None:
        if self._quiet:
            self._quiet.cancel()
        self._burst = self._quiet = None

    async def _settle_when_quiet(self, burst: _Burst) -> None:
        await asyncio.sleep(BURST_SECONDS)
        await self._convert(burst)

    async def _convert(self, burst: _Burst) -> None:
        drop = await self._probe(burst.start, burst.text)
        if drop and self._editor.text.startswith(well_formed(burst.text), burst.start):
            self._land(burst.start, burst.end, drop)

    async def _probe(self, at: int, text: str) -> Drop | None:
        """Find out whether the text is a drop.

        In a shell line, or in the middle of a mention or a path, a path is wanted as it is.
        """
        draft = self._editor.draft
        before = draft.text[token_around(draft.text, at)[0] : at]
        if draft.text.startswith("!") or before.startswith("@") or "/" in before:
            return None
        try:
            async with asyncio.timeout(PROBE_SECONDS):
                return await self._call(ReadDrop(text))
        except TimeoutError:
            self._say("The disk did not answer, so the path went in as text.", "warning")
        except MevedelError as error:
            self._say(str(error), "warning")
        return None

    def _as_text(self, text: str, fold: bool) -> Draft:
        if (readable := well_formed(text)) != text:
            self._say("The paste held bytes that are not UTF-8. They went in as �.", "warning")
        lines = text.removesuffix("\n").count("\n") + 1
        if not fold or (lines <= FOLD_LINES and len(text) <= FOLD_CHARACTERS):
            return Draft.pasted(readable)
        size = counted(lines, "line") if lines > 1 else counted(len(text), "character")
        return Draft.pasted(readable, f"[pasted {size}]")

    def _land(self, start: int, end: int, drop: Drop) -> None:
        self._editor.place(start, end, drop.fragment)
        self._landed(drop)


def _with_newlines(text: str) -> str:
    """The text with plain newlines. Terminals send the line ends of a paste as carriage returns."""
    return text.replace("\r\n", "\n").replace("\r", "\n")
