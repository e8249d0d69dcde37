"""What a family is handed to locate an address with."""

from collections.abc import Callable

from msgspec import Struct

from ...permissions.policy import Permissions
from ...workspace.log import SessionLog
from ...workspace.mcp.hub import McpHub
from ...workspace.places import Places
from ...workspace.skills import SkillCatalog
from ..archive import Archive


class Owners(Struct, frozen=True):
    places: Places
    permissions: Permissions
    session: Callable[[], SessionLog]
    archive: Archive
    skills: SkillCatalog
    mcp: McpHub
