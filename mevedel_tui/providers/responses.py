"""OpenAI Responses, with nothing stored on the server: each request carries its own reasoning."""

import re

import msgspec
from msgspec import Struct

from ..values.messages import AssistantMessage, Media, Message, Request, ToolMessage
from ..values.model import Model
from .body_parts import PDF, cache_key, data_url, interleaved, only_text
from .catalog import family_of
from .errors import StreamError
from .history_repair import HistoryRules
from .reply_reader import Emit, OpenCall, ReplyReader
from .wire import Json, count_in

# Local servers put this dialect through the same strict templates as Chat Completions.
_RULES = HistoryRules(re.compile(".{1,64}"), user_after_result=False, media_in_results=True)
_TEXT = ("response.output_text.delta", "response.refusal.delta")
_REASONING = ("response.reasoning_summary_text.delta", "response.reasoning_text.delta")


def rules(model: Model) -> HistoryRules:
    return _RULES


def items(model: Model, request: Request, turns: list[Message]) -> list[Json]:
    return [item for turn in turns for item in _items(turn, request)]


def body(model: Model, request: Request, turns: list[Json]) -> Json:
    # Strict is the default here, and would make every optional argument a required one.
    tools = [
        {"type": "function", **msgspec.structs.asdict(tool), "strict": False}
        for tool in request.tools
    ]
    options = {
        "instructions": request.system,
        "tools": tools,
        "max_output_tokens": model.max_output,
        "prompt_cache_key": cache_key(request),
        **_reasoning(model),
    }
    return {
        "model": model.name,
        **{name: value for name, value in options.items() if value},
        "input": turns,
        "stream": True,
        "store": False,
    }


def _reasoning(model: Model) -> Json:
    if family_of(model.name).thinking == "never":
        return {}
    summary = {} if model.effort == "none" else {"summary": "auto"}
    effort = {"effort": model.level} if model.effort else {}
    return {"include": ["reasoning.encrypted_content"], "reasoning": effort | summary}


def _items(message: Message, request: Request) -> list[Json]:
    if isinstance(message, AssistantMessage):
        return _reply_items(message)
    content = only_text(message.parts) or [_part(part, request) for part in message.parts]
    if isinstance(message, ToolMessage):
        return [{"type": "function_call_output", "call_id": message.call_id, "output": content}]
    return [{"role": "user", "content": content}]


def _reply_items(reply: AssistantMessage) -> list[Json]:
    calls = [
        {
            "type": "function_call",
            "call_id": call.id,
            "name": call.name,
            "arguments": call.arguments,
        }
        for call in reply.calls
    ]
    if reply.native:
        return list(interleaved(reply.native.data, calls))
    return [_said(reply.text), *calls] if reply.text else calls


def _said(text: str) -> Json:
    return {"type": "message", "role": "assistant", "content": text}


def _part(part: str | Media, request: Request) -> Json:
    if isinstance(part, str):
        return {"type": "input_text", "text": part}
    url = data_url(part, request)
    if part.mime == PDF:
        return {"type": "input_file", "filename": part.name, "file_data": url}
    return {"type": "input_image", "image_url": url, "detail": "auto"}


class _Item(Struct):
    type: str
    id: str | None = None
    call_id: str = ""
    name: str = ""
    arguments: str = ""
    phase: str | None = None
    content: list[Json] | None = None
    summary: list[Json] | None = None
    encrypted_content: str | None = None

    @property
    def text(self) -> str:
        return "".join(str(p.get("text") or p.get("refusal") or "") for p in self.content or ())

    def as_received(self) -> Json | None:
        if self.type == "message":
            return _said(self.text) | ({"phase": self.phase} if self.phase else {})
        if self.type == "function_call":
            return None
        fields = {
            "id": self.id,
            "content": self.content,
            "encrypted_content": self.encrypted_content,
        }
        given = {name: value for name, value in fields.items() if value}
        return {"type": "reasoning", "summary": self.summary or [], **given}

    @property
    def replayable(self) -> bool:
        """Whether it can be sent back. Reasoning with only an id was not kept by the server."""
        if self.type == "reasoning":
            return bool(self.encrypted_content or self.content)
        return self.type == "function_call" or (self.type == "message" and bool(self.text))


class _Response(Struct):
    usage: object = None
    error: object = None
    incomplete_details: Json | None = None
    output: list[Json] | None = None


class _Event(Struct):
    type: str = ""
    delta: str = ""
    item_id: str | None = None
    item: _Item | None = None
    response: _Response | None = None
    error: object = None
    message: str | None = None


_EVENT = msgspec.json.Decoder(_Event)


class ResponsesReader(ReplyReader):
    """Reads this dialect's events. Calls go by id, since llama.cpp sends no `output_index`."""

    def __init__(self, emit: Emit) -> None:
        super().__init__(emit)
        self._by_id: dict[str | None, OpenCall] = {}
        self._done: list[_Item] = []

    def feed(self, data: str) -> None:
        if data == "[DONE]":  # gateways add it
            return
        event = self.decode(_EVENT, data)
        if event.type in _TEXT:
            self.say(event.delta)
        elif event.type in _REASONING:
            self.write(self.reasoning, event.delta)
        elif event.type == "response.reasoning_summary_part.added" and self.reasoning:
            self.write(self.reasoning, "\n\n")
        elif event.type == "response.function_call_arguments.delta" and self.calls:
            self.write_arguments(self._by_id.get(event.item_id, self.calls[-1]), event.delta)
        elif event.item:
            self._take_item(event.item, done=event.type == "response.output_item.done")
        elif event.error or event.message:
            raise StreamError(event.error or msgspec.json.decode(data))
        elif event.response:
            self._take_status(event.type, event.response)

    def native(self) -> list[Json | None] | None:
        items = [item for item in self._done if item.replayable]
        whole = "".join(item.text for item in items if item.type == "message") == "".join(self.said)
        if whole and any(item.type == "reasoning" or item.phase for item in items):
            return [item.as_received() for item in items]
        return None

    def _take_item(self, item: _Item, *, done: bool) -> None:
        self.progress += 1  # reasoning can come with no text
        if done:
            self._done.append(item)
        if item.type == "function_call":
            key = item.call_id if item.call_id in self._by_id else item.id or item.call_id
            call = self._by_id.get(key) if done else None
            call = self._by_id[key] = call or self.open_call(item.call_id, item.name)
            if done and not call.size:
                self.write_arguments(call, item.arguments)
        elif item.type == "message" and done and not self.said:
            self.say(item.text)

    def _take_status(self, kind: str, response: _Response) -> None:
        if kind == "response.failed":
            raise StreamError(response.error)
        if kind in ("response.completed", "response.incomplete"):
            usage = response.usage
            cached = count_in(usage, "input_tokens_details", "cached_tokens")
            stored = count_in(usage, "input_tokens_details", "cache_write_tokens")
            sent, written = count_in(usage, "input_tokens"), count_in(usage, "output_tokens")
            self.count(sent, written, cached, stored)
            self._take_late_signatures(response.output or [])
            unexplained = "incomplete" if kind == "response.incomplete" else ""
            self.finish(str((response.incomplete_details or {}).get("reason") or unexplained))
            self.ended = True

    def _take_late_signatures(self, output: list[Json]) -> None:
        """Azure can give an item's encrypted reasoning only with the whole response."""
        late = {str(each.get("id")): each.get("encrypted_content") for each in output}
        for item in self._done:
            if item.id and isinstance(signature := late.get(item.id), str):
                item.encrypted_content = item.encrypted_content or signature
