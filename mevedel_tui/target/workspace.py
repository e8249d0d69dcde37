"""The live parts beside a workspace's files, which every operation is handed."""

import asyncio
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from ..definitions.roles import Roles
from ..definitions.skills import SkillCatalog
from ..host.places import Places
from ..mcp.hub import McpHub
from ..mentions.world import World
from ..permissions.policy import Permissions
from ..resolver.core import Resolver
from ..settings.schema import Settings
from ..storage.log import SessionLog
from ..storage.references import References
from ..storage.sessions import Sessions
from ..tools.shell.runner import Shell
from ..values.entries import ROOT, FilesChanged
from .change_recorder import ChangeRecorder
from .events import JobsChanged, ServersChanged, TargetEvent, Warned
from .hooks import Hooks

if TYPE_CHECKING:
    from .scanning import Scan


class Workspace:
    """Building it does no I/O."""

    def __init__(self, places: Places, settings: Settings, log: SessionLog) -> None:
        self.places = places
        self.settings = settings
        self.log = log
        self.listeners: list[Callable[[TargetEvent], None]] = []
        self.scan: Scan | None = None  # the last listing of its files
        self.sessions = Sessions(places)
        self.references = References(places)
        self.recorder = ChangeRecorder(
            places, log, lambda: self.shell.jobs, partial(self.warn, once=True)
        )
        self.hooks = Hooks(places, settings.hooks, self.warn, self.recorder)
        self.permissions = Permissions(
            places,
            settings.permissions,
            lambda: self.shell.sandboxed(),
            lambda: self.log.id,
            settings.hooks,
        )
        self.shell: Shell = Shell(
            places, settings.shell, self.permissions, self.session, self._tell_of_jobs
        )
        self.mcp = McpHub(places, settings.mcp, self._tell_of_servers, self.warn)
        self.skills = SkillCatalog(places, self.permissions.readable)
        self.roles = Roles(places, self.permissions.readable)
        self.resolver = Resolver(
            places, self.permissions, self.session, self.sessions, self.skills, self.mcp
        )
        self.world = World(
            places, self.resolver, self.references, self.skills, self.roles, self.mcp
        )

    def session(self) -> SessionLog:
        return self.log

    def configure(self, settings: Settings) -> None:
        self.permissions.configure(settings.permissions, settings.hooks)
        self.settings = settings
        self.hooks.hooks = settings.hooks
        self.shell.configure(settings.shell)
        self.mcp.configure(settings.mcp)

    def emit(self, event: TargetEvent) -> None:
        for listener in self.listeners:
            listener(event)

    def warn(self, text: str, once: bool = False) -> None:
        self.emit(Warned(text, once))

    async def close(self) -> None:
        await asyncio.gather(self.shell.close(), self.mcp.close())
        await self.recorder.close()
        if (changes := self.recorder.take_unlogged()) and self.log.entries:
            self.log.add(ROOT, FilesChanged(changes))

    def _tell_of_jobs(self) -> None:
        self.emit(JobsChanged(sum(job.running for job in self.shell.jobs)))

    def _tell_of_servers(self) -> None:
        self.emit(ServersChanged(tuple(self.mcp.statuses())))
