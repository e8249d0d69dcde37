"""The request that a draft would make, found by the path that sends it, and stored nowhere."""

import asyncio
import re
from collections.abc import Iterator

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from ..commands.dispatch import command_in
from ..commands.submitting import is_shell_line
from ..conversation.compaction import is_due
from ..conversation.conversation import Conversation
from ..conversation.delivery import drop_denied
from ..conversation.gather import Gathered, gather, request_for
from ..mentions.binding import bind
from ..providers.client import build_body
from ..values.draft import Draft
from ..values.messages import AssistantMessage, Media, Message, Request, ToolMessage
from ..values.submission import Submission
from ..values.text import estimate_tokens
from .controller import Controller


class Section(Struct, frozen=True):
    title: str
    text: str
    tokens: int
    new: bool = False


class Preview(Struct, frozen=True):
    request: Request
    body: bytes
    first_new: int  # the index of the first message that the draft adds or extends
    tokens: int
    window: int
    caveats: tuple[str, ...]  # rejected mentions, and what is known only at send

    def sections(self) -> list[Section]:
        tools = pretty(msgspec.json.encode(self.request.tools))
        return [
            Section("System prompt", self.request.system, estimate_tokens(self.request.system)),
            Section("Tools", tools, len(msgspec.json.encode(self.request.tools)) // 4),
            *(
                _section(message, at >= self.first_new)
                for at, message in enumerate(self.request.messages)
            ),
        ]


async def peek(conversation: Conversation, submission: Submission) -> Gathered:
    await drop_denied(conversation)
    world = conversation.services.world
    bound = replace(submission, draft=await asyncio.to_thread(bind, submission.draft, world))
    message = bound if bound.draft.text.strip() else None
    return await gather(conversation, conversation.context, message, peek=True)


async def preview(conversation: Conversation, submission: Submission) -> Preview:
    await conversation.services.ready()
    gathered = await peek(conversation, submission)
    model, context = conversation.model, conversation.context
    entries = (*context.entries, *gathered.entries)
    request = await request_for(conversation, entries, gathered.expansion.uploads)
    client = conversation.services.client
    body = await asyncio.to_thread(lambda: client.encoded(build_body(model, request)))
    first_new = len(request.messages) - bool(gathered.expansion.text)
    caveats = (*gathered.problems, *gathered.expansion.notices, *_at_send(conversation, gathered))
    return Preview(request, body, first_new, gathered.tokens, model.window, caveats)


async def preview_draft(controller: Controller) -> Preview:
    """Of what is in the composer. A command or a shell line makes no message."""
    draft, grants = controller.composer.draft, frozenset(map(str, controller.composer.grants))
    if not (command_in(draft) or is_shell_line(draft)):
        return await preview(controller.conversation, Submission(draft, grants))
    seen = await preview(controller.conversation, Submission(Draft()))
    return replace(seen, caveats=("The draft is a command, so it is left out.", *seen.caveats))


def pretty(document: bytes) -> str:
    return terminal_safe(msgspec.json.format(document, indent=2).decode())


def terminal_safe(document: str) -> str:
    """The same JSON, with the control characters that JSON itself allows escaped too."""
    return re.sub(
        "[\x7f-\x9f\u2028-\u202e\u2066-\u2069]", lambda c: f"\\u{ord(c[0]):04x}", document
    )


def _at_send(conversation: Conversation, gathered: Gathered) -> Iterator[str]:
    services = conversation.services
    for report in gathered.expansion.reports:
        if report.state == "at send":
            yield f"{report.label} is read only when you send."
    if services.hooks.matching("prompt_submit"):
        yield "Your prompt_submit hook runs only when you send, and may add context."
    if is_due(conversation, gathered.tokens):
        yield "The window is nearly full, so the earlier turns will be summarised first."
    if conversation.inbox.waiting:
        yield "Messages that wait in the queue are not shown."


def _section(message: Message, new: bool) -> Section:
    if isinstance(message, AssistantMessage):
        calls = (f"{call.name} {call.arguments}" for call in message.calls)
        text = "\n\n".join(filter(None, (message.text, *calls)))
        return Section("Assistant", text, estimate_tokens(text))
    media = sum(part.tokens for part in message.parts if isinstance(part, Media))
    parts = (
        part if isinstance(part, str) else f"[{part.mime}: {part.name}]" for part in message.parts
    )
    text = "\n\n".join(parts)
    title = "Tool result" if isinstance(message, ToolMessage) else "New message" if new else "You"
    return Section(title, text, estimate_tokens(text) + media, new)
