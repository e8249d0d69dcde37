"""Anthropic Messages, with cache marks placed so that each request reads what the last wrote."""

import re

import msgspec
from msgspec import Struct

from ..values.messages import AssistantMessage, Media, Message, Request, ToolMessage
from ..values.model import Model
from .body_parts import PDF, base64_of, interleaved, only_text
from .catalog import family_of, vendor_of
from .errors import StreamError
from .history_repair import HistoryRules
from .reply_reader import Emit, OpenCall, ReplyReader
from .wire import Json, count_in

_RULES = HistoryRules(re.compile("[A-Za-z0-9_-]+"), user_after_result=True, media_in_results=True)
_CACHED = {"cache_control": {"type": "ephemeral"}}
_BUDGETS = {"minimal": 1_024, "low": 2_048, "medium": 8_192}
_BUDGETS |= {"high": 24_576, "xhigh": 32_768, "max": 49_152}
_SMALLEST_BUDGET = 1_024


def rules(model: Model) -> HistoryRules:
    return _RULES


def body(model: Model, request: Request, turns: list[Json]) -> Json:
    limit = model.output_limit or family_of(model.name).output_limit
    max_tokens = model.max_output or min(limit, model.window // 4)  # this dialect must name one
    fields: Json = {"model": model.name, "max_tokens": max_tokens}
    if request.system:
        fields["system"] = [{"type": "text", "text": request.system, **_CACHED}]
    if request.tools:
        # Without this a long patch arrives all at once. Gateways may not know the field.
        eager = {"eager_input_streaming": True} if vendor_of(model.endpoint) == "anthropic" else {}
        fields["tools"] = [
            {"name": tool.name, "description": tool.description, "input_schema": tool.parameters}
            | eager
            for tool in request.tools
        ]
    return (
        fields
        | {"messages": _with_cache_marks(turns), "stream": True}
        | _thinking(model, max_tokens)
    )


def _thinking(model: Model, max_tokens: int) -> Json:
    """The body's fields for thinking.

    Recent models refuse a budget, and the newest refuse to be told not to think.
    """
    style, effort = family_of(model.name).thinking, model.level
    wanted = effort in _BUDGETS
    if style == "always" or (style == "adaptive" and wanted):
        named = "low" if effort in ("none", "minimal") else effort
        level = {"output_config": {"effort": named}} if effort else {}
        return {"thinking": {"type": "adaptive", "display": "summarized"}, **level}
    budget = min(_BUDGETS.get(effort or "", 0), max_tokens * 3 // 4)
    if budget < _SMALLEST_BUDGET:
        return {}
    return {"thinking": {"type": "enabled", "budget_tokens": budget}}


def items(model: Model, request: Request, turns: list[Message]) -> list[Json]:
    messages: list[Json] = []
    for turn in turns:
        if isinstance(turn, AssistantMessage):
            messages.append({"role": "assistant", "content": _reply_blocks(turn)})
            continue
        if not messages or messages[-1]["role"] != "user":
            messages.append({"role": "user", "content": []})
        blocks = [_block(part, request) for part in turn.parts]
        if isinstance(turn, ToolMessage):
            result = {"type": "tool_result", "tool_use_id": turn.call_id, "content": blocks}
            # An error may hold only text, so a failure with a screenshot is not marked as one.
            marked = turn.failed and only_text(turn.parts) is not None
            if turn.failed and not marked:
                blocks.insert(0, _block("The call failed.", request))
            blocks = [result | {"is_error": True} if marked else result]
        messages[-1]["content"] += blocks
    return messages


def _with_cache_marks(turns: list[Json]) -> list[Json]:
    messages = list(turns)

    def mark(message: int, block: int) -> None:
        blocks = list(messages[message]["content"])
        blocks[block] = blocks[block] | _CACHED
        messages[message] = messages[message] | {"content": blocks}

    # The server looks back only 20 blocks from a mark, so the last request's end is marked too.
    for message in range(len(messages))[-1:-4:-2]:
        mark(message, -1)
    # A later fold leaves all that precedes the oldest unfolded call, so that is cached apart.
    if (oldest := next((at for at, each in enumerate(messages) if _can_fold(each)), 0)) > 1:
        mark(oldest - 1, 0)
    return messages


def _can_fold(message: Json) -> bool:
    return any(b["type"] == "tool_use" and b["name"] != "Skill" for b in message["content"])


def _reply_blocks(reply: AssistantMessage) -> list[Json]:
    calls = [
        {"type": "tool_use", "id": c.id, "name": c.name, "input": msgspec.json.decode(c.arguments)}
        for c in reply.calls
    ]
    if reply.native:
        return list(interleaved(reply.native.data, calls))
    return [{"type": "text", "text": reply.text}, *calls] if reply.text else calls


def _block(part: str | Media, request: Request) -> Json:
    if isinstance(part, str):
        return {"type": "text", "text": part}
    source = {"type": "base64", "media_type": part.mime, "data": base64_of(part, request)}
    return {"type": "document" if part.mime == PDF else "image", "source": source}


_COUNTS = (
    "input_tokens",
    "output_tokens",
    "cache_read_input_tokens",
    "cache_creation_input_tokens",
)


class _Start(Struct):
    usage: object = None


class _Content(Struct):
    """The start of a block, or more of it."""

    type: str = ""
    text: str | None = None
    thinking: str | None = None
    signature: str | None = None
    data: str = ""
    id: str = ""
    name: str = ""
    input: Json | None = None
    partial_json: str | None = None
    stop_reason: str | None = None
    stop_details: Json | None = None


class _Event(Struct):
    type: str = ""
    index: int = 0
    message: _Start | str | None = None
    content_block: _Content | None = None
    delta: _Content | None = None
    usage: object = None
    error: object = None


class _Block(Struct):
    start: _Content
    call: OpenCall | None = None
    pieces: list[str] = []
    signature: str = ""

    def as_received(self) -> Json | None:
        text = "".join(self.pieces)
        if self.start.type == "thinking":
            return {"type": "thinking", "thinking": text, "signature": self.signature}
        if self.start.type == "redacted_thinking":
            return {"type": "redacted_thinking", "data": self.start.data}
        return None if self.call else {"type": "text", "text": text}


_EVENT = msgspec.json.Decoder(_Event)


class AnthropicReader(ReplyReader):
    def __init__(self, emit: Emit) -> None:
        super().__init__(emit)
        self._blocks: list[_Block] = []
        self._at_index: dict[int, _Block] = {}
        self._counts = dict.fromkeys(_COUNTS, 0)

    def feed(self, data: str) -> None:
        if data == "[DONE]":  # gateways add it
            return
        event = self.decode(_EVENT, data)
        if event.type == "content_block_delta" and event.delta:
            self._extend(self._at_index.get(event.index) or self._open(event), event.delta)
        elif event.content_block:
            self._extend(self._open(event), event.content_block)
        elif event.type == "content_block_stop":
            self._close(self._at_index.get(event.index))
        elif event.error or isinstance(event.message, str):  # llama.cpp does not wrap its errors
            raise StreamError(event.error or event.message)
        else:
            self._take_status(event)

    def native(self) -> list[Json | None] | None:
        if not any(block.start.type.endswith("thinking") for block in self._blocks):
            return None
        layout = [block.as_received() for block in self._blocks]
        return [each for each in layout if not each or each.get("text", "-").strip()]

    def _open(self, event: _Event) -> _Block:
        start = event.content_block or _Content("text")
        call = self.open_call(start.id, start.name) if start.type == "tool_use" else None
        block = self._at_index[event.index] = _Block(start, call)
        self._blocks.append(block)
        self.progress += 1  # reasoning can come with no text
        return block

    def _extend(self, block: _Block, more: _Content) -> None:
        if block.call:
            self.write_arguments(block.call, more.partial_json or "")
            return
        block.pieces.append(more.text or more.thinking or "")
        block.signature += more.signature or ""
        self.say(more.text or "")
        self.write(self.reasoning, more.thinking or "")

    def _close(self, block: _Block | None) -> None:
        """End a block. Some gateways give a call's input whole, at its start."""
        if block and block.call and not block.call.size and block.start.input:
            self.write_arguments(block.call, msgspec.json.encode(block.start.input).decode())

    def _take_status(self, event: _Event) -> None:
        if usage := event.message.usage if isinstance(event.message, _Start) else event.usage:
            self._take_usage(usage)
        if event.delta and event.delta.stop_reason:
            details = event.delta.stop_details or {}
            why = (str(details[key]) for key in ("category", "explanation") if details.get(key))
            self.finish(event.delta.stop_reason, ": ".join(why))
        if event.type == "message_stop":
            self.complete = self.ended = True

    def _take_usage(self, usage: object) -> None:
        """Update the token counts. They are running totals, and each event gives only some."""
        self._counts = {name: count_in(usage, name) or old for name, old in self._counts.items()}
        fresh, output, read, written = self._counts.values()
        self.count(fresh + read + written, output, read, written)
