"""Gathers a streamed reply, and reports it as it grows.

Deltas that arrive together leave as one event: they are held until the loop next turns.
"""

import asyncio
import os
import re
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Literal

from msgspec import Struct

from ..values.entries import Reply
from ..values.events import CallDelta, ReasoningDelta, Retrying, Said, TextDelta
from ..values.messages import AssistantMessage, Native, ToolCall, Usage
from ..values.model import Model
from ..values.text import one_line
from .catalog import origin_of
from .errors import ProviderError, TransientError
from .think_tags import ThinkTags
from .wire import EventDecoder

Emit = Callable[[TextDelta | ReasoningDelta | CallDelta | Retrying | Said], None]

# Why a reply ended. Each server has its own words, in either case.
_WHOLE = r"stop\w*|end\w*|eos\w*|tool_\w+|function_call|pause_turn|complete\w*|finished|"
_CUT_SHORT = r"length|max_\w*tokens|context_window"
_FAILED = r"malformed|unexpected|error|fail|abort|insufficient|resource|time_?out"
_FILTERED = r"filter|refusal|safety|recitation|prohibited|block|spii|sensitive|guardrail"
_LONGEST_EXPLANATION = 300  # characters


def new_call_id() -> str:
    return f"call_{os.urandom(8).hex()}"


class OpenCall(Struct, eq=False):
    id: str
    name: str
    pieces: list[str] = []
    size: int = 0


class ReplyReader(ABC):
    """Each dialect feeds one of these from its own events."""

    def __init__(self, emit: Emit) -> None:
        self.usage: Usage | None = None
        self.complete = False  # the model has stopped, though usage may follow
        self.ended = False  # the stream has nothing more to say
        self.progress = 0  # grows with the reply, and not with events that only keep it open
        self.said: list[str] = []  # the text as it was received, with any reasoning in it
        self.decode = EventDecoder()
        self.tags = ThinkTags()
        self.text: list[str] = []
        self.reasoning: list[str] = []
        self.calls: list[OpenCall] = []
        self._stop: Literal["done", "length"] = "done"
        self._emit = emit
        self._growing: list[str] | OpenCall | None = None
        self._reported = 0

    @abstractmethod
    def feed(self, data: str) -> None:
        """Take the data of one server-sent event."""

    @abstractmethod
    def native(self) -> object:
        """What must go back as received, or something false."""

    def say(self, piece: str) -> None:
        """Add to the text. A server that sets reasoning apart itself leaves none in there."""
        if not piece:
            return
        if not self.said and self.reasoning:
            self.tags.state = "answering"
        self.said.append(piece)
        if self.tags.state != "answering":
            thought, piece = self.tags.split(piece)
            self.write(self.reasoning, thought)
        self.write(self.text, piece)

    def write(self, channel: list[str], piece: str) -> None:
        """Add to `text` or to `reasoning`."""
        if piece:
            if self._growing is not channel:
                self._hold(channel, len(channel))
            channel.append(piece)
            self.progress += 1

    def open_call(self, call_id: str, name: str) -> OpenCall:
        self.calls.append(OpenCall(call_id, name))
        self._hold(self.calls[-1])
        return self.calls[-1]

    def write_arguments(self, call: OpenCall, piece: str) -> None:
        if piece:
            if self._growing is not call:
                self._hold(call)
            call.pieces.append(piece)
            call.size += len(piece)
            self.progress += 1

    def count(self, sent: int, written: int, cached: int, cache_write: int) -> None:
        """Record the usage, unless it has no count of what was sent: the estimate is better."""
        if sent:
            self.usage = Usage(sent, written, cached, cache_write)

    def finish(self, reason: str, explanation: str = "") -> None:
        """Take the reason for stopping. An unknown one is shown, since the reply may be cut off."""
        why = one_line(explanation or reason)[:_LONGEST_EXPLANATION].rstrip(".")
        if re.search(_CUT_SHORT, reason := reason.lower()):
            self._stop = "length"
        elif re.search(_FAILED, reason):
            raise TransientError(f"The provider broke off the reply ({why})", "try again")
        elif re.search(_FILTERED, reason):
            raise ProviderError(
                f"The provider's content filter stopped the reply ({why}); try other words."
            )
        elif not re.fullmatch(_WHOLE, reason) and not self.complete:
            self.flush()
            self._emit(Said(f"The reply may be incomplete: it ended with “{why}”.", "warning"))
        self.complete = True

    def flush(self) -> None:
        growing, self._growing = self._growing, None
        if isinstance(growing, OpenCall):
            self._emit(CallDelta(growing.name, growing.size))
        elif growing is not None:
            kind = TextDelta if growing is self.text else ReasoningDelta
            self._emit(kind("".join(growing[self._reported :])))

    def reply(self, model: Model) -> Reply:
        self._settle_tags()
        native = Native(origin_of(model), data) if (data := self.native()) else None
        text, reasoning = "".join(self.text), "".join(self.reasoning)
        message = AssistantMessage(text, reasoning, self._finished_calls(), native)
        return Reply(message, model.name, self.usage, self._stop)

    def _settle_tags(self) -> None:
        """Place the held text. A whole reply that never closes `<think>` was about that tag."""
        if self.tags.state != "thinking":
            self.write(self.text, self.tags.held)
        elif self.calls or self._stop == "length":
            self.write(self.reasoning, self.tags.held)
        else:
            self.write(self.text, "".join(self.said))
            self.reasoning.clear()

    def _hold(self, growing: list[str] | OpenCall, reported: int = 0) -> None:
        if self._growing is None:
            asyncio.get_running_loop().call_soon(self.flush)
        self.flush()
        self._growing, self._reported = growing, reported

    def _finished_calls(self) -> tuple[ToolCall, ...]:
        """The calls, each with an id of its own, since some servers omit or repeat them."""
        calls: dict[str, ToolCall] = {}
        for call in self.calls:
            call_id = call.id if call.id and call.id not in calls else new_call_id()
            calls[call_id] = ToolCall(call_id, call.name, "".join(call.pieces) or "{}")
        return tuple(calls.values())
