"""What all the conversations of one session share. Only its own methods change it.

The facts of the workspace are kept from the target's events, so reading one costs no trip.
"""

import asyncio
import copy
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Self

from ..host.debug_log import log_fault
from ..host.places import Places
from ..mcp.records import ServerStatus
from ..providers.models import Models
from ..settings.schema import HookEvent, Settings
from ..target.base import Target
from ..target.events import (
    BranchChanged,
    ChangesFound,
    JobsChanged,
    LinkChanged,
    NeighboursChanged,
    Reconnected,
    Saved,
    SecretsFound,
    ServersChanged,
    TakenOver,
    TargetEvent,
    Warned,
)
from ..target.hooks import Verdict
from ..target.lifecycle import Configure, ExpectCalls, LookAhead, RunHooks, StopWork
from ..target.log import Append, OpenedLog, RecoverLostPatches, ReleaseSession, SwitchSession
from ..target.permissions import SetMode, SetPlan
from ..target.servers import AwaitServers, StartServers
from ..target.watching import SetBusy, WatchBranch, WatchHolder
from ..tools.network.gate import HostAsked, HostSettled
from ..values.access import Mode
from ..values.changes import FileChange
from ..values.entries import ROOT, Entry, FilesChanged, Reminder
from ..values.errors import MevedelError
from ..values.events import Event, Level, Said
from ..values.log import Log, SaveError
from ..values.model import Model
from ..values.status import LinkState
from .host_questions import HostQuestions
from .ledger import Ledger
from .questions import Questions
from .server_tools import ServerTools

if TYPE_CHECKING:
    from .secret_gate import Gate

_HEAD_START_SECONDS = 0.1  # for a request, which reading the workspace would compete with
_JOBS_ENDED = (
    "The link to the workspace was cut, which ended all background jobs. Their output is gone, "
    "and their numbers will be used again. Start anew those that you still need."
)
_NEIGHBOURED = (
    "Another session is open in this folder, and works on the same files. "
    "/undo here spares its changes."
)


