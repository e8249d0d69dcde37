"""The resolver without a conversation, for the subcommands. What would ask the user is denied."""

import asyncio
import sys
from collections.abc import Awaitable, Callable, Iterable
from functools import cache
from pathlib import Path

from ..definitions.roles import Roles
from ..definitions.skills import SkillCatalog
from ..host.places import Places
from ..mcp.hub import McpHub
from ..mentions.world import World
from ..permissions.policy import Permissions
from ..permissions.settings_check import checked_settings
from ..resolver.core import Resolver
from ..storage.log import SessionLog
from ..storage.references import References
from ..storage.sessions import Sessions
from ..values.errors import MevedelError
from ..values.text import printable

Work = Callable[[World], Awaitable[Iterable[str]]]


def answer(work: Work, resume: str = "", trust: bool = False) -> int:
    """Print the lines that `work` gives, or its error, and give the exit status."""
    try:
        lines = asyncio.run(_carried_out(work, _world(resume, trust)))
    except MevedelError as error:
        _warn(f"Error: {error}")
        return 1
    sys.stdout.writelines(f"{printable(line)}\n" for line in lines)
    return 0


async def _carried_out(work: Work, world: World) -> Iterable[str]:
    try:
        return await work(world)
    finally:
        await world.mcp.close()
        for problem in world.skills.problems:
            _warn(problem)


def _world(resume: str, trust: bool) -> World:
    """No server is started, and no session is read, until something needs it."""
    places = Places.find(Path.cwd())
    settings, sessions = checked_settings(places, trust).settings, Sessions(places)
    chosen = [sessions.find(resume)] if resume else []

    @cache
    def session() -> SessionLog:
        ids = chosen or sessions.ids()
        return sessions.read(ids[0]) if ids else sessions.create()

    permissions = Permissions(places, settings.permissions)
    skills, roles = SkillCatalog(places, permissions.readable), Roles(places, permissions.readable)
    hub = McpHub(places, settings.mcp, lambda: None, _warn)
    resolver = Resolver(places, permissions, session, sessions, skills, hub)
    return World(places, resolver, References(places), skills, roles, hub)


def _warn(text: str) -> None:
    print(printable(text), file=sys.stderr)
