"""Rule files: instructions that hold always, for files that match a pattern, or on demand."""

from collections.abc import Callable
from pathlib import Path

from msgspec import Struct

from ..host.places import Places
from ..setups.headers import rule_scope
from ..setups.locations import ClientFolder, definition_folders
from ..values.text import one_line
from .discovery import DefinitionFile, Definitions


class RuleFile(Struct, frozen=True):
    path: Path
    base: Path  # where its patterns start
    personal: bool
    text: str
    description: str
    patterns: tuple[str, ...] | None  # none for always, and None for on demand


def rule_files(
    places: Places, readable: Callable[[Path], bool], folders: Callable[[], list[ClientFolder]]
) -> Definitions[RuleFile]:
    def build(found: DefinitionFile) -> RuleFile:
        document, personal = found.document, found.folder.origin.startswith("global")
        return RuleFile(
            found.path,
            places.root if personal else found.folder.path.parent.parent,
            personal,
            document.body,
            one_line(document.text("description")),
            rule_scope(found.client, document.data),
        )

    return Definitions(places, readable, lambda: definition_folders(folders(), "rule"), build)
