"""The sessions that a screen has open, and what each keeps until the user comes back to it."""

from collections import Counter, deque
from collections.abc import Iterable, Iterator
from typing import Literal

from ..session.session import Session
from ..values import events
from ..values.draft import Draft
from ..values.entries import Reply, ToolResult, is_agent
from ..values.questions import Option, Question
from ..values.submission import Submission
from ..values.text import counted, one_line
from .agent_progress import AgentProgress
from .status import Cell, Tone

SessionActivity = Literal["waiting", "working", "failed", "done", "idle"]
NEW_SESSION, CLOSE_SESSION = "new", "close"  # the list's last rows, by the commands that they run
_TONES: dict[SessionActivity, Tone] = {
    "waiting": "warning",
    "failed": "error",
    "done": "accent",
    "working": "muted",
}
_KEPT_OUTPUTS = 200  # pieces of live output; the call's result has all of it


class UnfinishedStep:
    """The events of a running turn that no entry stands for yet, to show it again from."""

    def __init__(self) -> None:
        self._started: list[events.TurnStarted | events.ToolStarted] = []
        self._reply: list[events.Event] = []
        self._output: deque[events.ToolOutput] = deque(maxlen=_KEPT_OUTPUTS)

    def __iter__(self) -> Iterator[events.Event]:
        return iter([*self._started, *self._reply, *self._output])

    def note(self, event: events.Event) -> None:
        match event:
            case events.TurnStarted() | events.ToolStarted():
                self._started.append(event)
            case events.TextDelta() | events.ReasoningDelta():
                self._reply.append(event)
            case events.ToolOutput():
                self._output.append(event)
            case events.Logged(Reply()) | events.Retrying():
                self._reply.clear()
            case events.Logged(ToolResult(call_id=call_id)):
                self._started = [e for e in self._started if getattr(e, "call_id", None) != call_id]


class SessionSlot:
    """One open session. It hears all of that session's events, whether it is on show or not."""

    def __init__(self, session: Session) -> None:
        self.session, self.status = session, session.status
        self.draft = Submission(Draft())  # while another session has the composer
        self.asked: events.ApprovalAsked | events.QuestionAsked | None = None
        self.missed: list[events.Said | events.Returned | events.Settled] = []
        self.agents: dict[str, AgentProgress] = {}  # by conversation
        self._steps: dict[str, UnfinishedStep] = {}  # by conversation

    @property
    def activity(self) -> SessionActivity:
        """A turn is `done` or `failed` until the user has seen its end."""
        if self.asked:
            return "waiting"
        if self.status.busy:
            return "working"
        ends = [each.outcome for each in self.missed if isinstance(each, events.Settled)]
        return "idle" if not ends else "failed" if ends[-1] == "failed" else "done"

    @property
    def name(self) -> str:
        return one_line(self.status.title) or "New session"

    @property
    def unsent(self) -> list[Draft]:
        returned = (each.messages for each in self.missed if isinstance(each, events.Returned))
        return [self.draft.draft, *(message.draft for some in returned for message in some)]

    def unfinished(self, conversation: str) -> list[events.Event]:
        return [*self._steps.get(conversation, ())]

    def note(self, event: events.Event, shown: bool) -> None:
        if is_agent(event.conversation):
            self.agents.setdefault(event.conversation, AgentProgress()).note(event)
        match event:
            case events.StatusChanged(status):
                self.status = status
            case events.ApprovalAsked() | events.QuestionAsked():
                self.asked = event
            case events.ApprovalWithdrawn() | events.QuestionWithdrawn():
                self.asked = None
            case events.Said() | events.Returned() | events.Settled() if not shown:
                self.missed.append(event)
            case events.TurnEnded():
                self._steps.pop(event.conversation, None)
            case _:
                if event.conversation not in self._steps:
                    self._steps[event.conversation] = UnfinishedStep()
                self._steps[event.conversation].note(event)

    def catching_up(self) -> list[events.Event]:
        """The events that bring a screen level with it. What it missed is given only once."""
        missed, self.missed = self.missed, []
        return [
            events.Replaced(self.session.transcript),
            *self.unfinished(self.status.conversation),
            *missed,
            *([self.asked] if self.asked else []),
        ]


def others_cells(others: Iterable[SessionSlot], key: str) -> list[Cell]:
    """For the status line: how many of the other sessions are in each state, and the key."""
    counts = Counter(slot.activity for slot in others)
    cells = [Cell(f"{counts[each]} {each}", tone) for each, tone in _TONES.items() if counts[each]]
    if counts and not cells:
        cells = [Cell(counted(counts.total(), "other session"))]
    return (
        [Cell(f"{key or '/sessions'}: {cells[0].text}", cells[0].tone), *cells[1:]] if cells else []
    )


def which_session(current: SessionSlot, others: list[SessionSlot]) -> Question:
    """Those that wait come first, then the last shown, so that Enter is mostly the answer."""
    slots = [*sorted(others, key=lambda slot: slot.activity != "waiting"), current]
    rows = (Option(slot.session.id, slot.name, _note(slot, current)) for slot in slots)
    closing = [Option(CLOSE_SESSION, "Close this session", "/close")] if others else []
    starting = Option(NEW_SESSION, "Start a new session", "/new")
    return Question("Open sessions", (*rows, starting, *closing))


def work_at_stake(slot: SessionSlot, interrupted: bool = False) -> str:
    """What closing it would stop, if anything. A turn that was `interrupted` stops anyway."""
    turn = ["a turn"] if slot.status.busy and not interrupted else []
    return " and ".join([*turn, *([counted(slot.status.jobs, "job")] if slot.status.jobs else [])])


def _note(slot: SessionSlot, current: SessionSlot) -> str:
    cwd = slot.session.places.cwd
    parts = (
        "waiting for an answer" if slot.asked else slot.activity,
        counted(slot.status.jobs, "job") if slot.status.jobs else "",
        f"in {cwd.name}" if cwd != current.session.places.cwd else "",
        "this one" if slot is current else "",
    )
    return " · ".join(filter(None, parts))
