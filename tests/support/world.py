"""A real World over a test's workspace, and shortcuts for using it."""

from mevedel_tui.definitions.roles import Roles
from mevedel_tui.definitions.skills import SkillCatalog
from mevedel_tui.mcp.hub import McpHub
from mevedel_tui.mentions.expansion import expand
from mevedel_tui.mentions.world import World
from mevedel_tui.permissions.policy import Permissions
from mevedel_tui.resolver.core import Resolver
from mevedel_tui.settings.schema import PermissionSettings
from mevedel_tui.storage.references import References
from mevedel_tui.storage.sessions import Sessions
from mevedel_tui.values.draft import Draft
from mevedel_tui.values.model import Endpoint, Model

MODEL = Model("test-model", Endpoint("test", "http://127.0.0.1:9/v1"))


def make_world(places, *, deny=(), ask=(), allow=(), servers=None):
    """MCP `servers` are not started: call `world.mcp.start()`, and `close()` it afterwards."""
    permissions = Permissions(places, PermissionSettings(deny=deny, ask=ask, allow=allow))
    sessions = Sessions(places)
    log = sessions.create()
    skills = SkillCatalog(places, permissions.readable)
    mcp = McpHub(places, servers or {}, changed=lambda: None, warn=lambda text: None)
    resolver = Resolver(places, permissions, lambda: log, sessions, skills, mcp)
    roles = Roles(places, permissions.readable)
    return World(places, resolver, References(places), skills, roles, mcp)


async def expanded(world, draft, *, model=MODEL, seen=None, room=1_000_000, **options):
    """`draft` may be plain text."""
    draft = Draft(draft) if isinstance(draft, str) else draft
    return await expand(draft, world, model=model, seen=seen or {}, room=room, **options)


def shown_by(expansion):
    """What a context has seen once this expansion is delivered and answered."""
    return {each.key: each.digest for reminder in expansion.reminders for each in reminder.shown}


def sent_text(expansion):
    return "\n".join([expansion.text, *(reminder.text for reminder in expansion.reminders)])
