"""Everything that binding, expansion and completion may look at."""

from msgspec import Struct

from ..masking.masker import Masker
from ..resolver.core import Resolver
from ..workspace.mcp.hub import McpHub
from ..workspace.places import Places
from ..workspace.references import References
from ..workspace.roles import Roles
from ..workspace.skills import SkillCatalog


class World(Struct, frozen=True):
    places: Places
    resolver: Resolver
    references: References
    skills: SkillCatalog
    roles: Roles
    mcp: McpHub
    masker: Masker | None = None  # for what is loaded to be sent
