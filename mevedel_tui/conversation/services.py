"""The parts that all conversations of a client share, and the session that they write to."""

import asyncio
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING

from ..host.debug_log import log_fault
from ..host.places import Places
from ..providers.models import Models
from ..settings.schema import Settings
from ..storage.log import SessionLog
from ..target.base import Target
from ..target.events import TargetEvent, Warned
from ..target.local import LocalTarget
from ..target.workspace import Workspace
from ..tools.base import Tool
from ..values.approvals import Answer, Approval
from ..values.events import ApprovalAsked, ApprovalWithdrawn, Event, Level, Said
from ..values.model import Model

if TYPE_CHECKING:
    from .secret_gate import Gate

_HEAD_START_SECONDS = 0.1  # for a request, which reading the workspace would compete with


class Services:
    """Building it does no I/O."""

    def __init__(
        self,
        places: Places,
        settings: Settings,
        log: SessionLog,
        models: Models,
        attended: bool,
    ) -> None:
        self.places = places
        self.settings = settings
        self._workspace = workspace = Workspace(places, settings, log)
        self.models = models
        self.plan = False
        self.attended = attended  # someone is there to approve a call
        self.asking = asyncio.Lock()  # the user answers one question at a time
        self._answers: dict[str, asyncio.Future[Answer]] = {}  # by call id
        self._emit: Callable[[Event], None] = lambda event: None
        self._changed: Callable[[], None] = lambda: None
        self._warned: set[str] = set()
        self._ahead: asyncio.TimerHandle | None = None

        self.client = models.client
        models.report_to(self.say, self.changed)
        self.target: Target = LocalTarget(workspace)
        self.target.watch(self._hear)
        self.sessions, self.recorder = workspace.sessions, workspace.recorder
        self.hooks, self.permissions = workspace.hooks, workspace.permissions
        self.shell, self.mcp, self.world = workspace.shell, workspace.mcp, workspace.world

    @property
    def log(self) -> SessionLog:
        return self._workspace.log

    @log.setter
    def log(self, log: SessionLog) -> None:
        self._workspace.log = log

    def _hear(self, event: TargetEvent) -> None:
        if isinstance(event, Warned):
            (self.warn_once if event.once else self.warn)(event.text)
        else:
            self.changed()

    @property
    def model(self) -> Model | None:
        return self.models.current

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
        self._workspace.configure(settings)
        self.settings = settings
        self.models.configure(settings)

    def successor(self, log: SessionLog) -> "Services":
        """For the next session in this folder. The model, mode, jobs and servers carry on."""
        self.log = log
        self.permissions.reset_session()
        self.gate.lifted = frozenset()
        return self

    def set_plan(self, on: bool) -> None:
        self.plan = on
        self.changed()

    def report_to(self, emit: Callable[[Event], None], changed: Callable[[], None]) -> None:
        """Name the session that hears of events, and that works out its status anew."""
        self._emit, self._changed = emit, changed

    async def ask(self, approval: Approval) -> Answer:
        """Wait for `answer` to be called."""
        call_id, name = approval.call_id, approval.conversation
        answer = self._answers[call_id] = asyncio.get_running_loop().create_future()
        self.emit(ApprovalAsked(approval, conversation=name))
        try:
            return await answer
        except asyncio.CancelledError:
            self.emit(ApprovalWithdrawn(call_id, conversation=name))
            raise
        finally:
            del self._answers[call_id]

    def answer(self, call_id: str, answer: Answer) -> None:
        """An answer that comes after its call was interrupted is ignored."""
        if (waiting := self._answers.get(call_id)) and not waiting.done():
            waiting.set_result(answer)

    def emit(self, event: Event) -> None:
        self._emit(event)

    def changed(self) -> None:
        self._changed()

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
        self.say(f"{log_fault(fault, self.gate.masker.mask)} Your session is safe.", "error")

    async def ready(self) -> None:
        """Wait for what a request depends on: the model's window and the MCP servers' tools."""
        await self.models.ready()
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
        await asyncio.gather(self.target.close(), self.models.close())
