"""The live parts beside a workspace's files, which every operation is handed."""

import asyncio
import threading
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING

from ..definitions.roles import Roles
from ..definitions.skills import SkillCatalog
from ..host.git import distrust
from ..host.places import Places
from ..mcp.hub import McpHub
from ..permissions.policy import Permissions
from ..resolver.core import Resolver
from ..settings.schema import Settings
from ..storage.log import SessionError, SessionLog
from ..storage.references import References
from ..storage.sessions import Sessions
from ..tools.base import Declaration, Tool
from ..tools.network.gate import HostGate
from ..tools.shell.launcher import Launcher
from ..tools.shell.runner import Shell
from ..values.changes import FileChange
from ..values.log import SaveError
from .branch_watch import BranchWatch
from .change_recorder import ChangeRecorder
from .events import BranchChanged, ChangesFound, JobsChanged, ServersChanged, TargetEvent, Warned
from .hooks import Hooks
from .instructions import StandingInstructions
from .setup_notes import SetupNotes

if TYPE_CHECKING:
    from ..resolver.withdrawal import Withdrawals
    from ..storage.session_search import SessionSearch
    from .calls import PreparedCall
    from .scanning import Scan
    from .secrets import Secrets


class Workspace:
    """A workspace's permissions, shell, servers, resolver and log. Building it does no I/O."""

    def __init__(
        self,
        places: Places,
        settings: Settings,
        log: SessionLog,
        allowed: tuple[str, ...] = (),
        attended: bool = True,
    ) -> None:
        distrust(places.folders)
        self.places = places
        self.settings = settings
        self.log = log
        self.emit: Callable[[TargetEvent], None] = lambda event: None
        self.opened: dict[str, SessionLog] = {}  # the sessions that it may switch to, by id
        self.plan = False
        self.closed = threading.Event()
        self.unsaved = False  # the disk has refused some of the log
        self.discharging: set[asyncio.Future[None]] = set()  # the intents of logged patches
        self.undecided: dict[int, PreparedCall] = {}  # the calls that wait for the user, by ticket
        self.scan: Scan | None = None  # the last listing of its files
        self.sessions = Sessions(places, log.holder)
        self.branch = BranchWatch(places.root, lambda name: self.emit(BranchChanged(name)))
        self.references = References(places)
        self.recorder = ChangeRecorder(
            places,
            log,
            lambda: self.shell.jobs,
            partial(self.warn, once=True),
            self._tell_of_changes,
        )
        self.hooks = Hooks(places, settings.hooks, self.warn, self.recorder, self.session)
        self.permissions = Permissions(
            places,
            settings.permissions,
            lambda: self.launcher.sandboxed(),
            lambda: self.log.id,
            settings.hooks,
            allowed,
            attended,
        )
        self.hosts = HostGate(self.permissions, lambda event: self.emit(event))
        self.launcher: Launcher = Launcher(places, settings.shell, self.permissions, self.hosts)
        self.shell: Shell = Shell(self.launcher, self.permissions, self.session, self._tell_of_jobs)
        self.mcp = McpHub(places, settings.mcp, self.tell_of_servers, self.warn)
        self.skills = SkillCatalog(places, self.permissions.readable)
        self.roles = Roles(places, self.permissions.readable)
        self.resolver = Resolver(
            places, self.permissions, self.session, self.sessions, self.skills, self.mcp
        )

    @cached_property
    def instructions(self) -> StandingInstructions:
        return StandingInstructions(self.resolver)

    @cached_property
    def setup_notes(self) -> SetupNotes:
        return SetupNotes(self.places)

    @cached_property
    def session_search(self) -> "SessionSearch":
        from ..storage.session_search import SessionSearch

        return SessionSearch()

    @cached_property
    def secrets(self) -> "Secrets":
        from .secrets import Secrets

        return Secrets(self)

    def tool(self, name: str) -> Tool | None:
        from ..tools.builtin import built_in_tool

        if tool := built_in_tool(name, self):
            return tool
        return next((each for each in self._mcp_tools() if each.spec.name == name), None)

    def withdrawals(self) -> "Withdrawals":
        from ..resolver.withdrawal import Withdrawals

        return Withdrawals(self.log, self.permissions.files)

    def session(self) -> SessionLog:
        return self.log

    def configure(self, settings: Settings) -> None:
        self.permissions.configure(settings.permissions, settings.hooks)
        self.settings = settings
        self.hooks.hooks = settings.hooks
        self.launcher.configure(settings.shell)
        self.mcp.configure(settings.mcp)
        self.tell_of_servers()  # a new rule may hide a tool

    def warn(self, text: str, once: bool = False) -> None:
        self.emit(Warned(text, once))

    async def discharged(self) -> None:
        if self.discharging:
            await asyncio.wait(self.discharging)

    async def stop_work(self) -> None:
        await asyncio.gather(self.shell.close(), self.mcp.close())
        await self.recorder.close()

    async def close(self) -> None:
        self.closed.set()
        self.branch.close()
        await self.stop_work()
        await self.discharged()
        try:
            self.log.save()
        except SaveError as error:
            raise SessionError(f"The end of the session was not saved: {error.cause}.") from error
        finally:
            for log in (self.log, *self.opened.values()):
                log.close()

    def tell_of_servers(self) -> None:
        tools = tuple(Declaration(tool.spec, tool.effect) for tool in self._mcp_tools())
        self.emit(ServersChanged(tuple(self.mcp.statuses()), tools))

    def _tell_of_jobs(self) -> None:
        self.emit(JobsChanged(sum(job.running for job in self.shell.jobs)))

    def _tell_of_changes(self, changes: Sequence[FileChange]) -> None:
        if changes:
            self.emit(ChangesFound(tuple(changes)))

    def _mcp_tools(self) -> list[Tool]:
        if not any(server.tools for server in self.mcp.statuses()):
            return []
        from ..tools.mcp import mcp_tools

        return mcp_tools(self.mcp, self.permissions.offers)
