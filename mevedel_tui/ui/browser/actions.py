"""What can be done with an item or its lines. Only inserting touches the draft."""

import asyncio
import re
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AbstractContextManager, asynccontextmanager
from hashlib import sha256
from pathlib import Path

from msgspec import Struct

from ...commands.directives import write_directive
from ...mentions.grammar import (
    file_mention,
    mcp_mention,
    mcp_mention_start,
    reference_mention,
    skill_mention,
)
from ...mentions.tokens import range_suffix
from ...resolver.addresses import is_address, parse
from ...resolver.errors import TooLargeError
from ...resolver.operations import Load, Loaded
from ...storage.references import Reference
from ...storage.tag_query import is_tag
from ...target.definitions import ListSkills
from ...target.references import RemoveReference, RetagReference, SaveReference
from ...target.resources import FindBacking, LoadContent, ReadBacking, ReplaceBacking
from ...values.draft import Draft
from ...values.errors import MevedelError, described
from ...values.questions import Option, Question
from ...values.submission import Submission
from ...values.text import counted
from ..composer.external_editor import open_in_editor
from ..interface import Interface
from .browser import Browser
from .items import Item, base_name, is_skill, session_of
from .preview_state import LAST_LINE

MAX_CLIPBOARD_BYTES = 1024 * 1024
MAX_COPY_BYTES = 16 * 1024 * 1024  # of the read-only copy that an editor is given

HandOver = Callable[[], AbstractContextManager[None]]


class ActionSubject(Struct, frozen=True):
    """What an action is about: an item, the document that shows it, and perhaps some lines."""

    item: Item
    target: str
    lines: tuple[int, int] | None = None

    @property
    def address(self) -> str:
        """The address or path, with its lines.

        An address takes no range, so its lines are named in words.
        """
        if not self.lines:
            return self.target
        first, last = self.lines
        if not is_address(self.target):
            return f"{self.target}:{first}" + (f"-{last}" if last > first else "")
        return f"{self.target} ({f'lines {first}-{last}' if last > first else f'line {first}'})"


