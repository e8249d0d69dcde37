"""Going back to a turn. The log keeps what is left behind, so a rewind can itself be undone."""

from collections.abc import Sequence

from msgspec import Struct

from ..values.entries import Changer, Entry, FileChange, Prompt, Rewound, ToolResult
from ..values.errors import MevedelError
from .conversation import Conversation


class Rewind(Struct, frozen=True):
    head: int | None  # where the conversation is to continue from
    changes: tuple[FileChange, ...]  # to be undone, oldest first
    commands: int = 0  # run since then; their effects stay


def rewind_to(conversation: Conversation, prompt: Prompt) -> Rewind:
    """Agents' patches count too, as do those on abandoned branches: files have only one past."""
    since = [entry for entry in conversation.services.log.entries if entry.id > prompt.id]
    commands = sum(isinstance(entry, ToolResult) and entry.tool == "Bash" for entry in since)
    return Rewind(prompt.parent, changes_in(since), commands)


def undoing(conversation: Conversation) -> Rewind:
    last = next((e for e in reversed(conversation.branch) if isinstance(e, Rewound)), None)
    if last is None:
        raise MevedelError("There is no rewind to undo.")
    since = [entry for entry in conversation.services.log.entries if entry.id >= last.id]
    return Rewind(last.left, changes_in(since))


def record_rewind(
    conversation: Conversation, head: int | None, restored: tuple[FileChange, ...]
) -> None:
    conversation.record_after(head, Rewound(conversation.branch[-1].id, restored))


def changes_in(entries: Sequence[Entry]) -> tuple[FileChange, ...]:
    changers = (entry for entry in entries if isinstance(entry, Changer))
    return tuple(change for entry in changers for change in entry.changes)
