"""Going back to a turn. The log keeps what is left behind, so a rewind can itself be undone."""

import asyncio
from collections.abc import Sequence
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from ..resolver.errors import ResolverError
from ..resolver.operations import Write
from ..values.changes import FileChange
from ..values.entries import Changer, Entry, Prompt, Rewound
from ..values.errors import MevedelError
from .conversation import Conversation
from .services import Services

if TYPE_CHECKING:
    from ..storage.checkpoints.restoring import Restored, RestorePlan, RestoreStep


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
    """Agents' changes count too, as do those on abandoned branches: files have only one past."""
    services = conversation.services
    await conversation.catch_up_with_files()
    changes = changes_in([entry for entry in services.log.entries if entry.id >= rewind.moment])
    addresses, obstacles = {}, {}
    for address in {change.path for change in changes if "://" in change.path}:
        try:
            attempt = await services.world.resolver.prepare(Write(address))
            addresses[address] = str((await services.world.resolver.execute(attempt)).path)
        except ResolverError as error:
            obstacles[address] = str(error)
    reachable = [change for change in changes if change.path not in obstacles]
    checkpoints = services.recorder.checkpoints
    plan = await asyncio.to_thread(checkpoints.plan, reachable, addresses, services.log.id)
    return replace(plan, obstacles=plan.obstacles | obstacles)


async def restore_files(services: Services, steps: Sequence["RestoreStep"]) -> "Restored":
    async with services.recorder.writing():
        return await asyncio.to_thread(
            services.recorder.checkpoints.restore, steps, services.log.id
        )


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
    log = parent.services.log
    heads = {entry.conversation: entry.id for entry in log.entries if entry.id < rewind.moment}
    for name in log.conversations():
        if name.startswith(f"{parent.name}/") and log.branch(name)[-1].id > rewind.moment:
            agent = Conversation(parent.services, name)
            agent.record_after(heads.get(name), Rewound(agent.branch[-1].id, undoes=rewind.undoes))
