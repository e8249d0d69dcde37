"""The user's own things in a remote session, in a second workspace on this machine.

Its root is an empty folder that stands in for the project, so all that it has to offer is the
user's: skills, roles, memory and MCP servers. What belongs to it is told from what the user or the
model wrote, and never from an answer of the remote target.
"""

import asyncio
import os
import shutil
from contextlib import suppress
from pathlib import Path
from typing import Literal

import platformdirs
from msgspec.structs import replace

from ...definitions.roles import Role
from ...definitions.skills import Skill, named_apart
from ...host.places import Places
from ...host.store import make_private
from ...resolver.addresses import parse
from ...resolver.errors import ResolverError
from ...settings.loading import load_settings
from ...settings.schema import Settings
from ...storage.log import FORMAT, Header, SessionLog
from ..hooks import Hooks
from ..local import LocalTarget
from ..secrets import environment_secrets
from ..workspace import Workspace

Whose = Literal["user", "project", "both"]


class Personal:
    def __init__(
        self, remote: Places, settings: Settings, allowed: tuple[str, ...], attended: bool
    ) -> None:
        """Build the second workspace. Blocking."""
        self.remote = remote
        self.places = places = _stand_in(remote)
        make_private(places.cwd)
        own = self.own_settings(settings)
        self.workspace = Workspace(
            places, replace(own, hooks=()), _scratch_log(places), allowed, attended
        )
        self.target = LocalTarget(self.workspace)
        at_home = replace(remote, root=places.home)  # a hook runs there, and is told of the project
        self.hooks = Hooks(
            at_home, own.hooks, self.workspace.warn, self.workspace.recorder, self.workspace.session
        )
        self.project_has_hooks = len(settings.hooks) > len(own.hooks)
        self.secrets = environment_secrets(settings)  # of this machine
        self.project_skills: tuple[Skill, ...] | None = None  # as the target last listed them

    def own_settings(self, settings: Settings) -> Settings:
        """The settings with only the hooks and servers of the user's own file. Blocking."""
        user, trusted = (load_settings(self.remote, t, ((), ())).settings for t in (False, True))
        hooks = tuple(
            h for h in settings.hooks[: len(trusted.hooks)] if h in user.hooks + trusted.hooks
        )
        servers = {
            name: each for name, each in settings.mcp.items() if trusted.mcp.get(name) == each
        }
        return replace(settings, hooks=hooks, mcp=servers)

    async def configure(self, settings: Settings) -> None:
        own = await asyncio.to_thread(self.own_settings, settings)
        self.hooks.hooks, self.project_has_hooks = own.hooks, len(settings.hooks) > len(own.hooks)
        self.workspace.configure(replace(own, hooks=()))

    async def close(self) -> None:
        await self.target.close()
        await asyncio.to_thread(shutil.rmtree, self.workspace.log.folder, ignore_errors=True)

    @property
    def skills(self) -> list[Skill]:
        """The user's own skills, as of the last scan."""
        return [skill for skill in self.workspace.skills.held if skill.origin != "bundled"]

    def all_skills(self, theirs: tuple[Skill, ...]) -> tuple[Skill, ...]:
        """The project's skills and the user's, nearest first.

        One that the target passes off as the user's is left out.
        """
        sources = {skill.source for skill in self.skills}
        genuine = (s for s in theirs if not (s.origin.startswith("global") or s.source in sources))
        self.project_skills = tuple(genuine)
        every = sorted((*self.project_skills, *self.skills), key=lambda s: s.origin == "bundled")
        return named_apart(every)

    def all_roles(self, theirs: tuple[Role, ...]) -> tuple[Role, ...]:
        """The project's roles and the user's. Of two with one name, the nearer wins.

        A project's role loses its model, or it could choose where the user's code is sent.
        """
        own = (role for role in self.workspace.roles.held if not role.bundled)
        every = (*(replace(role, model="") for role in theirs), *own)
        nearest: dict[str, Role] = {}
        for role in sorted(every, key=lambda role: role.bundled):
            nearest.setdefault(role.name, role)
        return tuple(nearest.values())

    def has_skill(self, name: str) -> bool:
        """Whether the nearest skill that is called so is the user's."""

        def called(skill: Skill) -> bool:
            return name in (skill.plain_name, skill.qualified_name)

        near = [skill for skill in self.project_skills or () if skill.origin != "bundled"]
        return any(map(called, self.skills)) and not any(map(called, near))

    def whose(self, spelling: str) -> Whose:
        """Which end has a path or an address. The top of a family that both fill is `both`."""
        address = None
        with suppress(ResolverError):
            address = parse(spelling)
        match address and (address.scheme, *address.parts):
            case ("memory" | "skill" | "mcp",) | ("memory", "root"):
                return "both"
            case ("mcp", server, *_) if server in self.workspace.mcp.names():
                return "user"
            case ("memory" | "skill", origin, *_) if (
                origin.startswith("global-") and "@" not in origin
            ):
                return "user"
            case ("skill", name, *_) if name[-64:].lower() in (skill.key for skill in self.skills):
                return "user"
        return "project"


def _stand_in(remote: Places) -> Places:
    """The folders of the second workspace.

    They are the same for one host and path in every run, so that its rules and checkpoints last.
    """
    root = platformdirs.user_cache_path("mevedel").resolve() / "remote" / remote.state.name
    inside = Path(*(part for part in remote.cwd.relative_to(remote.root).parts if part != ".."))
    home = Path.home().resolve()
    return Places(root, root / inside, home, remote.config, remote.user_state, side="user")


def _scratch_log(places: Places) -> SessionLog:
    """A log that never gets an entry, since the real one is the remote target's."""
    folder = places.state / "scratch" / os.urandom(8).hex()
    return SessionLog(folder, Header(FORMAT, str(places.root), "."))
