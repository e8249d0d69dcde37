"""`skill://`: a skill's files, by its exact key or by origin and name. A bare name is no alias."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from ...definitions.skills import Skill
from ...setups.locations import CLIENTS
from ..addresses import Address
from ..capabilities import Purpose
from ..disk import Location, Root
from ..errors import InvalidSyntaxError, not_found
from ..nodes import Folder, Source
from ..operations import Child
from .backends import Backends

_EXACT = re.compile(r".+@([0-9a-fA-F]{64})", re.DOTALL)
_ORIGIN = re.compile(rf"(local|global)-(mevedel|agents|{'|'.join(CLIENTS)})|bundled")
_ADVICE = "Read skill:// for the skills and their addresses."


def locate(address: Address, purpose: Purpose, backends: Backends) -> Source:
    if not address.parts:
        return Source.blocking(str(address), lambda: _catalogue(backends))
    skill, package = _select(address, backends)
    alone = skill.source.name if skill.is_command else ""  # its neighbours are no part of it
    root = Root(package, lambda: skill.source.parent, suffix=alone)
    if address == package and purpose == "Read":
        instructions = Location.of_address(
            package.joined(skill.source.name), root, backends.permissions
        )
        return replace(instructions, shown=str(address)).source(purpose)
    return Location.of_address(address, root, backends.permissions).source(purpose)


def _select(address: Address, backends: Backends) -> tuple[Skill, Address]:
    """The skill, and the leading parts of the address that chose it."""
    head, *rest = address.parts
    if exact := _EXACT.fullmatch(head):
        chosen = (each for each in backends.skills.all() if each.key == exact[1].lower())
    elif rest and _ORIGIN.fullmatch(head):
        chosen = (
            each for each in backends.skills.all() if each.qualified_name == f"{head}:{rest[0]}"
        )
    else:
        forms = "write skill://NAME@KEY or skill://ORIGIN/NAME"
        raise InvalidSyntaxError(f"Invalid address {address}: {forms}. {_ADVICE}")
    package = Address("skill", address.parts[: 1 if exact else 2])
    if (skill := next(chosen, None)) is None:
        raise not_found(str(package), _ADVICE)
    return skill, package


def _catalogue(backends: Backends) -> Folder:
    def children() -> Iterator[Child]:
        for skill in backends.skills.all():
            yield Child(skill.name, skill.address, True, f"{skill.origin}: {skill.description}")

    return Folder.catalogue("skill://", children, backends.permissions)
