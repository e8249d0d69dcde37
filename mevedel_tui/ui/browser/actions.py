"""What can be done with an item or its lines. Only inserting touches the draft."""

import asyncio
import re
from collections.abc import Awaitable, Callable
from contextlib import AbstractContextManager
from pathlib import Path

from ...commands.directives import write_directive
from ...mentions.references import save_reference
from ...mentions.tokens import range_suffix
from ...resolver.operations import Load
from ...storage.references import Reference
from ...storage.tag_query import is_tag
from ...values.draft import Draft
from ...values.errors import MevedelError
from ...values.questions import Option, Question
from ...values.text import counted
from ..composer.external_editor import open_in_editor
from ..interface import Interface
from .browser import Browser
from .contents import LAST_LINE
from .copies import read_only_copy
from .subjects import Subject, mention_of, own_file, subject_of

MAX_COPIED_BYTES = 1024 * 1024

HandOver = Callable[[], AbstractContextManager[None]]


class Actions:
    """Each returns whether the browser has done its job and should close."""

    def __init__(self, interface: Interface, browser: Browser, hand_over: HandOver) -> None:
        self._interface = interface
        self._browser = browser
        self._world = browser.world
        self._hand_over = hand_over  # lends the terminal to the editor
        self.by_name: dict[str, Callable[[], Awaitable[bool]]] = {
            "mention": self._mention,
            "address": self._address,
            "copy": self._copy,
            "edit": self._edit,
            "reference": self._reference,
            "directive": self._directive,
            "retag": self._retag,
            "delete": self._delete,
        }

    async def _mention(self) -> bool:
        self._interface.composer.insert(await mention_of(self._ranged(), self._world))
        return True

    async def _address(self) -> bool:
        self._interface.composer.insert(Draft.pasted(self._ranged().address))
        return True

    async def _copy(self) -> bool:
        subject, reader = subject_of(self._browser), self._browser.reader
        if reader and reader.selection:
            text = await self._lines(subject.target, *reader.selection)
            what, reader.anchor = counted(text.count("\n") + 1, "line"), None
        else:
            text = what = subject.address
        await self._interface.front.copy(text)
        self._browser.say(f"Copied {what}.")
        return False

    async def _edit(self) -> bool:
        subject, reader = subject_of(self._browser), self._browser.reader
        text = reader and reader.text
        line = reader.cursor if reader and text and not text.extracted else None
        target = reader.target if reader else subject.target
        if path := await own_file(target, self._world):
            await self._run_editor(path, line)
        else:
            async with read_only_copy(self._world.resolver, target) as copy:
                await self._run_editor(copy, line)
            self._browser.say("That was a read-only copy.")
        if reader:
            reader.load()
        return False

    async def _reference(self) -> bool:
        path, lines = await self._file_and_lines("A reference")
        spelling = self._world.places.shown(path) + range_suffix(lines)
        if (tags := await self._ask_tags(f"Tags for {spelling} (optional)", ())) is not None:
            await self._require_unchanged()
            saved = await save_reference(
                self._world.resolver, self._world.references, spelling, tags
            )
            self._browser.say(f"Saved {spelling} as @ref:{saved.number}.")
            if self._browser.reader:
                self._browser.reader.anchor = None
            self._relist_references()
        return False

    async def _directive(self) -> bool:
        path, lines = await self._file_and_lines("A directive")
        await self._require_unchanged()
        marked = self._browser.reader and self._browser.reader.marked
        return await write_directive(
            self._interface.session, self._interface.front, path, lines or marked or (1, LAST_LINE)
        )

    async def _retag(self) -> bool:
        reference = self._chosen_reference()
        title = f"Tags of reference {reference.number}"
        if (tags := await self._ask_tags(title, reference.tags)) is not None:
            await asyncio.to_thread(self._world.references.retag, reference.number, tags)
            self._relist_references()
        return False

    async def _delete(self) -> bool:
        number = self._chosen_reference().number
        options = (Option("delete", "Delete it", "its file is left alone"), Option("", "Keep it"))
        if await self._interface.front.choose(Question(f"Delete reference {number}?", options)):
            await asyncio.to_thread(self._world.references.remove, number)
            self._browser.say(f"Deleted reference {number}.")
            self._browser.shelf.inside = False
            self._relist_references()
        return False

    def _relist_references(self) -> None:
        if self._browser.shelf.place.kind == "references":
            self._browser.shelf.load()

    def _ranged(self) -> Subject:
        """The subject, whose lines must be ones that the model could be sent to."""
        subject, reader = subject_of(self._browser), self._browser.reader
        if subject.lines and reader and reader.text and reader.text.extracted:
            raise MevedelError("A PDF has no line numbers. Copy the lines, or use the whole file.")
        if subject.lines and subject.lines[1] == LAST_LINE:
            raise MevedelError("The last line has not been found yet. Try again in a moment.")
        return subject

    async def _file_and_lines(self, what: str) -> tuple[Path, tuple[int, int] | None]:
        subject, reader = self._ranged(), self._browser.reader
        path = await own_file(subject.target, self._world)
        if not (path and reader and reader.text and not reader.text.extracted):
            raise MevedelError(f"{what} needs a readable text file of yours. Mention this instead.")
        return path, subject.lines

    async def _require_unchanged(self) -> None:
        """Line numbers mean the lines that the user saw."""
        reader = self._browser.reader
        if reader and reader.text and (lines := reader.selection):
            first, last = max(lines[0], reader.text.first), min(lines[1], reader.text.last)
            now = await self._world.resolver.fetch(Load(reader.target, first, last))
            if not now.text.startswith("\n".join(reader.text.between(first, last))):
                reader.load()
                raise MevedelError("The file has changed. Check the selected lines, and try again.")

    async def _lines(self, target: str, first: int, last: int) -> str:
        text = self._browser.reader and self._browser.reader.text
        if text and text.holds(first) and text.holds(last + text.torn):
            return "\n".join(text.between(first, last))
        loaded = await self._world.resolver.fetch(Load(target, first, last, MAX_COPIED_BYTES))
        if loaded.cut:
            raise MevedelError(f"That is over {MAX_COPIED_BYTES >> 20} MiB. Copy fewer lines.")
        return loaded.text.removesuffix("\n")

    async def _run_editor(self, path: Path, line: int | None) -> None:
        with self._hand_over():
            await open_in_editor(path, line)

    async def _ask_tags(self, title: str, tags: tuple[str, ...]) -> tuple[str, ...] | None:
        """Ask until all are valid, so that a slip costs nothing."""
        while (answer := await self._interface.front.enter(title, " ".join(tags))) is not None:
            tags = tuple(re.findall(r"[^\s,#][^\s,]*", answer))
            if not (bad := [tag for tag in tags if not is_tag(tag)]):
                return tags
            title = f"{bad[0]} cannot be a tag. Use plain words, other than and, or and not"
        return None

    def _chosen_reference(self) -> Reference:
        if (item := self._browser.shelf.current) and item.reference:
            return item.reference
        raise MevedelError("This is for a saved reference. Open the references and choose one.")
