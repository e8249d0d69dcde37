"""The standing instructions: the system prompt of a new segment, and reminders when they change.

Files come in through the resolver, so a symlinked AGENTS.md cannot pull in a secret.
"""

import asyncio
import os
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from hashlib import sha256
from pathlib import Path

from msgspec import Struct

from ..host.places import Places
from ..mentions.world import World
from ..resolver.addresses import SCHEMES
from ..resolver.errors import ResolverError
from ..resolver.families.memory import Index, memory_indexes
from ..resolver.operations import Load
from ..tools.skill import roster, roster_cuts
from ..values.entries import Reminder, Segment, Shown
from ..values.invisible import invisible_notice
from ..values.text import inert, well_formed
from . import prompts as wording

MAX_INSTRUCTION_BYTES = 128 * 1024
_PREFIX = "standing:"


class Part(Struct, frozen=True):
    label: str
    text: str

    @property
    def shown(self) -> Shown:
        return Shown(_PREFIX + self.label, sha256(self.text.encode()).hexdigest()[:16])


class Standing(Struct, frozen=True):
    parts: tuple[Part, ...]
    problems: tuple[str, ...]

    def segment(self, summary: str = "") -> Segment:
        system = "\n\n".join(part.text for part in self.parts)
        return Segment(system, summary, tuple(part.shown for part in self.parts))

    def updates(self, told: Mapping[str, str]) -> Iterator[Reminder]:
        for part in self.parts:
            if told.get((shown := part.shown).key) != shown.digest:
                text = wording.update(part.label, part.text)
                yield Reminder("update", part.label, text, shown=(shown,))
        current = {_PREFIX + part.label for part in self.parts}
        for key, digest in told.items():
            if digest and key.startswith(_PREFIX) and key not in current:
                label = key.removeprefix(_PREFIX)
                text = wording.withdrawal(label)
                yield Reminder("update", f"the end of {label}", text, shown=(Shown(key, ""),))


async def standing(world: World, own: Sequence[Part], delegates: bool) -> Standing:
    """`own` is what only this conversation is told."""
    files, catalogs = await asyncio.to_thread(_look_around, world, delegates)
    instructions, problems = await _instructions(world, files)
    indexes = await memory_indexes(world.resolver)
    parts = [
        Part("your role", wording.IDENTITY),
        _environment(world.places),
        _addresses(await world.resolver.families()),
        *catalogs,
        *map(_memory, indexes),
        *instructions,
        *own,
    ]
    sound = (Part(well_formed(part.label), well_formed(part.text)) for part in parts if part.text)
    problems += _cuts(world, indexes)
    problems += (invisible_notice(f"The text of {part.label}", part.text) for part in parts)
    problems += (*world.skills.problems, *world.roles.problems, world.resolver.permissions.problem)
    return Standing(tuple(sound), tuple(filter(None, problems)))


def _cuts(world: World, indexes: Sequence[Index]) -> Iterator[str]:
    for index in indexes:
        if index.cut:
            yield f"{index.address}: {index.cut} The model gets the rest only if it reads it."
    yield from roster_cuts(world.skills.held)


def _look_around(world: World, delegates: bool) -> tuple[list[Path], list[Part]]:
    catalogs = [Part("skills", roster(world.skills.all()))]
    if delegates:
        roles = (f"- {role.name}: {role.description}" for role in world.roles.all())
        catalogs.append(Part("agent roles", "\n".join(["Agent roles:", *roles])))
    return list(_instruction_files(world.places)), catalogs


def _instruction_files(places: Places) -> Iterator[Path]:
    folders = (places.cwd, *places.cwd.parents)
    for folder in reversed([each for each in folders if each.is_relative_to(places.root)]):
        main = "AGENTS.md" if os.path.lexists(folder / "AGENTS.md") else "CLAUDE.md"
        yield from filter(os.path.lexists, (folder / main, folder / "AGENTS.local.md"))


async def _instructions(world: World, files: list[Path]) -> tuple[list[Part], list[str]]:
    parts, problems = [], []
    for path in files:
        name = world.places.shown(path)
        try:
            loaded = await world.resolver.fetch(Load(str(path), max_bytes=MAX_INSTRUCTION_BYTES))
        except ResolverError as error:
            problems.append(f"{name} was not loaded. {error}")
            continue
        problems += (f"{name}: {each}" for each in (loaded.cut, loaded.doubt) if each)
        if loaded.kind == "text" and (text := f"{loaded.text.strip()}\n{loaded.cut}".strip()):
            parts.append(Part(name, f"Workspace instructions from {name}:\n{inert(text)}"))
    return parts, problems


def _environment(places: Places) -> Part:
    root = "" if places.root == places.cwd else f" (workspace {places.root})"
    today = time.strftime("%Y-%m-%d")
    return Part("the environment", f"Working folder: {places.cwd}{root}. {sys.platform}, {today}.")


def _addresses(families: Sequence[str]) -> Part:
    lines = (f"- {text.model}" for scheme, text in SCHEMES.items() if scheme in families)
    return Part("addresses", "\n".join(["File tools also take these addresses:", *lines]))


def _memory(index: Index) -> Part:
    more = "[Read it for the rest.]" if index.cut else ""
    return Part(index.address, f"Memory index {index.address}:\n{inert(index.text)}{more}")
