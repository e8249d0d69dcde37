"""What binding and expansion may look at: a few of the parts of the target's `Workspace`."""

from typing import Protocol

from ..definitions.roles import Roles
from ..definitions.skills import SkillCatalog
from ..host.places import Places
from ..mcp.hub import McpHub
from ..resolver.core import Resolver
from ..storage.references import References
from ..tools.network.gate import HostGate


class MentionSources(Protocol):
    places: Places
    resolver: Resolver
    references: References
    skills: SkillCatalog
    roles: Roles
    mcp: McpHub
    hosts: HostGate
