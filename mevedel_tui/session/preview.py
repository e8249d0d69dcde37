"""The request that a draft would make, found by the path that sends it, and stored nowhere."""

import asyncio
import re
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from itertools import dropwhile, takewhile

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from ..conversation.compaction import is_due
from ..conversation.context import Context, Visible, label_of, tokens_of
from ..conversation.conversation import Conversation
from ..conversation.delivery import drop_denied
from ..conversation.folding import pending_fold, stop_cache_clock
from ..conversation.gather import Gathered, gather, request_for
from ..conversation.metering import expected_cost
from ..target.drafts import BindDraft
from ..values.entries import Dropped, Folded, Prompt, Reminder, Reply, Restored, ToolResult
from ..values.estimator import Estimator
from ..values.expansion import MentionReport
from ..values.messages import AssistantMessage, Media, Message, Request, ToolMessage
from ..values.submission import Submission
from ..values.text import abridged, counted, reminder_block, without_markup
from .conversations import Conversations
from .requests import SessionRequest

_TITLE_LENGTH = 100  # characters of what a section is about


class Section(Struct, frozen=True):
    title: str
    text: str
    tokens: int
    new: bool = False


class Preview(Struct, frozen=True):
    sections: tuple[Section, ...]
    body: bytes
    tokens: int
    window: int
    caveats: tuple[str, ...]  # rejected mentions, and what is known only at send


class PreviewMessage(SessionRequest[Preview], frozen=True):
    message: Submission

    async def carry_out(self, live: Conversations) -> Preview:
        conversation, client = live.open, live.state.models.client
        await live.state.ready()
        gathered = await _peek(conversation, self.message)
        stop_cache_clock(conversation)
        fold, context = await pending_fold(conversation, gathered.entries, gathered.tokens)
        model, gathered = conversation.model, replace(gathered, tokens=context.tokens)
        built = await request_for(conversation, context, gathered.expansion.uploads)
        request, body = built.request, await asyncio.to_thread(client.encoded, model, built.body)
        first_new = len(request.messages) - bool(gathered.expansion.text)
        sections = await asyncio.to_thread(
            _sections, request, context.entries, first_new, conversation.estimator
        )
        notices = (*gathered.problems, *gathered.expansion.notices)
        folding = (
            [f"Sending folds {counted(len(fold.entries), 'old call')}, as shown."] if fold else []
        )
        caveats = (*notices, *folding, *_at_send(conversation, gathered))
        return Preview(sections, body, gathered.tokens, model.window, caveats)


class MentionCosts(Struct, frozen=True):
    reports: tuple[MentionReport, ...] = ()
    tokens: int = 0  # of the whole request
    attached: frozenset[str] = frozenset()
    dollars: float | None = None  # of the whole request, without its reply


def _uncached(conversation: Conversation, context: Context, fold: Folded | None) -> int:
    """The tokens from the first item that is folded, dropped or restored since the last reply."""
    since = takewhile(lambda entry: not isinstance(entry, Reply), reversed(conversation.branch))
    marks = [entry for entry in since if isinstance(entry, Dropped | Restored)]
    if any(mark.parts for mark in marks):
        return context.tokens
    changed = {key for each in (*marks, fold) if each for key in each.entries}
    moved = dropwhile(lambda entry: entry.id not in changed, context.entries)
    return sum(tokens_of(entry, context.estimator) for entry in moved)


class WeighMentions(SessionRequest[MentionCosts], frozen=True):
    """What each mention of a draft would come to."""

    message: Submission

    async def carry_out(self, live: Conversations) -> MentionCosts:
        conversation = live.open
        gathered = await _peek(conversation, self.message)
        fold, context = await pending_fold(conversation, gathered.entries, gathered.tokens)
        rewritten = _uncached(conversation, context, fold)
        dollars = expected_cost(conversation, conversation.model, context.tokens, 0, rewritten)
        expansion = gathered.expansion
        return MentionCosts(
            expansion.reports, context.tokens, frozenset(expansion.attached), dollars
        )


