"""The parts that all conversations of a client share, and the session that they write to."""

import asyncio
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Any

from ..host.debug_log import log_fault
from ..host.places import Places
from ..mcp.records import ServerStatus
from ..providers.models import Models
from ..settings.schema import HookEvent, Settings
from ..storage.log import SessionLog
from ..target.base import Target
from ..target.controls import AwaitServers, LookAhead, RunHooks, SetPlan, StopWork
from ..target.events import (
    ChangesFound,
    JobsChanged,
    Saved,
    SecretsFound,
    ServersChanged,
    TargetEvent,
    Warned,
)
from ..target.hooks import Verdict
from ..target.local import LocalTarget
from ..target.log import Append
from ..target.workspace import Workspace
from ..tools.base import Declaration
from ..values.approvals import Answer, Approval
from ..values.changes import FileChange
from ..values.entries import ROOT, Entry, FilesChanged
from ..values.events import ApprovalAsked, ApprovalWithdrawn, Event, Level, Said
from ..values.log import Log, SaveError
from ..values.model import Model

if TYPE_CHECKING:
    from .secret_gate import Gate

_HEAD_START_SECONDS = 0.1  # for a request, which reading the workspace would compete with


class _PassingLog(Log):
    """Until the session stops using the log's file."""

    def __init__(self, services: "Services") -> None:
        self._stored = log = services._workspace.log
        super().__init__(log.id, log.entries, log.damaged)
        self.save = services.save

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stored, name)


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
        self.log: Any = _PassingLog(self)
        self.models = models
        self.running_jobs = 0
        self.servers: tuple[ServerStatus, ...] = ()
        self.mcp_tools: tuple[Declaration, ...] = ()
        self.questions_settled = 0
        self._unlogged: list[FileChange] = []
        self._saved = Saved()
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
    def plan(self) -> bool:
        return self._workspace.plan

    @plan.setter
    def plan(self, on: bool) -> None:
        self.target.post(SetPlan(on))

    def _hear(self, event: TargetEvent) -> None:
        match event:
            case Warned():
                (self.warn_once if event.once else self.warn)(event.text)
            case JobsChanged():
                self.running_jobs = event.running
                self.changed()
            case ServersChanged():
                self.servers, self.mcp_tools = event.servers, event.tools
                self.changed()
            case ChangesFound():
                self._unlogged += event.changes
            case SecretsFound():
                self.gate.learn(event.masker)
            case Saved():
                self._saved = event

    def save(self, entries: Iterable[Entry] = ()) -> None:
        """Send the log's new entries to its file. Raises while the disk is known to refuse them."""
        self.target.post(Append(tuple(entries)))
        if self._saved.problem:
            raise SaveError(self._saved.folder, self._saved.problem)

    def take_changes(self) -> tuple[FileChange, ...]:
        """Those that the target has found, and that are not yet logged."""
        changes, self._unlogged = self._unlogged, []
        return tuple(changes)

    def hooked(self, event: HookEvent) -> bool:
        return any(hook.event == event for hook in self.settings.hooks)

    async def run_hooks(self, event: HookEvent, **facts: str) -> Verdict:
        return await self.target.call(RunHooks(event, facts)) if self.hooked(event) else Verdict()

    @property
    def model(self) -> Model | None:
        return self.models.current

    @cached_property
    def gate(self) -> "Gate":
        from .secret_gate import Gate

        def key() -> str:
            return self.model.endpoint.api_key if self.model else ""

        return Gate(self.target, lambda: self.settings, key)

    def configure(self, settings: Settings) -> None:
        self._workspace.configure(settings)
        self.settings = settings
        self.models.configure(settings)

    def successor(self, log: SessionLog) -> "Services":
        """For the next session in this folder. The model, mode, jobs and servers carry on."""
        self._workspace.switch(log)
        self.log, self._saved = _PassingLog(self), Saved()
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
        answer = self._answers[call_id] = asyncio.Future[Answer]()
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
        settled = [server for server in self.servers if server.state != "starting"]
        if len(settled) < len(self.settings.mcp):
            await self.target.call(AwaitServers())

    def look_ahead(self, may_write: bool) -> None:
        """Read the workspace while the user types or the model thinks, so that no call has to."""
        if self._ahead:
            self._ahead.cancel()
        loop, look = asyncio.get_running_loop(), LookAhead(may_write, self.attended)
        self._ahead = loop.call_later(_HEAD_START_SECONDS, self.target.post, look)

    async def close(self) -> None:
        if self._ahead:
            self._ahead.cancel()
        await asyncio.gather(self.target.call(StopWork()), self.models.close())
        if (changes := self.take_changes()) and self.log.entries:
            self.target.post(Append((self.log.add(ROOT, FilesChanged(changes)),)))
        await self.target.close()
