"""The model's checklist, and the Tasks tool that sets it.

The list is the newest `Checklist` entry of the branch, so rewinds, forks and resumes get it right.
The model is told it again whenever the call that set it has left the context, for whatever reason.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Annotated, Any

from msgspec import Meta

from ..tools.arguments import Arguments, describe, parse
from ..tools.base import Caller, Effect, Outcome, Prepared, Run
from ..values.digests import text_digest
from ..values.entries import ONLY_FOR_MODEL, Checklist, Prompt, Reminder, Shown
from ..values.errors import MevedelError
from ..values.messages import ToolSpec
from ..values.tasks import Task, all_done, progress
from .conversation import Conversation

MAX_TASKS = 50
MAX_TASK_CHARACTERS = 500


def current_tasks(conversation: Conversation) -> tuple[Task, ...]:
    """The checklist to show. One that is all done lasts until the user's next message."""
    log, name = conversation.state.log, conversation.name
    if not (checklist := log.latest(Checklist, name)):
        return ()
    prompted = (prompt := log.latest(Prompt, name)) and prompt.id > checklist.id
    return () if prompted and all_done(checklist.tasks) else checklist.tasks


def checklist_news(conversation: Conversation, told: Mapping[str, str]) -> Iterator[Reminder]:
    """The unfinished list, if the context no longer holds it. `told` is `Context.told`."""
    tasks = current_tasks(conversation)
    if not all_done(tasks) and told.get((shown := _shown(tasks)).key) != shown.digest:
        text = f"Your checklist, as you last set it with Tasks:\n{_listed(tasks)}"
        yield Reminder("update", "the checklist", text, shown=(shown,), for_user=ONLY_FOR_MODEL)


class _TasksArguments(Arguments, frozen=True):
    tasks: Annotated[tuple[Task, ...], Meta(max_length=MAX_TASKS)]


class TasksTool:
    effect: Effect = "delegates"

    def __init__(self, conversation: Conversation) -> None:
        self._conversation = conversation

    @cached_property
    def spec(self) -> ToolSpec:
        return describe(
            "Tasks",
            "Set your whole checklist, which the user sees. For long work only; keep it current.",
            _TasksArguments,
        )

    async def prepare(self, arguments: dict[str, Any], caller: Caller) -> Prepared:
        tasks = parse(arguments, _TasksArguments).tasks
        if not all(0 < len(task.text.strip()) <= MAX_TASK_CHARACTERS for task in tasks):
            raise MevedelError(f"A task's text takes 1 to {MAX_TASK_CHARACTERS} characters.")

        async def execute(run: Run) -> Outcome:
            self._conversation.record(Checklist(tasks))
            state = progress(tasks) if tasks else "cleared"
            return Outcome(f"Checklist: {state}.", state, shown=(_shown(tasks),))

        active = (task.text for task in tasks if task.status == "active")
        return Prepared(next(active, ""), (), execute)


def _listed(tasks: Sequence[Task]) -> str:
    return "\n".join(f"- [{task.status}] {task.text}" for task in tasks)


def _shown(tasks: Sequence[Task]) -> Shown:
    return Shown("checklist", text_digest(_listed(tasks))[:16])
