"""Seeing and deciding what fills the model's window."""

from collections import Counter

from ..conversation.change_reports import listed
from ..conversation.compaction import compact, journal, summarise
from ..conversation.context import Context, is_update, label_of, tokens_of
from ..session.controller import Controller
from ..session.front import Option, Question
from ..values.entries import Carrier, Dropped, Reminder, Segment, ToolResult
from ..values.errors import MevedelError
from ..values.submission import Submission
from ..values.text import compact_number
from .base import Command, text_of

_BAR = 30
_KINDS = {Segment: "System prompt", Reminder: "Attachments", ToolResult: "Tool results"}


async def _context(controller: Controller, argument: Submission) -> None:
    conversation = controller.conversation
    if not conversation.context.entries:
        raise MevedelError("The context is empty until you send a message. /preview shows it.")
    while True:
        options = (Option("", "Done"), *_droppable(conversation.context))
        question = Question("Context: pick an item to drop it", options, _shares(controller))
        if not (number := await controller.front.choose(question)):
            return
        controller.require_idle()
        conversation.record(Dropped((int(number),)))


async def _drop(controller: Controller, argument: Submission) -> None:
    if not (text := text_of(argument)):
        raise MevedelError("Give a part of an item's label, as in /drop notes.txt.")
    controller.require_idle()
    conversation = controller.conversation
    if not (items := [each for each in _droppable(conversation.context) if text in each.label]):
        raise MevedelError(f"No item in the context has {text!r} in its label. See /context.")
    conversation.record(Dropped(tuple(int(each.key) for each in items)))
    controller.services.say(f"No longer sent: {listed([each.label for each in items])}.")


def _shares(controller: Controller) -> str:
    conversation = controller.conversation
    context, window = conversation.context, conversation.model.window
    sizes = Counter({"Tools": conversation.tool_tokens})
    for entry in context.entries:
        sizes[_KINDS.get(type(entry), "Messages")] += tokens_of(entry)
    rows = (
        f"{kind:<14}{compact_number(size):>6}  {'█' * round(_BAR * size / sizes.total())}"
        for kind, size in sizes.most_common()
    )
    total = f"{compact_number(context.tokens)} of {compact_number(window)} tokens in use"
    return "\n".join([f"{total}. Estimated shares:", "", *rows])


def _droppable(context: Context) -> list[Option]:
    """The largest first."""
    items = [
        entry
        for entry in context.entries
        if isinstance(entry, Carrier) and entry.id not in context.dropped and not is_update(entry)
    ]
    return [
        Option(str(entry.id), label_of(entry), f"~{compact_number(tokens_of(entry))} tokens")
        for entry in sorted(items, key=tokens_of, reverse=True)
    ]


async def _compact(controller: Controller, argument: Submission) -> None:
    conversation = controller.conversation
    controller.runner.occupy(lambda: compact(conversation, text_of(argument)))


async def _journal(controller: Controller, argument: Submission) -> None:
    conversation = controller.conversation
    if not conversation.context.has_reply:
        raise MevedelError("There is nothing to write down yet.")

    async def write() -> None:
        digest = await summarise(conversation, conversation.context.entries, text_of(argument))
        controller.services.say(f"Wrote {await journal(conversation, digest)}")

    controller.runner.occupy(write)


COMMANDS = (
    Command("context", "", "See what fills the window, and drop items from it", _context),
    Command("drop", "TEXT", "Drop the items whose label holds TEXT from the context", _drop),
    Command("compact", "[FOCUS]", "Replace the conversation so far by a summary", _compact),
    Command("journal", "[FOCUS]", "Write a digest of this conversation to the journal", _journal),
)