class SessionState:
    """Building it does no I/O."""

    def __init__(
        self,
        target: Target,
        places: Places,
        settings: Settings,
        log: Log,
        models: Models,
        attended: bool,
        max_steps: int | None = None,
    ) -> None:
        self.target = target
        self.places = places
        self.settings = settings
        self.models = models
        self.mode: Mode = settings.permissions.mode
        self.plan = False
        self._busy = False
        self.max_cost: float | None = None  # of one turn, in dollars
        self.running_jobs = 0
        self.neighbours = 0  # the other sessions that are open in this folder
        self.branch = ""  # of git
        self.link: LinkState = "up"
        self.taken_by: str | None = None  # the machine of the client that has the session now
        self.when_taken: Callable[[], None] = lambda: None
        self.tell_model: Callable[[Reminder], None] = lambda note: None
        self.servers: tuple[ServerStatus, ...] = ()
        self.mcp_tools = ServerTools()
        self.attended = attended  # someone is there to approve a call, or to answer
        self.max_steps = max_steps  # of each turn
        self._unlogged: list[FileChange] = []
        self._warned: set[str] = set()
        self._ahead: asyncio.TimerHandle | None = None
        self._has_called = False
        self._emit: Callable[[Event], None] = lambda event: None
        self._changed: Callable[[], None] = lambda: None
        self._host_questions = HostQuestions(target)
        self._begin(log)

    def _begin(self, log: Log) -> None:
        """Set all that is this session's alone, and that a successor does not inherit."""
        self.log = log
        self.ledger = Ledger(log)
        self.questions = Questions(self.emit)
        self._saved = Saved()
        self.models.report_to(self.say, self.changed)
        self.target.watch(self._hear)

    def _hear(self, event: TargetEvent) -> None:
        match event:
            case Warned():
                (self.warn_once if event.once else self.warn)(event.text)
            case JobsChanged():
                self.running_jobs = event.running
                self.changed()
            case ServersChanged():
                self.servers, self.mcp_tools = event.servers, ServerTools(event.tools)
                self.changed()
            case ChangesFound():
                self._unlogged += event.changes
            case SecretsFound():
                self.gate.learn(event.masker)
            case Saved():
                self._saved = event
            case NeighboursChanged(count):
                if count and not self.neighbours:
                    self.say(_NEIGHBOURED)
                self.neighbours = count
            case BranchChanged():
                self.branch = event.name
                self.changed()
            case LinkChanged():
                self.link = event.state
                self.changed()
            case Reconnected():
                self._restore(event.newest)
            case TakenOver() if self.taken_by is None:
                self.taken_by = event.by.machine
                self.say(self._taken_note(), "error")
                self.when_taken()
            case HostAsked():
                self._host_questions.put(event.approval, self.questions)
            case HostSettled():
                self._host_questions.withdraw(event.ticket)

    def start(self) -> None:
        """Begin the target's background work."""
        self.target.post(StartServers())
        self.target.post(WatchHolder())

    def _restore(self, newest: int) -> None:
        """Bring a new worker to where the last one was."""
        self._host_questions.withdraw_all()
        self._saved, self._unlogged = Saved(), []  # the worker reports those changes again
        self.save(entry for entry in self.log.entries if entry.id > newest)
        self.target.post(RecoverLostPatches())
        self.set_mode(self.mode)
        self.set_plan(self.plan)
        self.target.post(SetBusy(self._busy))
        self.gate.lift(self.gate.lifted)
        self.start()
        self.target.post(WatchBranch())
        ended = " Its background jobs have ended." if self.running_jobs else ""
        if ended:
            self.tell_model(Reminder("note", "jobs ended", _JOBS_ENDED))
        self.running_jobs = 0
        self.say(f"Reconnected to {self.places.host}.{ended}", "warning" if ended else "info")

    def require_hold(self) -> None:
        if self.taken_by is not None:
            raise MevedelError(self._taken_note())

    def _taken_note(self) -> str:
        return (
            f"This session was taken over by another mevedel, on {self.taken_by}. To take it "
            f"back, quit and start with --resume {self.log.id} --takeover."
        )

    def save(self, entries: Iterable[Entry] = ()) -> None:
        """Send the log's new entries to its file. Raises while the disk is known to refuse them."""
        self.target.post(Append(self.log.id, tuple(entries)))
        if self._saved.problem:
            raise SaveError(self._saved.folder, self._saved.problem)

    def take_changes(self) -> tuple[FileChange, ...]:
        """Those that the target has found, and that are not yet logged."""
        changes, self._unlogged = self._unlogged, []
        return tuple(changes)

    def hooked(self, event: HookEvent) -> bool:
        return any(hook.event == event for hook in self.settings.hooks)

    async def run_hooks(self, event: HookEvent, **facts: str | bool) -> Verdict:
        return await self.target.call(RunHooks(event, facts)) if self.hooked(event) else Verdict()

    @property
    def model(self) -> Model | None:
        return self.models.current

    @cached_property
    def gate(self) -> "Gate":
        from .secret_gate import Gate

        return Gate(self.target, self.models)

    async def configure(self, settings: Settings) -> None:
        self.mode = await self.target.call(Configure(settings))
        self.settings = settings
        self.models.configure(settings)
        self.changed()

    def successor(self, opened: OpenedLog) -> Self:
        """For the next session in this folder. The model, mode, jobs and servers carry on."""
        self._host_questions.withdraw_all()
        self.target.post(SwitchSession(opened.id))
        self.gate.lift(frozenset())
        successor = copy.copy(self)
        successor._begin(Log(opened.id, opened.entries, opened.damaged))
        return successor

    def set_mode(self, mode: Mode) -> None:
        self.mode = mode
        self.target.post(SetMode(mode))
        self.changed()

    def set_plan(self, on: bool) -> None:
        self.plan = on
        self.target.post(SetPlan(on))
        self.changed()

    def set_busy(self, busy: bool) -> None:
        """Let other sessions know whether a turn or an agent runs here."""
        if busy != self._busy:
            self._busy = busy
            self.target.post(SetBusy(busy))

    def report_to(self, emit: Callable[[Event], None], changed: Callable[[], None]) -> None:
        """Name the session that hears of events, and that works out its status anew."""
        self._emit, self._changed = emit, changed

    def emit(self, event: Event) -> None:
        self._emit(event)

    def changed(self) -> None:
        self._changed()

    def say(self, text: str, level: Level = "info") -> None:
        self.emit(Said(self.gate.masker.mask(text), level))

    def warn(self, text: str) -> None:
        self.say(text, "warning")

    def warn_once(self, text: str) -> None:
        """For a lasting fault, which each request would otherwise report again."""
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

    def expect_call(self) -> None:
        """The model has begun to write a tool call."""
        if not self._has_called:
            self._has_called = True
            self.target.post(ExpectCalls())

    async def let_go(self) -> None:
        """Leave the session to the client that has asked for it."""
        await self._stop_work()
        self.target.post(ReleaseSession())
        self.changed()

    async def close(self) -> None:
        await asyncio.gather(self._stop_work(), self.models.close())
        await self.target.close()

    async def _stop_work(self) -> None:
        if self._ahead:
            self._ahead.cancel()
        with suppress(MevedelError):  # a worker that is out of reach stops by itself
            await self.target.call(StopWork())
        if (changes := self.take_changes()) and self.log.entries:
            last = self.log.add(ROOT, FilesChanged(changes))
            self.target.post(Append(self.log.id, (last,)))
