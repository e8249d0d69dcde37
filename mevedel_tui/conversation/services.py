"""The parts that all conversations of a client share, and the session that they write to."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import cached_property
from typing import TYPE_CHECKING, Literal

from ..definitions.roles import Roles
from ..definitions.skills import SkillCatalog
from ..host.places import Places
from ..mcp.hub import McpHub
from ..mentions.world import World
from ..permissions.policy import Permissions
from ..providers.client import Client
from ..resolver.core import Resolver
from ..settings.schema import Settings
from ..storage.log import SessionLog
from ..storage.references import References
from ..storage.sessions import Sessions
from ..tools.base import Tool
from ..tools.shell.runner import Shell
from ..values.approvals import Answer, Approval
from ..values.entries import ROOT, FilesChanged
from ..values.events import Changed, Event, Said
from ..values.model import Model
from .change_recorder import ChangeRecorder
from .hooks import Hooks

if TYPE_CHECKING:
    from .secret_gate import Gate

Level = Literal["info", "warning", "error"]
_HEAD_START_SECONDS = 0.1  # for a request, which reading the workspace would compete with


class Services:
    """Building it does no I/O."""

    def __init__(
        self,
        places: Places,
        settings: Settings,
        log: SessionLog,
        ask: Callable[[Approval], Awaitable[Answer]],
    ) -> None:
        self.places = places
        self.settings = settings
        self.log = log
        self.model: Model | None = None
        self.preparing: asyncio.Task[None] | None = None  # starts or asks about the model
        self.wanted = asyncio.Event()  # something waits for `preparing`
        self.unconfined = False  # known once the sandbox has been tried
        self.plan = False
        self.attended = False  # someone is there to approve a call
        self.ask = ask
        self.asking = asyncio.Lock()  # the user answers one question at a time
        self.listeners: list[Callable[[Event], None]] = []
        self._warned: set[str] = set()
        self._ahead: asyncio.TimerHandle | None = None

        self.client = Client()
        self.sessions = Sessions(places)
        self.recorder = ChangeRecorder(places, log, lambda: self.shell.jobs, self.warn_once)
        self.hooks = Hooks(places, settings.hooks, self.warn, self.recorder)
        self.permissions = Permissions(
            places,
            settings.permissions,
            lambda: self.shell.sandboxed(),
            lambda: self.log.id,
            settings.hooks,
        )
        self.shell: Shell = Shell(
            places, settings.shell, self.permissions, self.session, self.changed
        )
        self.mcp = McpHub(places, settings.mcp, self.changed, self.warn)
        skills = SkillCatalog(places, self.permissions.readable)
        roles = Roles(places, self.permissions.readable)
        resolver = Resolver(places, self.permissions, self.session, self.sessions, skills, self.mcp)
        self.world = World(places, resolver, References(places), skills, roles, self.mcp)

    @cached_property
    def tools(self) -> tuple[Tool, ...]:
        from ..tools.builtin import built_in_tools

        return built_in_tools(self.world.resolver, self.session, self.shell, self.world.skills)

    @cached_property
    def gate(self) -> "Gate":
        from .secret_gate import Gate

        def key() -> str:
            return self.model.endpoint.api_key if self.model else ""

        return Gate(self.places, self.permissions, lambda: self.settings, key)

    @property
    def remote_tools(self) -> list[Tool]:
        from ..tools.mcp import mcp_tools

        return mcp_tools(self.mcp, self.permissions.offers)

    def session(self) -> SessionLog:
        return self.log

    def configure(self, settings: Settings) -> None:
        self.permissions.configure(settings.permissions, settings.hooks)
        self.settings = settings
        self.hooks.hooks = settings.hooks
        self.shell.configure(settings.shell)
        self.mcp.configure(settings.mcp)

    def emit(self, event: Event) -> None:
        for listener in self.listeners:
            listener(event)

    def changed(self) -> None:
        self.emit(Changed())

    def say(self, text: str, level: Level = "info") -> None:
        self.emit(Said(self.gate.masker.mask(text), level))

    def warn(self, text: str) -> None:
        self.say(text, "warning")

    def warn_once(self, text: str) -> None:
        """For a standing fault, which each request would otherwise report again."""
        if text not in self._warned:
            self._warned.add(text)
            self.warn(text)

    def report(self, fault: BaseException) -> None:
        """A fault of ours ends one piece of work, not the session."""
        self.say(f"mevedel hit a bug: {fault!r:.300}. Your session is safe.", "error")

    async def ready(self) -> None:
        """Wait for what a request depends on: the model's window and the MCP servers' tools."""
        self.wanted.set()
        while self.preparing and not self.preparing.done():
            await asyncio.wait([self.preparing])
        await self.mcp.settled()

    def look_ahead(self, may_write: bool) -> None:
        """Read the workspace while the user types or the model thinks, so that no call has to."""
        if self._ahead:
            self._ahead.cancel()
        loop = asyncio.get_running_loop()
        self._ahead = loop.call_later(_HEAD_START_SECONDS, self._read_workspace, may_write)

    def _read_workspace(self, may_write: bool) -> None:
        self.permissions.files.survey.begin(str(self.places.root))
        ruled = self.permissions.files.allow.of("command", "escalate", "mcp")
        unasked = self.permissions.mode == "full-auto" or ruled or self.settings.hooks
        if may_write and (self.attended or unasked):
            self.recorder.prepare()

    async def close(self) -> None:
        if self._ahead:
            self._ahead.cancel()
        await asyncio.gather(self.shell.close(), self.mcp.close(), self.client.close())
        await self.recorder.close()
        if (changes := self.recorder.take_unlogged()) and self.log.entries:
            self.log.add(ROOT, FilesChanged(changes))
