"""Going back over turns: retry, rewind, the queue and the net change."""

from ...conversation.context import Context
from ...conversation.inbox import Submission
from ...conversation.rewind import Rewind, changes_in, record_rewind, rewind_to, undoing
from ...tools.patch.restore import Restore, plan_restore, restore, session_diff
from ...values.entries import FileChange, Prompt, Reply, Segment
from ...values.errors import MevedelError
from ...values.text import counted
from ..controller import Controller
from ..front import Option, Question
from .base import Command, ago, fenced, fixed, show, text_of


async def _retry(controller: Controller, argument: Submission) -> None:
    controller.services.log.save()  # which may be all that had failed
    context = controller.conversation.context
    if not context.entries or _is_settled(context):
        raise MevedelError("There is nothing to retry. /rewind goes back to an earlier message.")
    controller.runner.retry()


def _is_settled(context: Context) -> bool:
    last = context.entries[-1]
    if isinstance(last, Segment):
        return not last.summary  # a compaction in the middle of a turn leaves only the summary
    if not isinstance(last, Reply):
        return False
    return last.stop == "done" and bool(last.message.text.strip()) and not last.message.calls


async def _rewind(controller: Controller, argument: Submission) -> None:
    if text_of(argument) not in ("", "undo"):
        raise MevedelError("Use /rewind, which lists your messages, or /rewind undo.")
    with controller.standstill():
        if text_of(argument):
            await _go_back(controller, undoing(controller.conversation), "Undo the last rewind")
        else:
            await _rewind_to_a_message(controller)


async def _rewind_to_a_message(controller: Controller) -> None:
    conversation = controller.conversation
    prompts = {str(e.id): e for e in reversed(conversation.branch) if isinstance(e, Prompt)}
    if not prompts:
        raise MevedelError("There is no message to go back to. /rewind undo reverses a rewind.")
    options = tuple(Option(key, e.draft.text[:200], ago(e.time)) for key, e in prompts.items())
    if key := await controller.front.choose(Question("Rewind to before which message?", options)):
        prompt = prompts[key]
        if await _go_back(controller, rewind_to(conversation, prompt), "Rewind"):
            controller.hand_back(Submission(prompt.draft))


async def _go_back(controller: Controller, rewind: Rewind, title: str) -> bool:
    """True if the conversation went back."""
    conversation, services = controller.conversation, controller.services
    plan = await plan_restore(rewind.changes, services.world.resolver, services.log)
    what = await controller.front.choose(_what_to_rewind(title, rewind, plan))
    controller.require_idle()
    restored: tuple[FileChange, ...] | None = ()
    if what in ("both", "files"):
        restored = await _restore(controller, plan)
    if not what or restored is None:
        return False
    record_rewind(
        conversation, conversation.branch[-1].id if what == "files" else rewind.head, restored
    )
    return what != "files"


def _what_to_rewind(title: str, rewind: Rewind, plan: Restore) -> Question:
    files = counted(len(plan.diffs), "file")
    options = (
        Option("both", "The conversation and the files", f"restores {files}"),
        Option("conversation", "Only the conversation", "files stay as they are"),
        Option("files", "Only the files", "the model still remembers changing them"),
    )
    ran = f" ({counted(rewind.commands, 'command')} ran since)" if rewind.commands else ""
    body = f"What shell commands did is not undone{ran}. /rewind undo reverses this."
    body = "\n".join([body, *(f"Cannot restore {n}: {why}" for n, why in plan.obstacles.items())])
    return Question(title, options if plan.diffs else options[1:2], body, plan.diffs)


async def _restore(controller: Controller, plan: Restore) -> tuple[FileChange, ...] | None:
    choice: str | None = "keep"
    if plan.conflicts:
        options = (Option("keep", "Leave those files alone"), Option("overwrite", "Overwrite them"))
        question = Question("Edited outside since", options, "\n".join(plan.conflicts))
        choice = await controller.front.choose(question)
    controller.require_idle()
    return await restore(plan, overwrite=choice == "overwrite") if choice else None


async def _diff(controller: Controller, argument: Submission) -> None:
    log, resolver = controller.services.log, controller.services.world.resolver
    diff = await session_diff(changes_in(log.entries), resolver, log)
    show(controller, fenced(diff, "diff") if diff else "This session's patches changed nothing.")


async def _queue(controller: Controller, argument: Submission) -> None:
    inbox = controller.conversation.inbox
    if not (waiting := list(inbox.waiting)):
        raise MevedelError("No message is waiting.")
    options = tuple(
        Option(str(at), each.draft.text[:200], "queued" if each.queued else "steers")
        for at, each in enumerate(waiting)
    )
    if (key := await controller.front.choose(Question("Waiting messages", options))) is None:
        return
    actions = (Option("edit", "Edit it"), Option("remove", "Remove it"))
    chosen = waiting[int(key)]
    if action := await controller.front.choose(
        Question("This message", actions, chosen.draft.text)
    ):
        if not inbox.remove(chosen):
            raise MevedelError("That message has gone to the model already.")
        if action == "edit":
            controller.hand_back(chosen)
        controller.services.changed()


COMMANDS = (
    Command("retry", "", "Ask again after a failure or an interrupt", _retry),
    Command(
        "rewind",
        "[undo]",
        "Take the conversation, the files or both back to a message",
        _rewind,
        fixed({"undo": "reverse the last rewind"}),
    ),
    Command("diff", "", "Show all that this session's patches changed", _diff),
    Command("queue", "", "Edit or remove a waiting message", _queue),
)
