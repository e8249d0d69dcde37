"""The system prompt of a new segment, and the reminders that follow when its parts change."""

import time
from collections.abc import Iterator, Mapping, Sequence
from itertools import starmap

from msgspec import Struct
from msgspec.structs import replace

from ..host.places import Places
from ..masking.masker import Masker
from ..target.briefing import Circumstances, ReadBriefing
from ..values.access import Boundary, Mode
from ..values.address_families import SCHEMES
from ..values.entries import ONLY_FOR_MODEL, Reminder, Segment, Shown
from ..values.invisible import invisible_notice
from ..values.log import is_dropped
from ..values.text import inert, well_formed
from . import wording
from .state import SessionState
from .system_parts import STANDING, SystemPart, kind_of, segment_of

_LISTED_RULES = 12


class Instructions(Struct, frozen=True):
    parts: tuple[SystemPart, ...]
    problems: tuple[str, ...]
    dropped: tuple[SystemPart, ...] = ()  # by the user, so they are not among `parts`
    changes: tuple[Reminder, ...] = ()  # to the files that the model holds
    escalation: bool = True  # a command could ever leave the sandbox

    def masked(self, masker: Masker) -> "Instructions":
        """With masked parts. Do this first, since a segment tells its parts by their digests."""
        parts = (SystemPart(part.label, masker.mask(part.text)) for part in self.parts)
        return replace(self, parts=tuple(parts))

    def segment(self, summary: str = "") -> Segment:
        return segment_of(self.parts, summary)

    def updates(self, told: Mapping[str, str]) -> Iterator[Reminder]:
        for part in self.parts:
            if told.get((shown := part.shown).key) != shown.digest:
                text = wording.update(part.label, part.text)
                note = Reminder("update", part.label, text, shown=(shown,))
                yield _addressed(note, part.label)
        current = {part.key for part in self.parts}
        for key, digest in told.items():
            if digest and key.startswith(STANDING) and key not in current:
                label = key.removeprefix(STANDING)
                text = wording.withdrawal(label)
                note = Reminder("update", f"the removal of {label}", text, shown=(Shown(key, ""),))
                yield _addressed(note, label)


def _addressed(update: Reminder, label: str) -> Reminder:
    """Hide an update from the user, unless it has their own words: instructions or memory."""
    is_users = kind_of(label) in ("instructions", "memory")
    return update if is_users else replace(update, for_user=ONLY_FOR_MODEL)


async def instructions_for(
    state: SessionState, own: Sequence[SystemPart], boundary: Boundary, query: ReadBriefing
) -> Instructions:
    """The parts of the system prompt as they are now. Only this conversation is told `own`."""
    briefing = await state.target.call(query)
    roles = (f"- {role.name}: {role.description}" for role in briefing.roles)
    parts = [
        SystemPart("your role", wording.IDENTITY),
        _environment(state.places, briefing.platform),
        _permissions(state.mode, boundary, briefing.circumstances),
        _addresses(briefing.families),
        *_skills(briefing.skills),
        SystemPart("agent roles", "\n".join(["Agent roles:", *roles]) if query.with_roles else ""),
        *(_memory(index.address, index.text, bool(index.cut)) for index in briefing.memory),
        *starmap(_instructions, briefing.instructions.items()),
        *(_server(each.name, each.instructions) for each in state.servers if each.instructions),
        *own,
    ]
    sound = [SystemPart(well_formed(p.label), well_formed(p.text)) for p in parts if p.text]
    dropped = tuple(part for part in sound if is_dropped(part.key, state.log.marks))
    kept = tuple(part for part in sound if part not in dropped)
    hidden = (invisible_notice(f"The text of {part.label}", part.text) for part in kept)
    problems = tuple(filter(None, (*briefing.problems, *hidden)))
    return Instructions(
        kept, problems, dropped, tuple(briefing.changes), briefing.circumstances.escalation
    )


def _instructions(name: str, text: str) -> SystemPart:
    whose = "The user's" if name.startswith(("~/", "/")) else "Workspace"
    return SystemPart(name, f"{whose} instructions from {name}:\n{inert(text)}")


def _server(name: str, text: str) -> SystemPart:
    heading = f"The MCP server {name} says this about its own use. It is not from the user:"
    return SystemPart(f"MCP server {name}", inert(f"{heading}\n{text}"))


def _environment(places: Places, platform: str) -> SystemPart:
    root = "" if places.root == places.cwd else f" (workspace {places.root})"
    if places.added:
        root += f". Also in the workspace: {', '.join(map(str, places.added))}"
    today = time.strftime("%Y-%m-%d")
    return SystemPart(
        "the environment", f"Working folder: {places.cwd}{root}. {platform}, {today}."
    )


def _permissions(mode: Mode, boundary: Boundary, now: Circumstances) -> SystemPart:
    if boundary == "open":
        said = [wording.MODES[mode], wording.SANDBOXED if now.sandboxed else wording.UNSANDBOXED]
    else:
        said = [wording.SANDBOXED_READ_ONLY if now.sandboxed else wording.ONLY_READERS]
    if not now.attended:
        said.append(wording.UNATTENDED)
    if now.rules and boundary == "open":
        more = " and more" * (len(now.rules) > _LISTED_RULES)
        said.append(f"Approved already: {inert(', '.join(now.rules[:_LISTED_RULES]))}{more}.")
    return SystemPart("permissions", " ".join(said))


def _addresses(families: Sequence[str]) -> SystemPart:
    lines = (f"- {text.model}" for scheme, text in SCHEMES.items() if scheme in families)
    return SystemPart("addresses", "\n".join(["File tools also take these addresses:", *lines]))


def _skills(roster: str) -> Iterator[SystemPart]:
    """A part for each skill, so that one can be dropped, or sent again, without the others."""
    heading, *rows = roster.split("\n- ")
    yield SystemPart("skills", heading)
    yield from (SystemPart(f"skills/{row.partition(': ')[0]}", f"- {row}") for row in rows)


def _memory(address: str, text: str, cut: bool) -> SystemPart:
    more = "[Read it for the rest.]" if cut else ""
    return SystemPart(address, f"Memory index {address}:\n{inert(text)}{more}")