async def _peek(conversation: Conversation, submission: Submission) -> Gathered:
    await conversation.derived()
    await drop_denied(conversation)
    draft = await conversation.state.target.call(BindDraft(submission.draft))
    bound = replace(submission, draft=draft)
    message = bound if bound.draft.text.strip() else None
    return await gather(conversation, conversation.context, message, peek=True)


def pretty(document: bytes) -> str:
    return terminal_safe(msgspec.json.format(document, indent=2).decode())


def terminal_safe(document: str) -> str:
    """The same JSON, with the control characters that JSON itself allows escaped too."""
    return re.sub(
        "[\x7f-\x9f\u2028-\u202e\u2066-\u2069]", lambda c: f"\\u{ord(c[0]):04x}", document
    )


def _at_send(conversation: Conversation, gathered: Gathered) -> Iterator[str]:
    for report in gathered.expansion.reports:
        if report.state == "at send":
            yield f"{report.label} is read only when you send."
    if conversation.state.hooked("prompt_submit"):
        yield "Your prompt_submit hook runs only when you send, and may add context."
    if is_due(conversation, gathered.tokens):
        yield "The window is nearly full, so the earlier turns will be summarised first."
    if conversation.inbox.waiting:
        yield "Messages that wait in the queue are not shown."


def _sections(
    request: Request, entries: Sequence[Visible], first_new: int, estimator: Estimator
) -> tuple[Section, ...]:
    """`first_new` is the index of the first message that the draft adds or extends."""
    tools = msgspec.json.encode(request.tools)
    titled = enumerate(zip(request.messages, _titles(request.messages, entries), strict=True))
    return (
        Section("System prompt", request.system, estimator.count(request.system)),
        Section("Tools", pretty(tools), estimator.count(tools.decode())),
        *(_section(message, title, at >= first_new, estimator) for at, (message, title) in titled),
    )


def _titles(messages: Sequence[Message], entries: Sequence[Visible]) -> Iterator[str]:
    """What each message is about. Some servers give every step's call the same id."""
    reminders = {reminder_block(e.text): e.label for e in entries if isinstance(e, Reminder)}
    typed = {e.text: e.draft.text for e in entries if isinstance(e, Prompt)}
    results: defaultdict[str, deque[str]] = defaultdict(deque)
    for entry in entries:
        if isinstance(entry, ToolResult):
            results[entry.call_id].append(label_of(entry))
    for message in messages:
        if isinstance(message, AssistantMessage):
            tools = ", ".join(dict.fromkeys(call.name for call in message.calls))
            said = without_markup(message.text[:_TITLE_LENGTH]).strip()
            yield f"Assistant: {said or f'calls {tools}'}"
        elif isinstance(message, ToolMessage):
            yield labels.popleft() if (labels := results[message.call_id]) else "Tool result"
        elif (text := str(message.parts[0])).startswith("<system-reminder>"):
            yield "Reminder: " + (reminders.get(text) or text.partition("\n")[2])
        else:
            yield f"You: {typed.get(text, text)}"


def _section(message: Message, title: str, new: bool, estimator: Estimator) -> Section:
    title = abridged(title, _TITLE_LENGTH)
    if isinstance(message, AssistantMessage):
        calls = (f"{call.name} {call.arguments}" for call in message.calls)
        text = "\n\n".join(filter(None, (message.text, *calls)))
        return Section(title, text, estimator.count(text))
    media = sum(part.tokens for part in message.parts if isinstance(part, Media))
    parts = (
        part if isinstance(part, str) else f"[{part.mime}: {part.name}]" for part in message.parts
    )
    text = "\n\n".join(parts)
    title = "New message" if new and not isinstance(message, ToolMessage) else title
    return Section(title, text, estimator.count(text) + media, new)
