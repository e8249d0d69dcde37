"""Makes any history into one that a strict server accepts, whichever model wrote it.

The result begins with the user, alternates, has no empty turn and does not end with the assistant.
Each repair depends only on what came before it, so a longer history extends a shorter one.
"""

import re
from base64 import b64encode
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import msgspec
from msgspec import Struct

from ..values.messages import (
    AssistantMessage,
    Media,
    Message,
    Request,
    ToolCall,
    ToolMessage,
    UserMessage,
)
from ..values.model import Model
from ..values.text import well_formed
from .catalog import address_of

Json = dict[str, Any]
Parts = tuple[str | Media, ...]

PDF = "application/pdf"
_GO_ON = UserMessage(("Continue.",))
_BRIDGE = AssistantMessage("I have the tool results.")
_ARGUMENTS = msgspec.json.Decoder(dict)
_NOT_IN_NAMES = re.compile(r"[^A-Za-z0-9_-]")
_LONGEST_NAME = 64


class HistoryRules(Struct, frozen=True):
    """What a dialect insists on."""

    call_id: re.Pattern[str]
    user_after_result: bool  # False: an assistant turn must come between
    media_in_results: bool  # False: it follows in a user message
    spare_id: str = "call_{}"  # for a call whose own id does not fit


def origin_of(model: Model) -> str:
    """Names a model on its server, for which alone signatures hold, even behind a router."""
    return f"{model.endpoint.dialect} {address_of(model.endpoint)} {model.name}"


class Spelling(Struct, frozen=True):
    """A request's messages in a dialect. Later bodies share the items, so none is ever changed."""

    model: Model
    messages: tuple[Message, ...]
    blobs: frozenset[str]
    items: list[Json]
    call_ids: frozenset[str]
    reused: int  # how many of the messages an earlier spelling had

    def is_continued_by(self, model: Model, request: Request) -> bool:
        """Whether the request has these messages and then a reply, as each next step's does."""
        length = len(self.messages)
        reply = request.messages[length] if len(request.messages) > length else None
        return (
            isinstance(reply, AssistantMessage)
            and not _is_empty(reply)
            and (model, frozenset(request.blobs)) == (self.model, self.blobs)
            and request.messages[:length] == self.messages
        )


Speller = Callable[[Model, Request, list[Message]], list[Json]]


def spelling_of(
    model: Model, request: Request, rules: HistoryRules, speller: Speller, earlier: Spelling | None
) -> Spelling:
    """`speller` gets the valid turns that `earlier` lacks."""
    earlier = earlier if earlier and earlier.is_continued_by(model, request) else None
    reused, done = (len(earlier.messages), earlier.items) if earlier else (0, [])
    history = _History(model, request, rules, earlier)
    for message in request.messages[reused:]:
        if isinstance(message, ToolMessage):
            history.add_result(message)
        elif isinstance(message, AssistantMessage):
            history.add_reply(message)
        else:
            history.add_user(history.sendable(message.parts))
    history.await_reply()
    items = done + speller(model, request, history.turns)
    blobs, ids = frozenset(request.blobs), frozenset(history.used_ids)
    return Spelling(model, request.messages, blobs, items, ids, reused)


def only_text(parts: Parts) -> str | None:
    """The parts as one string, which is all that some servers take. None if any is media."""
    texts = [part for part in parts if isinstance(part, str)]
    return "\n\n".join(texts) if len(texts) == len(parts) else None


def base64_of(media: Media, request: Request) -> str:
    return b64encode(request.blobs[media.digest]).decode()


def data_url(media: Media, request: Request) -> str:
    return f"data:{media.mime};base64,{base64_of(media, request)}"


def interleaved(layout: Iterable[Json | None], calls: Iterable[Json]) -> Iterator[Json]:
    """A reply in its first order. None in `layout` marks where a call stood."""
    remaining = iter(calls)
    for item in layout:
        if placed := item or next(remaining, None):
            yield placed
    yield from remaining


class _History:
    def __init__(
        self, model: Model, request: Request, rules: HistoryRules, earlier: Spelling | None
    ) -> None:
        self.turns: list[Message] = []
        self._model = model
        self._blobs = request.blobs
        self._rules = rules
        self._origin = origin_of(model)
        self.used_ids = set(earlier.call_ids if earlier else ())
        self._follows = earlier is not None  # turns that wait for a reply
        self._unanswered: dict[str, list[str]] = {}  # from a logged id to the ids sent for it
        self._moved: Parts = ()  # media that waits for the end of the results

    def add_user(self, parts: Parts) -> None:
        parts, self._moved = self._moved + parts, ()
        if not parts:
            return
        last = self.turns[-1] if self.turns else None
        if isinstance(last, UserMessage):
            parts = last.parts + parts
            self.turns.pop()
        elif isinstance(last, ToolMessage) and not self._rules.user_after_result:
            self.turns.append(_BRIDGE)
        self.turns.append(UserMessage(parts))

    def add_reply(self, reply: AssistantMessage) -> None:
        if _is_empty(reply):
            return
        text = "" if reply.text.isspace() else reply.text
        self.await_reply()
        calls = tuple([self._repaired(call) for call in reply.calls])
        native = reply.native if reply.native and reply.native.origin == self._origin else None
        self.turns.append(AssistantMessage(text, calls=calls, native=native))

    def add_result(self, result: ToolMessage) -> None:
        parts = self.sendable(result.parts)
        if not self._rules.media_in_results and self._blobs:
            parts = tuple([self._move(part) if isinstance(part, Media) else part for part in parts])
        call_id = self._unanswered[result.call_id].pop(0)
        self.turns.append(ToolMessage(call_id, parts or ("(no output)",), result.failed))

    def await_reply(self) -> None:
        """Leave the history where it is the assistant's turn."""
        if self._moved:
            self.add_user(())
        elif isinstance(self.turns[-1], AssistantMessage) if self.turns else not self._follows:
            self.turns.append(_GO_ON)

    def sendable(self, parts: Parts) -> Parts:
        return tuple(
            [
                part if isinstance(part, str) else self._media_or_note(part)
                for part in parts
                if not isinstance(part, str) or (part and not part.isspace())
            ]
        )

    def _media_or_note(self, media: Media) -> str | Media:
        taken = self._model.pdf if media.mime == PDF else self._model.images
        if not taken:
            return f"[{media.name} is left out: this model does not take {media.mime}]"
        return media if media.digest in self._blobs else f"[{media.name} is no longer available]"

    def _move(self, media: Media) -> str:
        self._moved += (f"[{media.name}, from the tool result above]", media)
        return f"[{media.name} follows in the next user message]"

    def _repaired(self, call: ToolCall) -> ToolCall:
        call_id = self._unique(call.id)
        self._unanswered.setdefault(call.id, []).append(call_id)
        name = _NOT_IN_NAMES.sub("_", call.name[:_LONGEST_NAME]) or "unnamed"
        return ToolCall(call_id, name, _json_object(call.arguments))

    def _unique(self, call_id: str) -> str:
        number = len(self.used_ids)
        while call_id in self.used_ids or not self._rules.call_id.fullmatch(call_id):
            call_id, number = self._rules.spare_id.format(number), number + 1
        self.used_ids.add(call_id)
        return call_id


def _is_empty(reply: AssistantMessage) -> bool:
    return not reply.calls and (not reply.text or reply.text.isspace())


def _json_object(arguments: str) -> str:
    """The arguments, or `{}` if they were cut off, which would fail every later request."""
    arguments = well_formed(arguments)
    try:
        _ARGUMENTS.decode(arguments)
    except (msgspec.DecodeError, RecursionError):
        return "{}"
    return arguments
