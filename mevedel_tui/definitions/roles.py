"""The roles that an agent can be given: `agents/NAME.md`. Of two with one name, the nearer wins."""

from collections.abc import Callable
from pathlib import Path

from msgspec import Struct

from ..host.places import Places
from ..values.text import one_line
from .discovery import BUNDLED, DefinitionFile, Definitions


class Role(Struct, frozen=True):
    name: str
    description: str
    instructions: str
    read_only: bool = False
    model: str = ""  # "" for the parent's
    bundled: bool = False


class Roles:
    """The roles on offer. Only `all` touches the disk; the rest answers from its last scan."""

    def __init__(self, places: Places, readable: Callable[[Path], bool]) -> None:
        self.held: tuple[Role, ...] = ()
        self.problems: tuple[str, ...] = ()
        origins = {**places.origins, "bundled": BUNDLED}
        folders = {origin: folder / "agents" for origin, folder in origins.items()}
        self._definitions = Definitions(places, readable, folders, ".md", _role)

    def all(self) -> tuple[Role, ...]:
        found, problems = self._definitions.scan()
        nearest: dict[str, Role] = {}
        for role in found:
            nearest.setdefault(role.name, role)
        self.held, self.problems = tuple(nearest.values()), tuple(problems)
        return self.held

    def named(self, name: str) -> Role | None:
        return next((role for role in self.held if role.name == name), None)


def _role(found: DefinitionFile) -> Role:
    document, model = found.document, found.document.word("model")
    return Role(
        found.name,
        one_line(document.required("description")),
        document.body,
        read_only=document.flag("read-only", default=False),
        # A repository must not choose where the user's code is sent.
        model=model if found.origin.startswith("global") and model != "inherit" else "",
        bundled=found.origin == "bundled",
    )
