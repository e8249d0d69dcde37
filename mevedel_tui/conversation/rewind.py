"""Going back to a turn. The log keeps what is left behind, so a rewind can itself be undone."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from msgspec import Struct

from ..values.changes import FileChange
from ..values.entries import Changer, Entry, Prompt, Rewound
from ..values.errors import MevedelError
from .conversation import Conversation
from .state import SessionState

if TYPE_CHECKING:
    from ..storage.checkpoints.restoring import RestorePlan, RestoreReport, RestoreStep


class Rewind(Struct, frozen=True):
    head: int | None  # where the conversation is to continue from
    moment: int  # the first entry that it takes back
    undoes: bool = False  # that entry is a rewind


def rewind_to(prompt: Prompt) -> Rewind:
    return Rewind(prompt.parent, prompt.id)


def undoing(conversation: Conversation) -> Rewind:
    last = next((e for e in reversed(conversation.branch) if isinstance(e, Rewound)), None)
    if last is None:
        raise MevedelError("There is no rewind to undo.")
    return Rewind(last.left, last.id, undoes=True)


def changes_in(entries: Sequence[Entry]) -> tuple[FileChange, ...]:
    changers = (entry for entry in entries if isinstance(entry, Changer))
    return tuple(change for entry in changers for change in entry.changes)


async def plan_files(conversation: Conversation, rewind: Rewind) -> "RestorePlan":
    from ..target.change_reports import changes_since
    from ..target.rewind import PlanRestore

    await conversation.catch_up_with_files()
    changes = changes_since(rewind.moment, conversation.state.log)
    return await conversation.state.target.call(PlanRestore(tuple(changes)))


async def restore_files(state: SessionState, steps: Sequence["RestoreStep"]) -> "RestoreReport":
    from ..target.rewind import RestoreFiles

    return await state.target.call(RestoreFiles(tuple(steps)))


def record_rewind(
    conversation: Conversation, rewind: Rewind, restored: tuple[FileChange, ...], files_only: bool
) -> None:
    left = conversation.branch[-1].id
    entry = Rewound(left, restored, rewind.undoes, files_only)
    conversation.record_after(left if files_only else rewind.head, entry)
    if not files_only:
        _rewind_agents(conversation, rewind)


def _rewind_agents(parent: Conversation, rewind: Rewind) -> None:
    """Each goes back to where it was at that moment, or to nothing if it had not begun."""
    log = parent.state.log
    heads = {entry.conversation: entry.id for entry in log.entries if entry.id < rewind.moment}
    for name in log.conversations():
        if name.startswith(f"{parent.name}/") and log.branch(name)[-1].id > rewind.moment:
            agent = Conversation(parent.state, name)
            agent.record_after(heads.get(name), Rewound(agent.branch[-1].id, undoes=rewind.undoes))
