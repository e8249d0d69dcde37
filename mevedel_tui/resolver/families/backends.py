"""The stores and servers behind addresses, which each family is handed to locate one."""

from collections.abc import Callable

from msgspec import Struct

from ...definitions.skills import SkillCatalog
from ...host.places import Places
from ...mcp.hub import McpHub
from ...permissions.policy import Permissions
from ...storage.log import SessionLog
from ..session_markdown import Archive


class Backends(Struct, frozen=True):
    places: Places
    permissions: Permissions
    session: Callable[[], SessionLog]
    archive: Archive
    skills: SkillCatalog
    mcp: McpHub
