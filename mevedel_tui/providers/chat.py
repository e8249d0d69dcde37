"""Chat Completions. The body is OpenAI's; another vendor's extras go to that vendor only."""

import re

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from ..values.messages import AssistantMessage, Media, Message, Request, ToolMessage
from ..values.model import Model
from .body_parts import PDF, cache_key, data_url, only_text
from .catalog import vendor_of
from .errors import StreamError
from .history_repair import HistoryRules
from .known_models import plain_name
from .reply_reader import Emit, OpenCall, ReplyReader
from .signed_reasoning import UNSIGNED
from .wire import Json, count_in

_RULES = HistoryRules(re.compile(".{1,40}"), user_after_result=False, media_in_results=False)
# Mistral's tokenizer insists on this, whichever server runs it.
_MISTRAL_RULES = replace(_RULES, call_id=re.compile("[A-Za-z0-9]{9}"), spare_id="call{:05}")


def rules(model: Model) -> HistoryRules:
    mistral = re.match(r"[a-z]+[sx]tral", plain_name(model.name))
    return _MISTRAL_RULES if mistral or vendor_of(model.endpoint) == "mistral" else _RULES


def items(model: Model, request: Request, turns: list[Message]) -> list[Json]:
    vendor = vendor_of(model.endpoint)
    return [_message(each, request, vendor) for each in turns]


def body(model: Model, request: Request, turns: list[Json]) -> Json:
    vendor = vendor_of(model.endpoint)
    system = [{"role": "system", "content": request.system}] if request.system else []
    tools = [{"type": "function", "function": msgspec.structs.asdict(t)} for t in request.tools]
    options = {
        "tools": tools,
        "max_completion_tokens" if vendor == "openai" else "max_tokens": model.max_output,
        **_effort(model, vendor),
        **_caching(model, request, vendor),
    }
    return {
        "model": model.name,
        "messages": system + turns,
        "stream": True,
        "stream_options": {"include_usage": True},
        **{name: value for name, value in options.items() if value},
    }


def _effort(model: Model, vendor: str) -> Json:
    if model.effort and vendor == "openrouter":
        return {"reasoning": {"effort": model.level}}
    if model.effort == "none" and vendor == "deepseek":
        return {"thinking": {"type": "disabled"}}
    return {"reasoning_effort": model.level}


def _caching(model: Model, request: Request, vendor: str) -> Json:
    if plain_name(model.name).startswith("claude-"):  # which caches only when it is asked to
        return {"cache_control": {"type": "ephemeral"}}
    return {"prompt_cache_key": cache_key(request)} if vendor == "openai" else {}


def _message(message: Message, request: Request, vendor: str) -> Json:
    if isinstance(message, AssistantMessage):
        return _assistant(message, vendor)
    content = only_text(message.parts) or [_part(part, request) for part in message.parts]
    if isinstance(message, ToolMessage):
        return {"role": "tool", "tool_call_id": message.call_id, "content": content}
    return {"role": "user", "content": content}


def _assistant(message: AssistantMessage, vendor: str) -> Json:
    fields: Json = {"role": "assistant", "content": message.text}
    calls: list[Json] = [
        {"id": c.id, "type": "function", "function": {"name": c.name, "arguments": c.arguments}}
        for c in message.calls
    ]
    if calls:
        fields["tool_calls"] = calls
    if message.native:
        fields |= message.native.data["message"]
        for call, extra in zip(calls, message.native.data["calls"], strict=False):
            call |= extra
    if vendor == "deepseek":  # it wants the field on every turn, its own or not
        fields.setdefault("reasoning_content", "")
    elif vendor == "gemini" and calls:
        calls[0].setdefault("extra_content", UNSIGNED)
    return fields


def _part(part: str | Media, request: Request) -> Json:
    if isinstance(part, str):
        return {"type": "text", "text": part}
    url = data_url(part, request)
    if part.mime == PDF:
        return {"type": "file", "file": {"filename": part.name, "file_data": url}}
    return {"type": "image_url", "image_url": {"url": url}}


class _Function(Struct):
    name: str | None = None
    arguments: str | Json | None = None


class _CallPiece(Struct):
    index: int | None = None
    id: str | None = None
    function: _Function | None = None
    extra_content: Json | None = None


class _Delta(Struct):
    content: str | list[Json] | None = None  # Mistral's reasoning models send a list
    refusal: str | None = None
    reasoning_content: str | None = None
    reasoning: str | None = None
    reasoning_details: list[Json] | None = None
    extra_content: Json | None = None
    tool_calls: list[_CallPiece] | None = None


class _Choice(Struct):
    delta: _Delta | None = None
    finish_reason: str | None = None
    error: object = None


class _Chunk(Struct):
    choices: list[_Choice] | None = None
    usage: object = None
    error: object = None


_CHUNK = msgspec.json.Decoder(_Chunk)


