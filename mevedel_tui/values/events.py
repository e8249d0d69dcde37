"""What happens in a session, as every front and `--json` hear of it."""

from typing import Literal

from msgspec import Struct

from .approvals import Approval
from .entries import ROOT, AgentState, Entry
from .status import Status
from .submission import Submission

Ending = Literal["done", "failed", "interrupted"]
Level = Literal["info", "warning", "error"]


class Base(Struct, frozen=True, kw_only=True):
    conversation: str = ROOT


class Logged(Base, frozen=True, tag="logged"):
    """A Reply supersedes the deltas before it, and a ToolResult the output of its call."""

    entry: Entry


class TurnStarted(Base, frozen=True, tag="turn_started"):
    pass


class TurnEnded(Base, frozen=True, tag="turn_ended"):
    outcome: Ending
    cost: float | None = None  # in dollars, with its agents and summaries; None if unknown


class TextDelta(Base, frozen=True, tag="text"):
    text: str


class ReasoningDelta(Base, frozen=True, tag="reasoning"):
    text: str


class CallDelta(Base, frozen=True, tag="call"):
    """The model is writing a tool call."""

    tool: str
    size: int  # characters of its arguments so far


class Retrying(Base, frozen=True, tag="retrying"):
    reason: str
    seconds: float


class ToolStarted(Base, frozen=True, tag="tool_started"):
    call_id: str
    tool: str
    title: str
    agent: str = ""  # the conversation that it gives work to
    unconfined: bool = False  # a command that is to run outside the sandbox


class ToolOutput(Base, frozen=True, tag="tool_output"):
    """More live output of a running call."""

    call_id: str
    text: str


class Said(Base, frozen=True, tag="said"):
    """Text for the user that the session does not keep, such as a command's answer."""

    text: str
    level: Level = "info"
    markdown: bool = False
    plain: str = ""  # the same for a pipe, which `-p` writes to stdout instead


class Transcript(Struct, frozen=True):
    """All that is needed to show a conversation from its start."""

    session: str
    conversation: str
    entries: tuple[Entry, ...]
    agents: tuple[AgentState, ...]  # the last state of each


class Replaced(Base, frozen=True, tag="replaced"):
    """The conversation was rewound, or another one was opened."""

    transcript: Transcript


class Returned(Base, frozen=True, tag="returned"):
    """Messages that will not be sent, the oldest first. They are the user's to edit again."""

    messages: tuple[Submission, ...]


class ApprovalAsked(Base, frozen=True, tag="approval_asked"):
    """A call waits for an answer. Only one does at a time."""

    approval: Approval


class ApprovalWithdrawn(Base, frozen=True, tag="approval_withdrawn"):
    """The call was interrupted before it had its answer."""

    call_id: str


class QuestionAsked(Base, frozen=True, tag="question_asked"):
    """The model waits for one of these options, or for other words. No approval waits meanwhile."""

    id: str
    question: str
    options: tuple[str, ...]


class QuestionWithdrawn(Base, frozen=True, tag="question_withdrawn"):
    """The turn was interrupted before the model had its answer."""

    id: str


class Settled(Base, frozen=True, tag="settled"):
    """A turn has ended, and no other follows it. Agents do not report this."""

    outcome: Ending
    changed: tuple[str, ...]  # the paths that the turn changed

    @property
    def wrote_plan(self) -> bool:
        """Whether it ended well, with a plan for the user to accept."""
        return self.outcome == "done" and any(x.startswith("work://plans/") for x in self.changed)


class OutOfSteps(Base, frozen=True, tag="out_of_steps"):
    """The turn is about to fail only because it has taken all the steps that it may."""


class StatusChanged(Base, frozen=True, tag="status"):
    status: Status


Event = (
    Logged
    | TurnStarted
    | TurnEnded
    | TextDelta
    | ReasoningDelta
    | CallDelta
    | Retrying
    | ToolStarted
    | ToolOutput
    | Said
    | Replaced
    | Returned
    | ApprovalAsked
    | ApprovalWithdrawn
    | QuestionAsked
    | QuestionWithdrawn
    | Settled
    | OutOfSteps
    | StatusChanged
)
