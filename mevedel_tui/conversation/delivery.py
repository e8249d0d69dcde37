"""Taking what was gathered into the log, which is the moment that a message is accepted."""

import asyncio
from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path

from msgspec.structs import replace

from ..values.draft import FileTarget
from ..values.entries import Entry, Notice, Prompt, Reminder, Reply
from . import wording
from .context import Context, context_of
from .conversation import Conversation
from .gather import Gathered, gather
from .inbox import Submission

_FROM_ELSEWHERE = ("hook", "input", "shell")  # reminders that no expansion can make again


async def deliver(conversation: Conversation, submission: Submission | None) -> bool:
    """Log a message, or just the news, for the next request. False if the message did not go."""
    services, inbox = conversation.services, conversation.inbox
    sent = submission
    if submission and not conversation.brief.literal:
        verdict = await services.hooks.run("prompt_submit", prompt=submission.draft.unfolded().text)
        if verdict.block:
            inbox.turn_away(submission)
            services.say(f"Not sent. A hook blocked it: {verdict.block}", "error")
            return False
        sent = replace(submission, extras=(*submission.extras, *verdict.context))
    gathered = await gather(conversation, conversation.context, sent)
    entries = await _stored(conversation, gathered)
    if submission and not inbox.remove(submission):
        return False  # the user took it back meanwhile
    _take_notes(conversation, entries)
    _hold_grants(conversation, conversation.record(*entries), [sent] if sent else [])
    return True


async def deliver_again(conversation: Conversation, before: Context, summary: str = "") -> None:
    """Replace the unanswered messages by fresh expansions that follow `before`, in one write."""
    carried = unanswered_prompts(conversation.context)
    submissions = [_submission(conversation, prompt) for prompt in carried]
    entries: list[Entry] = []
    turns: Sequence[Submission | None] = submissions or (None,)
    for submission in turns:
        context = context_of([*before.entries, *entries], conversation.tool_tokens)
        gathered = await gather(conversation, context, submission, summary=summary)
        entries += await _stored(conversation, gathered)
        _take_notes(conversation, entries)
    if carried:
        added = conversation.record_after(carried[0].parent, *entries)
    else:
        added = conversation.record(*entries)
    _hold_grants(conversation, added, submissions)


async def retry(conversation: Conversation) -> None:
    """Attach the current contents to the messages that never got an answer."""
    context = conversation.context
    if carried := unanswered_prompts(context):
        before = [entry for entry in context.entries if entry.id < carried[0].id]
        await deliver_again(conversation, context_of(before))
        return
    if isinstance(context.entries[-1], Reply) and not context.entries[-1].message.calls:
        conversation.inbox.notes.append(Reminder("note", "continue", wording.CONTINUE))
    await deliver(conversation, None)


def unanswered_prompts(context: Context) -> list[Prompt]:
    return [entry for entry in context.unanswered if isinstance(entry, Prompt)]


def commit_grants(conversation: Conversation) -> None:
    """The model has answered. A grant whose message never got this far is never active."""
    for prompt in unanswered_prompts(conversation.context):
        conversation.services.permissions.grants |= conversation.pending_grants.get(
            prompt.id, set()
        )
    conversation.pending_grants.clear()


async def _stored(conversation: Conversation, gathered: Gathered) -> list[Entry]:
    services, expansion = conversation.services, gathered.expansion
    for problem in gathered.problems:
        services.warn_once(problem)
    for upload in expansion.uploads:
        await asyncio.to_thread(services.log.put_blob, upload.data)
    return [*gathered.entries, *(Notice(text, "warning") for text in expansion.notices)]


def _take_notes(conversation: Conversation, entries: Sequence[Entry]) -> None:
    inbox, taken = conversation.inbox, set(map(id, entries))
    inbox.notes = [note for note in inbox.notes if id(note) not in taken]


def _hold_grants(
    conversation: Conversation, added: Sequence[Entry], submissions: Sequence[Submission]
) -> None:
    prompts = (entry for entry in added if isinstance(entry, Prompt))
    for prompt, submission in zip(prompts, submissions, strict=True):
        targets = (binding.target for binding in prompt.draft.bindings)
        mentioned = {Path(target.path) for target in targets if isinstance(target, FileTarget)}
        conversation.pending_grants[prompt.id] = submission.grants & mentioned


def _submission(conversation: Conversation, prompt: Prompt) -> Submission:
    following = (entry for entry in conversation.context.unanswered if entry.id > prompt.id)
    extras = tuple(
        entry
        for entry in takewhile(lambda entry: not isinstance(entry, Prompt), following)
        if isinstance(entry, Reminder) and entry.kind in _FROM_ELSEWHERE
    )
    grants = conversation.pending_grants.get(prompt.id, frozenset())
    return Submission(prompt.draft, grants, extras=extras)
