"""Makes any history into one that a strict server accepts, whichever model wrote it.

The result begins with the user, alternates, has no empty turn and does not end with the assistant.
Each repair depends only on what came before it, so a longer history extends a shorter one.
"""

import re
from collections.abc import Collection, Iterable

import msgspec
from msgspec import Struct

from ..values.messages import (
    AssistantMessage,
    Media,
    Message,
    ToolCall,
    ToolMessage,
    UserMessage,
)
from ..values.model import Model
from ..values.text import well_formed
from .body_parts import PDF
from .catalog import origin_of

Parts = tuple[str | Media, ...]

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


class RepairedHistory:
    """Takes messages one by one, and keeps valid `turns` for them.

    To go on from turns that were repaired earlier, give their `used_ids`. The first message must
    then be a reply, since any other might have had to be joined to the last of those turns.
    """

    def __init__(
        self,
        model: Model,
        blobs: Collection[str],
        rules: HistoryRules,
        used_ids: Iterable[str] | None = None,
    ) -> None:
        self.turns: list[Message] = []
        self.used_ids = set(used_ids or ())
        self._goes_on = used_ids is not None
        self._model = model
        self._blobs = blobs
        self._rules = rules
        self._origin = origin_of(model)
        self._unanswered: dict[str, list[str]] = {}  # from a logged id to the ids sent for it
        self._moved: Parts = ()  # media that waits for the end of the results

    def add(self, message: Message) -> None:
        if isinstance(message, ToolMessage):
            self._add_result(message)
        elif isinstance(message, UserMessage):
            self._add_user(self._sendable(message.parts))
        elif not message.is_empty:
            self._add_reply(message)

    def await_reply(self) -> None:
        """Leave the history where it is the assistant's turn."""
        if self._moved:
            self._add_user(())
        elif isinstance(self.turns[-1], AssistantMessage) if self.turns else not self._goes_on:
            self.turns.append(_GO_ON)

    def _add_user(self, parts: Parts) -> None:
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

    def _add_reply(self, reply: AssistantMessage) -> None:
        text = "" if reply.text.isspace() else reply.text
        self.await_reply()
        calls = tuple([self._repaired(call) for call in reply.calls])
        native = reply.native if reply.native and reply.native.origin == self._origin else None
        self.turns.append(AssistantMessage(text, calls=calls, native=native))

    def _add_result(self, result: ToolMessage) -> None:
        parts = self._sendable(result.parts)
        if not self._rules.media_in_results and self._blobs:
            parts = tuple([self._move(part) if isinstance(part, Media) else part for part in parts])
        call_id = self._unanswered[result.call_id].pop(0)
        self.turns.append(ToolMessage(call_id, parts or ("(no output)",), result.failed))

    def _sendable(self, parts: Parts) -> Parts:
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


def _json_object(arguments: str) -> str:
    """The arguments, or `{}` if they were cut off, which would fail every later request."""
    arguments = well_formed(arguments)
    try:
        _ARGUMENTS.decode(arguments)
    except (msgspec.DecodeError, RecursionError):
        return "{}"
    return arguments
