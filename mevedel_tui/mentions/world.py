"""Everything that binding, expansion and completion may look at."""

from msgspec import Struct

from ..definitions.roles import Roles
from ..definitions.skills import SkillCatalog
from ..host.places import Places
from ..masking.masker import Masker
from ..mcp.hub import McpHub
from ..resolver.core import Resolver
from ..storage.references import References


class World(Struct, frozen=True):
    places: Places
    resolver: Resolver
    references: References
    skills: SkillCatalog
    roles: Roles
    mcp: McpHub
    masker: Masker | None = None  # for what is loaded to be sent
