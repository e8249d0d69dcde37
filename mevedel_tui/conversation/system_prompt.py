"""The system prompt of a new segment, and the reminders that follow when its parts change."""

import time
from collections.abc import Iterator, Mapping, Sequence
from hashlib import sha256
from itertools import starmap

from msgspec import Struct

from ..host.places import Places
from ..resolver.addresses import SCHEMES
from ..target.messages import ReadBriefing
from ..values.entries import Reminder, Segment, Shown
from ..values.invisible import invisible_notice
from ..values.text import inert, well_formed
from . import prompts as wording
from .state import SessionState

_PREFIX = "standing:"  # saved sessions hold it


class Part(Struct, frozen=True):
    label: str
    text: str

    @property
    def shown(self) -> Shown:
        return Shown(_PREFIX + self.label, sha256(self.text.encode()).hexdigest()[:16])


class Instructions(Struct, frozen=True):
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


async def instructions_for(
    state: SessionState, own: Sequence[Part], delegates: bool
) -> Instructions:
    """`own` is what only this conversation is told."""
    briefing = await state.target.call(ReadBriefing(with_roles=delegates))
    roles = (f"- {role.name}: {role.description}" for role in briefing.roles)
    parts = [
        Part("your role", wording.IDENTITY),
        _environment(state.places, briefing.platform),
        _addresses(briefing.families),
        Part("skills", briefing.skills),
        Part("agent roles", "\n".join(["Agent roles:", *roles]) if delegates else ""),
        *(_memory(index.address, index.text, bool(index.cut)) for index in briefing.memory),
        *starmap(_instructions, briefing.instructions.items()),
        *own,
    ]
    sound = (Part(well_formed(part.label), well_formed(part.text)) for part in parts if part.text)
    hidden = (invisible_notice(f"The text of {part.label}", part.text) for part in parts)
    return Instructions(tuple(sound), tuple(filter(None, (*briefing.problems, *hidden))))


def _instructions(name: str, text: str) -> Part:
    return Part(name, f"Workspace instructions from {name}:\n{inert(text)}")


def _environment(places: Places, platform: str) -> Part:
    root = "" if places.root == places.cwd else f" (workspace {places.root})"
    today = time.strftime("%Y-%m-%d")
    return Part("the environment", f"Working folder: {places.cwd}{root}. {platform}, {today}.")


def _addresses(families: Sequence[str]) -> Part:
    lines = (f"- {text.model}" for scheme, text in SCHEMES.items() if scheme in families)
    return Part("addresses", "\n".join(["File tools also take these addresses:", *lines]))


def _memory(address: str, text: str, cut: bool) -> Part:
    more = "[Read it for the rest.]" if cut else ""
    return Part(address, f"Memory index {address}:\n{inert(text)}{more}")
