"""What an action is about: an item, the document that shows it, and perhaps some of its lines."""

import asyncio
import os
from pathlib import Path

from msgspec import Struct

from ...definitions.discovery import BUNDLED
from ...mentions.grammar import file_mention, mcp_mention, reference_mention, skill_mention
from ...mentions.world import World
from ...resolver.addresses import is_address, parse
from ...resolver.operations import Load
from ...values.access import FileAccess
from ...values.draft import Draft
from ...values.errors import MevedelError
from .browser import Browser
from .items import Item, is_skill


class Subject(Struct, frozen=True):
    item: Item
    target: str
    lines: tuple[int, int] | None = None

    @property
    def address(self) -> str:
        """An address takes no range, so its lines are named in words."""
        if not self.lines:
            return self.target
        first, last = self.lines
        if not is_address(self.target):
            return f"{self.target}:{first}" + f"-{last}" * (last > first)
        return f"{self.target} ({f'lines {first}-{last}' if last > first else f'line {first}'})"


def subject_of(browser: Browser) -> Subject:
    """The selection, or else the item under the cursor, or else the empty list itself."""
    shelf, reader = browser.shelf, browser.reader
    item = shelf.current or shelf.place
    if not shelf.current and (shelf.asked or not shelf.fresh):
        raise MevedelError("There is nothing under the cursor.")
    if not item.target:
        raise MevedelError("This has no address. Choose one of the things that it lists.")
    if shelf.inside and reader:
        return Subject(item, reader.target, reader.selection)
    return Subject(item, item.target, (item.line, item.line) if item.line else None)


async def mention_of(subject: Subject, world: World) -> Draft:
    """Bound where there is a mention for it. Otherwise its address, for the model to read."""
    address = parse(subject.target)
    if subject.item.reference and not subject.lines:
        return reference_mention(subject.item.reference)
    if address is None:
        return file_mention(world.places.absolute(subject.target), world.places, subject.lines)
    if address.scheme == "mcp" and len(address.parts) == 2 and not subject.lines:
        return mcp_mention(*address.parts)
    path = await _backing(subject.target, world)
    if is_skill(subject.target) and not subject.lines:
        skill = world.skills.by_source(path) if path else None
        return skill_mention(skill) if skill and skill.user_invocable else Draft(subject.address)
    if path and not subject.item.is_list and path.is_relative_to(world.places.root):
        return file_mention(path, world.places, subject.lines)
    return Draft(subject.address)


async def own_file(target: str, world: World) -> Path | None:
    """The user's own file or folder behind a target, if there is one."""
    path = await _backing(target, world)
    if path is None or path.is_relative_to(BUNDLED):
        return None
    return path if await asyncio.to_thread(os.path.exists, path) else None


async def _backing(target: str, world: World) -> Path | None:
    accesses = (await world.resolver.prepare(Load(target))).accesses
    return next((each.path for each in accesses if isinstance(each, FileAccess)), None)