class BrowserActions:
    """What the user can do with an item.

    Each returns whether the browser has done its job and should close.
    """

    def __init__(self, interface: Interface, browser: Browser, hand_over: HandOver) -> None:
        self._interface = interface
        self._browser = browser
        self._call = browser.call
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
            "resume": self._resume,
        }

    async def _mention(self) -> bool:
        self._interface.composer.insert(await self._mention_of(self._ranged()))
        return True

    async def _address(self) -> bool:
        self._interface.composer.insert(Draft.pasted(self._ranged().address))
        return True

    async def _copy(self) -> bool:
        subject, reader = _subject_of(self._browser), self._browser.reader
        if reader and reader.selection:
            text = await self._lines(subject.target, *reader.selection)
            what, reader.anchor = counted(text.count("\n") + 1, "line"), None
        else:
            text = what = subject.address
        await self._interface.front.copy(text)
        self._browser.say(f"Copied {what}.")
        return False

    async def _edit(self) -> bool:
        subject, reader = _subject_of(self._browser), self._browser.reader
        text = reader and reader.text
        line = reader.cursor if reader and text and not text.extracted else None
        target = reader.target if reader else subject.target
        is_remote = bool(self._browser.places.host)
        if not is_remote and (path := await self._own_file(target)):
            await self._run_editor(path, line)
        elif is_remote and (data := await self._call(ReadBacking(target))) is not None:
            await self._edit_copy(target, data, line)
        else:
            loaded = await self._call(LoadContent(Load(target, max_bytes=MAX_COPY_BYTES)))
            async with _read_only_copy(target, loaded) as copy:
                await self._run_editor(copy, line)
            self._browser.say("That was a read-only copy.")
        if reader:
            reader.load()
        return False

    async def _edit_copy(self, target: str, data: bytes, line: int | None) -> None:
        """Edit a remote file through a copy on this machine. If it cannot be saved, it is kept."""
        from tempfile import TemporaryDirectory, mkdtemp

        with TemporaryDirectory(prefix="mevedel-") as folder:
            copy = Path(folder, _copy_name(target))
            await asyncio.to_thread(copy.write_bytes, data)
            await self._run_editor(copy, line)
            try:
                if (edited := await asyncio.to_thread(copy.read_bytes)) != data:
                    await self._call(ReplaceBacking(target, sha256(data).hexdigest(), edited))
            except (MevedelError, OSError) as error:
                kept = copy.rename(Path(mkdtemp(prefix="mevedel-"), copy.name))
                raise MevedelError(f"{described(error)} Your copy is kept in {kept}.") from error

    async def _reference(self) -> bool:
        path, lines = await self._file_and_lines("A reference")
        spelling = self._browser.places.shown(path) + range_suffix(lines)
        if (tags := await self._ask_tags(f"Tags for {spelling} (optional)", ())) is not None:
            await self._require_unchanged()
            saved = await self._call(SaveReference(spelling, tags))
            self._browser.say(f"Saved {spelling} as @ref:{saved.number}.")
            if self._browser.reader:
                self._browser.reader.anchor = None
            self._relist_references()
        return False

    async def _directive(self) -> bool:
        path, lines = await self._file_and_lines("A directive")
        await self._require_unchanged()
        saved = self._browser.reader and self._browser.reader.saved_lines
        return await write_directive(
            self._interface.session, self._interface.front, path, lines or saved or (1, LAST_LINE)
        )

    async def _retag(self) -> bool:
        reference = self._chosen_reference()
        title = f"Tags of reference {reference.number}"
        if (tags := await self._ask_tags(title, reference.tags)) is not None:
            await self._call(RetagReference(reference.number, tags))
            self._relist_references()
        return False

    async def _delete(self) -> bool:
        number = self._chosen_reference().number
        options = (Option("delete", "Delete it", "its file is left alone"), Option("", "Keep it"))
        if await self._interface.front.choose(Question(f"Delete reference {number}?", options)):
            await self._call(RemoveReference(number))
            self._browser.say(f"Deleted reference {number}.")
            self._browser.listing.inside = False
            self._relist_references()
        return False

    async def _resume(self) -> bool:
        if not (name := session_of(_subject_of(self._browser).target)):
            raise MevedelError("This is for a saved session. Choose one in history://saved.")
        self._interface.spawn(_resume(self._interface, name))
        return True

    async def _mention_of(self, subject: ActionSubject) -> Draft:
        """A bound mention of the subject, or its address if no mention can name it."""
        address, places = parse(subject.target), self._browser.places
        if subject.item.reference and not subject.lines:
            return reference_mention(subject.item.reference)
        if address is None:
            return file_mention(places.unprobed(subject.target), places, subject.lines)
        if address.scheme == "mcp" and len(address.parts) == 2 and not subject.lines:
            is_template = "{" in address.parts[1]
            return (mcp_mention_start if is_template else mcp_mention)(*address.parts)
        path = (await self._call(FindBacking(subject.target))).path
        if is_skill(subject.target) and not subject.lines:
            skills, _ = await self._call(ListSkills())
            usable = (each for each in skills if each.source == path and each.user_invocable)
            return next(map(skill_mention, usable), Draft(subject.address))
        if path and not subject.item.is_list and path.is_relative_to(places.root):
            return file_mention(path, places, subject.lines)
        return Draft(subject.address)

    async def _own_file(self, target: str) -> Path | None:
        backing = await self._call(FindBacking(target))
        return backing.path if backing.is_own else None

    def _relist_references(self) -> None:
        if self._browser.listing.place.kind == "references":
            self._browser.listing.load()
        if self._browser.reader:
            self._browser.reader.load_marks()

    def _ranged(self) -> ActionSubject:
        """The subject, whose lines must be ones that the model could be sent to."""
        subject, reader = _subject_of(self._browser), self._browser.reader
        if subject.lines and reader and reader.text and reader.text.extracted:
            raise MevedelError("A PDF has no line numbers. Copy the lines, or use the whole file.")
        if subject.lines and subject.lines[1] == LAST_LINE:
            raise MevedelError("The last line has not been found yet. Try again in a moment.")
        return subject

    async def _file_and_lines(self, what: str) -> tuple[Path, tuple[int, int] | None]:
        subject, reader = self._ranged(), self._browser.reader
        path = await self._own_file(subject.target)
        if not (path and reader and reader.text and not reader.text.extracted):
            raise MevedelError(f"{what} needs a readable text file of yours. Mention this instead.")
        return path, subject.lines

    async def _require_unchanged(self) -> None:
        """Refuse if the text has changed. Line numbers mean the lines that the user saw."""
        reader = self._browser.reader
        if reader and reader.text and (lines := reader.selection):
            first, last = max(lines[0], reader.text.first), min(lines[1], reader.text.last)
            now = await self._call(LoadContent(Load(reader.target, first, last)))
            if not now.text.startswith("\n".join(reader.text.between(first, last))):
                reader.load()
                raise MevedelError("The file has changed. Check the selected lines, and try again.")

    async def _lines(self, target: str, first: int, last: int) -> str:
        text = self._browser.reader and self._browser.reader.text
        if text and text.holds(first) and text.holds(last + text.torn):
            return "\n".join(text.between(first, last))
        loaded = await self._call(LoadContent(Load(target, first, last, MAX_CLIPBOARD_BYTES)))
        if loaded.cut:
            raise MevedelError(f"That is over {MAX_CLIPBOARD_BYTES >> 20} MiB. Copy fewer lines.")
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
        if (item := self._browser.listing.current) and item.reference:
            return item.reference
        raise MevedelError("This is for a saved reference. Open the references and choose one.")


async def _resume(interface: Interface, name: str) -> None:
    from ...commands.table import COMMANDS

    await COMMANDS["resume"].run(interface.session, interface.front, Submission(Draft(name)))


def _subject_of(browser: Browser) -> ActionSubject:
    """The selection, or else the item under the cursor, or else the empty list itself."""
    listing, reader = browser.listing, browser.reader
    item = listing.current or listing.place
    if not listing.current and (listing.asked or not listing.fresh):
        raise MevedelError("There is nothing under the cursor.")
    if not item.target:
        raise MevedelError("This has no address. Choose one of the things that it lists.")
    if listing.inside and reader:
        return ActionSubject(item, reader.target, reader.selection)
    return ActionSubject(item, item.target, (item.line, item.line) if item.line else None)


@asynccontextmanager
async def _read_only_copy(target: str, loaded: Loaded) -> AsyncIterator[Path]:
    """A temporary file for an editor to show, where the content has no file of the user's."""
    from tempfile import TemporaryDirectory

    if loaded.cut and loaded.kind == "text":
        raise TooLargeError(f"{target} is over {MAX_COPY_BYTES >> 20} MiB. Read or search it here.")
    with TemporaryDirectory(prefix="mevedel-") as folder:
        path = Path(folder, _copy_name(target))
        await asyncio.to_thread(_write, path, loaded)
        yield path


def _copy_name(target: str) -> str:
    return re.sub(r"[^\w.-]+|^\.+$", "-", base_name(target))[-60:]


def _write(path: Path, loaded: Loaded) -> None:
    text = loaded.text + (loaded.cut if loaded.kind == "listing" else "")
    path.write_bytes(loaded.uploads[0].data if loaded.uploads else text.encode(errors="replace"))
    path.chmod(0o400)
