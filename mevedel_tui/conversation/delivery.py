"""Taking what was gathered into the log, which is the moment that a message is accepted."""

from collections.abc import Sequence
from itertools import takewhile

from msgspec.structs import replace

from ..target.log import DeniedEntries
from ..target.permissions import Grant
from ..values.draft import FileTarget, SymbolTarget
from ..values.entries import Carrier, Dropped, Entry, Notice, Prompt, Reminder, Reply
from ..values.errors import MevedelError
from ..values.events import Returned
from ..values.submission import Submission
from . import wording
from .context import Context, context_of, label_of
from .conversation import Conversation
from .gather import gather
from .step_budget import fit_hook_output

_FROM_ELSEWHERE = ("hook", "input", "shell")  # reminders that no expansion can make again


class RefusedError(MevedelError):
    """The message has left the inbox and gone back to the user, so it holds up no other."""


async def deliver(
    conversation: Conversation, submission: Submission | None, steers: bool = False
) -> bool:
    """Log a message, or just the news, for the next request. False if the user took it back."""
    await drop_denied(conversation)
    await fit_hook_output(conversation, conversation.inbox.notes)
    if submission is None:
        entries = await _prepared(conversation, conversation.context, None)
    else:
        entries = _steering(await _admitted(conversation, submission), [steers])
        if not conversation.inbox.remove(submission):
            return False
    _take_notes(conversation, entries)
    _hold_grants(conversation, conversation.record(*entries), [submission] if submission else [])
    return True


async def deliver_again(conversation: Conversation, opening: Sequence[Entry] = ()) -> None:
    """Replace the unanswered messages by `opening` and fresh expansions of them, in one write."""
    now = conversation.context
    submissions = [_submission(conversation, prompt) for prompt in now.unanswered_prompts]
    end = min((prompt.id for prompt in now.unanswered_prompts), default=0)
    before = [*takewhile(lambda entry: entry.id != end, conversation.branch)]
    entries = list(opening)
    for submission in submissions:
        context = context_of(
            [*before, *entries], conversation.tool_tokens, now.marks, now.estimator
        )
        entries += _still_dropped(now, await _prepared(conversation, context, submission))
        _take_notes(conversation, entries)
    entries = _steering(entries, [prompt.steers for prompt in now.unanswered_prompts])
    _hold_grants(conversation, _supersede(conversation, entries), submissions)


async def retry(conversation: Conversation) -> None:
    """Attach the current contents to the messages that never got an answer."""
    await drop_denied(conversation)
    context = conversation.context
    if context.unanswered_prompts:
        await deliver_again(conversation)
        return
    if isinstance(context.entries[-1], Reply) and not context.entries[-1].message.calls:
        conversation.inbox.notes.append(Reminder("note", "continue", wording.CONTINUE))
    await deliver(conversation, None)


async def drop_denied(conversation: Conversation) -> None:
    """Take out of the context what came from a file that a deny rule has come to cover.

    A preview's check may be cancelled, or come while a call that began under the old rules runs.
    So a check counts only once it has ended, and only if no result was still to come.
    """
    state, branch = conversation.state, conversation.branch
    deny, (rules, checked) = state.settings.permissions.deny, conversation.checked
    is_final = not (deny and conversation.context.awaits_results)
    if deny and not (rules is deny and checked is branch):
        found = await state.target.call(DeniedEntries(tuple(_carriers_held(conversation))))
        held = _carriers_held(conversation)  # another check may have ended meanwhile
        if denied := [held[number] for number in found if number in held]:
            labels = ", ".join(map(label_of, denied))
            notice = Notice(f"Dropped from the context, under a deny rule: {labels}", "warning")
            conversation.record(Dropped(tuple(entry.id for entry in denied)), notice)
    if is_final:
        conversation.checked = deny, branch


def take_back(conversation: Conversation) -> None:
    """Return the unanswered messages to the user, since no request can hold them."""
    if prompts := conversation.context.unanswered_prompts:
        messages = tuple(_submission(conversation, prompt) for prompt in prompts)
        conversation.state.emit(Returned(messages, conversation=conversation.name))
        _supersede(conversation, [Notice("The message is taken back.", "warning")])


def commit_grants(conversation: Conversation) -> None:
    """Make the grants of the messages that the model is answering last. All others lapse."""
    pending = conversation.pending_grants
    for prompt in conversation.context.unanswered_prompts:
        if paths := pending.get(prompt.id):
            conversation.state.target.post(Grant(paths))
    pending.clear()


def _carriers_held(conversation: Conversation) -> dict[int, Carrier]:
    context = conversation.context
    carriers = (entry for entry in context.entries if isinstance(entry, Carrier))
    return {entry.id: entry for entry in carriers if entry.id not in context.dropped}


async def _admitted(conversation: Conversation, submission: Submission) -> list[Entry]:
    try:
        hooked = (
            submission if conversation.brief.literal else await _hooked(conversation, submission)
        )
        return await _prepared(conversation, conversation.context, hooked)
    except MevedelError as error:
        if conversation.inbox.remove(submission):
            conversation.state.emit(Returned((submission,), conversation=conversation.name))
        conversation.state.changed()
        raise RefusedError(f"Not sent. {error}") from error


async def _hooked(conversation: Conversation, submission: Submission) -> Submission:
    prompt = submission.draft.unfolded().text
    verdict = await conversation.state.run_hooks("prompt_submit", prompt=prompt)
    if verdict.block:
        await conversation.state.gate.refresh()  # its words may be the first to be logged
        raise MevedelError(f"A hook blocked it: {verdict.block}")
    await fit_hook_output(conversation, said := list(verdict.context))
    return replace(submission, extras=(*submission.extras, *said))


def _supersede(conversation: Conversation, entries: Sequence[Entry]) -> list[Entry]:
    """Log `entries` in place of the unanswered messages."""
    if not (prompts := conversation.context.unanswered_prompts):
        return conversation.record(*entries)
    return conversation.record_after(prompts[0].parent, *entries)


def _steering(entries: Sequence[Entry], steers: Sequence[bool]) -> list[Entry]:
    """Mark each message in turn as one that steers, or not."""
    marks = iter(steers)
    return [replace(e, steers=next(marks)) if isinstance(e, Prompt) else e for e in entries]


def _still_dropped(context: Context, fresh: Sequence[Entry]) -> list[Entry]:
    """The fresh entries, with each attachment that was dropped from the message left blank."""
    reminders = (entry for entry in context.unanswered if isinstance(entry, Reminder))
    blanks = {(each.kind, each.label): each for each in reminders if each.id in context.dropped}
    return [blanks.get((e.kind, e.label), e) if isinstance(e, Reminder) else e for e in fresh]


async def _prepared(
    conversation: Conversation, context: Context, submission: Submission | None
) -> list[Entry]:
    """The entries to log, with their media stored."""
    gathered = await gather(conversation, context, submission)
    state, expansion = conversation.state, gathered.expansion
    for problem in gathered.problems:
        state.warn_once(problem)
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
        mentioned = {
            target.path for target in targets if isinstance(target, FileTarget | SymbolTarget)
        }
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
