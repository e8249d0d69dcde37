"""The roles that an agent can be given: `agents/NAME.md`. Of two with one name, the nearer wins."""

from collections.abc import Callable
from functools import lru_cache
from pathlib import Path

from msgspec import Struct, ValidationError

from ..host.places import Places
from ..setups.headers import ToolLimits, is_read_only, tool_limits
from ..setups.locations import DefinitionFolder, client_folders, definition_folders
from ..values.errors import MevedelError
from ..values.text import one_line
from .discovery import BUNDLED, DefinitionFile, Definitions, summarized

_FIELDS = """name description read-only tools disallowedtools disallowed-tools permission
    permissions color mode"""
_BUNDLED = DefinitionFolder("bundled", BUNDLED / "agents", ".md")


class Role(Struct, frozen=True):
    name: str
    description: str
    instructions: str
    read_only: bool = False
    model: str = ""  # "" for the parent's
    bundled: bool = False
    tools: ToolLimits = ToolLimits()
    notes: tuple[str, ...] = ()  # on what its file says and we do not follow


class Roles:
    """The roles on offer. Only `all` touches the disk; the rest answers from its last scan."""

    def __init__(self, places: Places, readable: Callable[[Path], bool]) -> None:
        self.held: tuple[Role, ...] = ()
        self.problems: tuple[str, ...] = ()
        self.notes: tuple[str, ...] = ()
        self._definitions = Definitions(places, readable, lambda: _folders(places), _role)

    def all(self) -> tuple[Role, ...]:
        found, problems = self._definitions.scan()
        nearest: dict[str, Role] = {}
        notes = []
        for role in found:
            if nearest.setdefault(role.name, role) is role:
                notes += [(role.name, note) for note in role.notes]
            elif not role.bundled:
                notes.append((role.name, "a nearer file of the same name is used instead"))
        self.notes = summarized("agent", notes)
        self.held, self.problems = tuple(nearest.values()), tuple(problems)
        return self.held

    def named(self, name: str) -> Role | None:
        return next((role for role in self.held if role.name == name), None)


def _folders(places: Places) -> list[DefinitionFolder]:
    folders = [*_own_folders(places), *definition_folders(client_folders(places), "role")]
    return [*sorted(folders, key=lambda folder: folder.origin.startswith("global")), _BUNDLED]


@lru_cache(4)
def _own_folders(places: Places) -> tuple[DefinitionFolder, ...]:
    return tuple(DefinitionFolder(o, path / "agents", ".md") for o, path in places.origins.items())


def _role(found: DefinitionFile) -> Role:
    document, model = found.document, found.document.word("model")
    try:
        tools, notes = tool_limits(document.data)
    except (ValidationError, TypeError) as error:
        raise MevedelError(f"its limits on tools cannot be read ({error}). Repair them.") from error
    # A repository must not choose where the user's code is sent, and other clients' names of
    # models are not ours.
    chooses = found.origin in ("global-mevedel", "global-agents")
    planned = is_read_only(document.data)
    known = _FIELDS + " model" * (chooses or model == "inherit")
    notes += found.notes(known + " permissionmode sandbox-mode" * planned)
    return Role(
        found.name,
        one_line(document.required("description")),
        document.body,
        read_only=document.flag("read-only", default=False) or planned,
        model=model if chooses and model != "inherit" else "",
        tools=tools,
        notes=tuple(notes),
        bundled=found.origin == "bundled",
    )
