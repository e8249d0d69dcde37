"""The table of dialects. A new one needs a path, a function for its body, and a Reader."""

from collections.abc import Callable

from msgspec import Struct

from ..values.messages import Request
from ..values.model import Dialect, Model
from . import anthropic, chat, responses
from .history_repair import Json
from .reply_reader import Emit, ReplyReader


class DialectSpec(Struct, frozen=True):
    path: str
    body: Callable[[Model, Request], Json]
    reader: Callable[[Emit], ReplyReader]


DIALECTS: dict[Dialect, DialectSpec] = {
    "chat": DialectSpec("/chat/completions", chat.body, chat.ChatReader),
    "responses": DialectSpec("/responses", responses.body, responses.ResponsesReader),
    "anthropic": DialectSpec("/messages", anthropic.body, anthropic.AnthropicReader),
}