class ChatReader(ReplyReader):
    def __init__(self, emit: Emit) -> None:
        super().__init__(emit)
        self._at_index: dict[int | None, OpenCall] = {}
        self._reasoning_field = ""
        self._thinks_in_content = False
        self._details: list[Json] = []
        self._extras: dict[OpenCall | None, Json] = {}  # None: the message's own

    def feed(self, data: str) -> None:
        if data == "[DONE]":
            self.complete = self.ended = True
            return
        chunk = self.decode(_CHUNK, data)
        if chunk.error:
            raise StreamError(chunk.error)
        if chunk.usage:
            self._take_usage(chunk.usage)
        if chunk.choices:
            self._take_choice(chunk.choices[0])

    def native(self) -> Json | None:
        fields = dict(self._extras.get(None, {}))
        if self.tags.found:
            fields["content"] = "".join(self.said)
        if self._thinks_in_content:
            thinking = [{"type": "text", "text": "".join(self.reasoning)}]
            said = [{"type": "text", "text": "".join(self.said)}] if self.said else []
            fields["content"] = [{"type": "thinking", "thinking": thinking}, *said]
        if self._details:
            fields["reasoning_details"] = self._details
        elif self._reasoning_field:
            fields[self._reasoning_field] = "".join(self.reasoning)
        calls = [self._extras.get(call, {}) for call in self.calls]
        return {"message": fields, "calls": calls} if fields or any(calls) else None

    def _take_usage(self, usage: object) -> None:
        cached = count_in(usage, "prompt_tokens_details", "cached_tokens")
        cached = cached or count_in(usage, "prompt_cache_hit_tokens")  # DeepSeek's
        stored = count_in(usage, "prompt_tokens_details", "cache_write_tokens")
        stored = stored or count_in(usage, "cache_creation_input_tokens")  # gateways to Claude
        sent = count_in(usage, "prompt_tokens")
        # Gemini and Grok bill reasoning as output, but count it only in the total.
        written = max(count_in(usage, "completion_tokens"), count_in(usage, "total_tokens") - sent)
        self.count(sent, written, cached, stored)

    def _take_choice(self, choice: _Choice) -> None:
        if choice.error or choice.finish_reason == "error":
            raise StreamError(choice.error)
        if delta := choice.delta:
            self._take_reasoning(delta)
            self._take_content(delta.content or delta.refusal or "")
            for piece in delta.tool_calls or ():
                self._take_call(piece)
        if choice.finish_reason:
            self.finish(choice.finish_reason)

    def _take_content(self, content: str | list[Json]) -> None:
        if isinstance(content, str):
            return self.say(content)
        for part in content:
            if thought := _text_in(part.get("thinking")):
                self._thinks_in_content = True
                self.write(self.reasoning, thought)
            self.say(_text_in(part))

    def _take_reasoning(self, delta: _Delta) -> None:
        if thought := delta.reasoning_content or delta.reasoning:
            self._reasoning_field = "reasoning_content" if delta.reasoning_content else "reasoning"
            self.write(self.reasoning, thought)
        for detail in delta.reasoning_details or ():
            _merge_detail(self._details, detail)
        if delta.extra_content:
            self._extras[None] = {"extra_content": delta.extra_content}

    def _take_call(self, piece: _CallPiece) -> None:
        function = piece.function or _Function()
        arguments = function.arguments or ""
        if not isinstance(arguments, str):
            arguments = msgspec.json.encode(arguments).decode()
        call = self._at_index.get(piece.index)
        if call is None or _begins_another(call, piece.id, function.name, arguments):
            call = self._at_index[piece.index] = self.open_call("", function.name or "")
        call.id, call.name = call.id or piece.id or "", call.name or function.name or ""
        self.write_arguments(call, arguments)
        if piece.extra_content:
            self._extras[call] = {"extra_content": piece.extra_content}


def _text_in(part: object) -> str:
    match part:
        case str(text) | {"text": str(text)}:
            return text
        case list():
            return "".join(map(_text_in, part))
    return ""


def _begins_another(call: OpenCall, call_id: str | None, name: str | None, arguments: str) -> bool:
    """Whether a piece begins another call.

    Some servers give every call index 0, and others repeat the id or name in every piece.
    """
    if not name or not call.name:
        return False
    if call_id and call.id and call_id != call.id:
        return True
    return name != call.name or (arguments.startswith("{") and _is_json("".join(call.pieces)))


def _is_json(text: str) -> bool:
    try:
        msgspec.json.decode(text)
    except msgspec.DecodeError:
        return False
    return True


def _merge_detail(details: list[Json], piece: Json) -> None:
    """Add a piece of reasoning. OpenRouter streams a block in many, with its signature last."""
    last = details[-1] if details else {}
    field = {"reasoning.text": "text", "reasoning.summary": "summary"}.get(str(piece.get("type")))
    same = all(last.get(key) == piece.get(key) for key in ("type", "index"))
    if not field or not same or last.get("signature"):
        details.append(piece)
        return
    joined = f"{last.get(field) or ''}{piece.get(field) or ''}"
    last |= {key: value for key, value in piece.items() if value} | {field: joined}
