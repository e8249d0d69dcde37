"""The entries of a session log. Their fields are a stored format: see docs/formats.md.

Each entry names its parent, so a conversation is the chain that ends at its newest entry.
"""

from typing import Literal

from msgspec import Struct

from .changes import FileChange
from .draft import Draft
from .estimator import Estimator
from .file_views import FileView
from .messages import AssistantMessage, Media, Usage
from .tasks import Task
from .text import counted

ROOT = "root"  # the user's conversation; an agent's is `root/NAME`, a directive's `directive/N`

# The part of an entry's text that is written for the user too, from one offset to another. The
# rest addresses the model, which gets all of it.
ForUser = tuple[int, int]
ONLY_FOR_MODEL: ForUser = (0, 0)


def is_agent(conversation: str) -> bool:
    return conversation.startswith(f"{ROOT}/")


def split_by_reader(text: str, for_user: ForUser | None) -> tuple[str, str]:
    """The user's part of an entry's text, and the words around it that address the model."""
    start, end = for_user or (0, len(text))
    return text[start:end], "\n".join(filter(None, (text[:start].strip(), text[end:].strip())))


class Shown(Struct, frozen=True):
    """Says that the entry holding it carries, whole, the content with this digest."""

    key: str  # kind and exact locator: `file:/a/b.py`, `file:/a/b.py#L3-9`, `ref:UUID`
    digest: str


class EntryBase(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """The fields of every entry, which the log fills in."""

    id: int = 0
    parent: int | None = None
    conversation: str = ROOT
    time: float = 0.0


class Segment(EntryBase, frozen=True, tag="segment"):
    """Starts what the model sees, with a system prompt that is frozen until the next one."""

    system: str
    summary: str = ""  # of the segments before, after a compaction
    announced: tuple[Shown, ...] = ()  # the parts of `system`, so that changes can be noticed
    kept: tuple[int, ...] = ()  # earlier messages and pins, which the model gets before the summary
    latest: tuple[int, ...] = ()  # earlier steps, which follow the summary and are no part of it

    @property
    def summary_key(self) -> str:
        return f"summary:{self.id}"


class Prompt(EntryBase, frozen=True, tag="prompt"):
    draft: Draft  # as the user wrote it
    text: str  # as the model gets it, with placeholders
    attached: tuple[str, ...] | None = None  # the mentions that were not rejected, if known
    steers: bool = False  # it joined a turn that was under way


class Reminder(EntryBase, frozen=True, tag="reminder"):
    kind: Literal["attachment", "note", "update", "hook", "shell", "input", "folded"]
    label: str  # a few words for the user, such as `src/a.py`
    text: str
    media: tuple[Media, ...] = ()
    shown: tuple[Shown, ...] = ()
    artifacts: tuple[str, ...] = ()
    views: tuple[FileView, ...] = ()
    for_user: ForUser | None = None  # None for all of it
    failure: str = ""  # how a `shell` line ended, unless that was well


class Reply(EntryBase, frozen=True, tag="reply"):
    message: AssistantMessage
    model: str = ""
    usage: Usage | None = None
    stop: Literal["done", "length", "interrupted", "broken"] = "done"
    cost: float | None = None  # in dollars, if the price was known; an estimate without `usage`
    estimator: Estimator | None = None  # as `usage` corrected it, if that could be believed


class Spent(EntryBase, frozen=True, tag="spent"):
    """A request that left no reply in the conversation, but was billed like one."""

    on: Literal["summary", "unfinished"]
    model: str
    usage: Usage | None = None
    cost: float | None = None


class ToolResult(EntryBase, frozen=True, tag="result"):
    call_id: str
    tool: str
    title: str  # the call in a few words, such as `src/a.py` or `pytest -q`
    text: str
    summary: str = ""  # the result in a few words, such as `120 lines`
    failed: bool = False
    media: tuple[Media, ...] = ()
    shown: tuple[Shown, ...] = ()
    changes: tuple[FileChange, ...] = ()
    diff: str = ""  # unified, for the user only
    artifacts: tuple[str, ...] = ()  # the handles of its kept output, withdrawn along with it
    agent: str = ""  # the conversation that it gave work to, such as `root/scout`
    views: tuple[FileView, ...] = ()
    for_user: ForUser | None = None  # None for all of it
    unconfined: bool = False  # a command that was to run outside the sandbox


class Notice(EntryBase, frozen=True, tag="notice"):
    """A message for the user, which the model never sees. An error is a request that failed."""

    text: str
    level: Literal["info", "warning", "error"] = "info"


class Mark(EntryBase, frozen=True):
    """A decision on items of the context. An item's newest one holds, on every branch."""

    entries: tuple[int, ...] = ()  # a segment's number stands for its summary
    parts: tuple[str, ...] = ()  # what every request holds: `standing:AGENTS.md`, `tool:Bash`


class Dropped(Mark, frozen=True, tag="dropped"):
    """These items are out of the model's context."""


class Pinned(Mark, frozen=True, tag="pinned"):
    """These items stay in the context word for word."""


class Restored(Mark, frozen=True, tag="restored"):
    """These items are in the context again, and no longer pinned or folded."""


class Folded(EntryBase, frozen=True, tag="folded"):
    """These results are sent as a line each. A step that has no other result goes with them."""

    entries: tuple[int, ...]
    saved: int  # tokens, by estimate

    @property
    def notice(self) -> str:
        """What a front with no row for it tells the user."""
        calls = counted(len(self.entries), "old call")
        return f"Folded {calls} out of the context. /restore fold {self.id} undoes this."


class SummaryEdited(Mark, frozen=True, tag="summary"):
    """The user's own text for the summary whose key is in `parts`."""

    text: str = ""


class Rewound(EntryBase, frozen=True, tag="rewound"):
    """A rewind. Its parent is the point that it went back to, and `left` is where it was."""

    left: int
    changes: tuple[FileChange, ...] = ()
    undoes: bool = False  # it reverses the rewind before it
    files_only: bool = False


class FilesChanged(EntryBase, frozen=True, tag="files"):
    """What commands, jobs, hooks or MCP tools changed, and the folders that a patch made."""

    changes: tuple[FileChange, ...]


class Recovered(EntryBase, frozen=True, tag="recovered"):
    """What a patch or a rewind had changed when its client was killed."""

    changes: tuple[FileChange, ...]


class AgentState(EntryBase, frozen=True, tag="agent"):
    """An agent's role and progress, logged in its own conversation."""

    role: str
    state: Literal["active", "done", "failed", "interrupted"]
    result: str = ""
    summary: str = ""  # what its turn changed, for the user, such as `changed src/a.py`


class Checklist(EntryBase, frozen=True, tag="checklist"):
    """The model's whole checklist. The newest one of a branch holds."""

    tasks: tuple[Task, ...]


class Choices(EntryBase, frozen=True, tag="choices"):
    """What the user set for the whole session. The newest one holds."""

    model: str = ""  # empty for whichever the settings name
    plan: bool = False


ItemKey = int | str  # an entry's number, or a part's key
Carrier = Reminder | ToolResult  # may hold media
Changer = ToolResult | Rewound | Recovered | FilesChanged
Entry = (
    Segment
    | Prompt
    | Reminder
    | Reply
    | Spent
    | ToolResult
    | Notice
    | Dropped
    | Pinned
    | Restored
    | SummaryEdited
    | Folded
    | Rewound
    | Recovered
    | FilesChanged
    | AgentState
    | Checklist
    | Choices
)
