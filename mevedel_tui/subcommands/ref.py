"""`mevedel ref`: references from a shell. A file that would need the user's approval is refused."""

import argparse
import asyncio
import sys
from pathlib import Path

from ..controller.reference_verbs import with_verbs
from ..permissions.policy import Permissions
from ..resolver.core import Resolver
from ..values.errors import MevedelError
from ..values.text import printable
from ..workspace.mcp.hub import McpHub
from ..workspace.places import Places
from ..workspace.references import References
from ..workspace.sessions import Sessions
from ..workspace.settings import load_settings
from ..workspace.skills import SkillCatalog


def run(arguments: list[str]) -> int:
    summary = "Keep tagged ranges of files, to attach as @ref:N or @ref:{query}."
    given = with_verbs(argparse.ArgumentParser("mevedel ref", description=summary)).parse_args(
        arguments
    )
    places = Places.find(Path.cwd())
    try:
        lines = asyncio.run(given.verb(given, _resolver(places), References(places)))
    except MevedelError as error:
        print(printable(f"Error: {error}"), file=sys.stderr)
        return 1
    sys.stdout.writelines(f"{line}\n" for line in lines)
    return 0


def _resolver(places: Places) -> Resolver:
    """References are parts of ordinary files, so no session is opened and no server started."""
    permissions = Permissions(places, load_settings(places, trust=False).settings.permissions)
    sessions, skills = Sessions(places), SkillCatalog(places, permissions.readable)
    hub = McpHub(places, {}, lambda: None, lambda _: None)
    return Resolver(places, permissions, sessions.create, sessions, skills, hub)
