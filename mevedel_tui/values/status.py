"""The state of a session at one moment, as a front shows it."""

from typing import Literal

from msgspec import Struct

from .access import Mode
from .bill import Bill
from .model import Effort
from .submission import Submission
from .tasks import Task

LinkState = Literal["up", "stalled", "reconnecting", "closed"]  # to a remote workspace


class ModelStatus(Struct, frozen=True):
    name: str = ""  # empty while there is no model
    effort: Effort | None = None
    window: int = 0
    loading: str = ""  # the embedded model's progress
    download: tuple[int, int] | None = None  # bytes done, and in all

    @property
    def available(self) -> bool:
        """Whether a message can be sent, now or once the model has loaded."""
        return bool(self.name or self.loading)


class WaitingMessage(Struct, frozen=True):
    """A message that has not reached the model. A held one waits for the user to send again."""

    message: Submission
    state: Literal["sending", "steering", "queued", "held"]


class Status(Struct, frozen=True, kw_only=True):
    model: ModelStatus
    mode: Mode
    plan: bool
    unconfined: bool  # known once the sandbox has been tried
    unmasked: frozenset[str]
    saved: bool  # the session has entries
    title: str = ""  # its name, or else its first words
    named: bool = False  # the title is more than its first words
    busy: bool  # some conversation or agent is at work
    agents: tuple[str, ...]  # those at work
    jobs: int  # that are running
    servers_down: tuple[str, ...]
    host: str = ""  # of a remote workspace
    worktree: str = ""  # its folder's name, if the workspace is a linked one
    folder: str = ""  # the working folder, from the workspace's own name on
    branch: str = ""  # of git, known a moment after the start
    link: LinkState = "up"
    taken_over: bool = False  # another client has the session now
    bill: Bill = Bill()

    conversation: str  # the open one, which the rest is about
    read_only: bool
    running: bool
    tokens: int | None  # in the window; None until they have been counted
    cached: float  # the share of the last request that the server had cached
    waiting: tuple[WaitingMessage, ...]
    tasks: tuple[Task, ...] = ()  # the model's checklist
    turn_bill: Bill = Bill()  # of its newest turn
