"""A real Resolver, over real owners."""

from mevedel_tui.definitions.skills import SkillCatalog
from mevedel_tui.mcp.hub import McpHub
from mevedel_tui.permissions.policy import Permissions
from mevedel_tui.resolver.core import Resolver
from mevedel_tui.settings.schema import PermissionSettings
from mevedel_tui.storage.sessions import Sessions


def make_resolver(places, *, permissions=None, log=None, skills=None, mcp=None, **rules):
    """`rules` are the fields of `[permissions]`. `log` is a SessionLog, or a callable for one."""
    permissions = permissions or Permissions(places, PermissionSettings(**rules))
    sessions = Sessions(places)
    log = log or sessions.create()
    return Resolver(
        places,
        permissions,
        log if callable(log) else lambda: log,
        sessions,
        skills or SkillCatalog(places, permissions.readable),
        mcp or McpHub(places, {}, lambda: None, lambda text: None),
    )
